data "share_group_records" "stuck" {
  group_id  = "billing-workers"
  topic     = "orders"
  partition = 0
}

output "suspects" {
  value = [for range in data.share_group_records.stuck.unfinished : range if range.delivery_count != 0]
}
