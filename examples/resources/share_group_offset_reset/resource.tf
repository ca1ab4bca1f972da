resource "share_group_offset_reset" "replay" {
  group_id = "billing-workers"
  topics   = { orders = { to_datetime = "2026-12-24T14:05:00+01:00" } }
  trigger  = "INC-4312"
}
