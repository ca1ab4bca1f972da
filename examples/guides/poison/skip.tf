resource "share_group_offset_reset" "skip" {
  group_id  = "billing-workers"
  topics    = { orders = { offsets = { 0 = 138 } } } # one past the poison record
  direction = "forward_only"                         # in case it has been finished since
  max_skip  = 1
  trigger   = "INC-4313"
}
