data "share_group_offsets" "fleet" {
  group_pattern  = "^billing-workers"
  with_positions = true
  summary_only   = true
  fail_on_error  = true
}

output "backup" {
  value = data.share_group_offsets.fleet.backup
}
