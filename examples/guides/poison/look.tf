data "share_group_records" "suspect" {
  group_id  = "billing-workers"
  topic     = "orders"
  partition = 0
  offsets   = [137]
  include   = ["key", "value"]
}

locals {
  suspect = data.share_group_records.suspect.contents[137]
}

# terraform output -raw payload_base64 | base64 -d > record-137
output "payload_base64" {
  value     = local.suspect.value_encoding == "text" ? base64encode(local.suspect.value) : local.suspect.value
  sensitive = true
}
