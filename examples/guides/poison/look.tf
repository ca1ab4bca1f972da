data "share_group_records" "suspect" {
  group_id  = "billing-workers"
  topic     = "orders"
  partition = 0
  offsets   = [137]
  include   = ["key", "value"]
}

output "payload" {
  value     = data.share_group_records.suspect.contents[137].value
  sensitive = true
}
