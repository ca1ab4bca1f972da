data "share_fleet_plan" "replay" {
  group_pattern   = "^billing-workers"
  exclude_pattern = "-canary$"
  all_topics      = { by_duration = "2h" }
  direction       = "back_only"
}

output "review" {
  value = data.share_fleet_plan.replay.markdown
}

output "to_stop" {
  value = data.share_fleet_plan.replay.active_groups
}
