variable "deployed_at" {
  description = "When the bad release went out, with a zone."
  type        = string
}

data "share_group_offset_plan" "replay" {
  group_id   = "billing-workers"
  all_topics = { to_datetime = var.deployed_at }
  direction  = "back_only" # leave a partition in which the group has not got that far
}

resource "share_group_offset_reset" "replay" {
  plan    = data.share_group_offset_plan.replay.plan
  trigger = "INC-4312"

  max_replay     = 50000 # refuse a time that is far off
  max_skip       = 0     # a replay must lose no record
  wait_for_empty = "2m"  # stopped consumers may take a while to leave
}
