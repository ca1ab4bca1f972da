data "share_group_resets" "incident" {
  group_pattern = "^billing-workers$"
  trigger       = "INC-4312"
}

output "who" {
  value = [for run in data.share_group_resets.incident.runs : format("%v by %v", run.started_at, run.actor)]
}

# The newest run comes first, so the last row has the offsets from before the incident.
output "rollback_csv" {
  value = reverse(data.share_group_resets.incident.runs)[0].rollback_csv
}
