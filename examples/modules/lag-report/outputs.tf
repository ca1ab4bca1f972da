output "markdown" {
  description = "A table of the groups, worst first."
  value       = local.markdown
}

output "json" {
  description = "complete, healthy, and groups: a list, worst first, of group_id, status, lag, drift and errors. Where they are asked for, also lag_seconds, dead_letters, finish_rate, arrival_rate and seconds_to_catch_up."
  value       = jsonencode({ complete = local.fleet.complete, healthy = local.healthy, groups = local.groups })
}

output "healthy" {
  description = "Everything could be read, some group matches, and every group's status is ok."
  value       = local.healthy
}

output "prometheus" {
  description = "The report in Prometheus's text format, for a textfile collector or a push gateway."
  value       = local.prometheus
}
