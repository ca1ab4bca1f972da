data "share_group_offset_plan" "skip" {
  group_id  = "billing-workers"
  topics    = { orders = { offsets = { 0 = 138 } } } # one past the poison record
  direction = "forward_only"                         # in case it has been finished since
}

resource "share_group_offset_reset" "skip" {
  plan       = data.share_group_offset_plan.skip.plan
  trigger    = "INC-4313"
  max_skip   = 1
  max_replay = 2000
}
