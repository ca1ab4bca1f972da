data "share_group_offset_plan" "replay" {
  group_id   = "billing-workers"
  all_topics = { by_duration = "2h" }
  direction  = "back_only"
}

resource "share_group_offset_reset" "replay" {
  plan       = data.share_group_offset_plan.replay.plan
  trigger    = "INC-4312"
  max_replay = 50000
}
