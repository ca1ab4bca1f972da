variable "not_after" {
  description = "A group that first matches after this time is refused, and not reset."
  type        = string
}

data "share_groups" "billing" {
  group_pattern = "^billing-workers"
  fail_on_error = true
}

data "share_group_offset_plan" "replay" {
  for_each   = toset(keys(data.share_groups.billing.groups))
  group_id   = each.key
  all_topics = { by_duration = "2h" }
  direction  = "back_only"
}

resource "share_group_offset_reset" "replay" {
  for_each   = data.share_group_offset_plan.replay
  plan       = each.value.plan
  trigger    = "INC-4312"
  not_after  = var.not_after
  max_replay = 50000 # for each group
}
