resource "share_group_offset_reset" "skip" {
  group_id = "billing-workers"
  topics   = { orders = { skip = { 0 = [137] } } }
  trigger  = "INC-4313"
}
