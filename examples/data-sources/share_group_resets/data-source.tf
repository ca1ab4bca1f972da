data "share_group_resets" "incident" {
  group_pattern = "^billing-workers$"
  trigger       = "INC-4312"
}

output "who" {
  value = [for run in data.share_group_resets.incident.runs : format("%v by %v", run.started_at, run.actor)]
}

# The oldest request of the incident is the one that the others correct.
output "rollback_csv" {
  value = reverse(data.share_group_resets.incident.runs)[0].rollback_csv
}
