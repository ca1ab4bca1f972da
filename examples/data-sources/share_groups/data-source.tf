data "share_groups" "billing" {
  group_pattern = "^billing-workers"
  fail_on_error = true
}

output "idle_groups" {
  value = [for id, group in data.share_groups.billing.groups : id if group.state == "Empty"]
}

output "clients" {
  value = { for id, group in data.share_groups.billing.groups : id => group.members[*].client_id }
}
