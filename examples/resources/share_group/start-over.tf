# Referring to the group makes its settings apply before its offsets are deleted.
resource "share_group_offset_reset" "start_over" {
  group_id = share_group.billing.group_id
  topics   = { orders = { delete = true } }
  trigger  = "start-over-1"
}
