data "share_group_records" "stuck" {
  group_id  = "billing-workers"
  topic     = "orders"
  partition = 0
}

# The ranges that have been delivered, and are still not finished.
output "suspects" {
  value = [for range in data.share_group_records.stuck.unfinished : range if range.delivery_count != 0]
}

data "share_group_records" "suspect" {
  group_id  = "billing-workers"
  topic     = "orders"
  partition = 0
  offsets   = [137]
  include   = ["key", "value"]
}

# terraform output -raw payload
output "payload" {
  value     = data.share_group_records.suspect.contents[137].value
  sensitive = true
}
