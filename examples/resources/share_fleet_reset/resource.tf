data "share_fleet_plan" "replay" {
  group_pattern = "^billing-workers"
  all_topics    = { by_duration = "2h" }
  direction     = "back_only" # leave a partition alone if the group has not reached that time
}

resource "share_fleet_reset" "replay" {
  plan       = data.share_fleet_plan.replay.plan
  trigger    = "INC-4312"
  max_replay = 500000 # records, in all groups together
}
