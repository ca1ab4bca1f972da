locals {
  backup = file("${path.module}/backup.csv")
  rows   = csvdecode("group,topic,partition,offset\n${local.backup}")
}

data "share_group_offset_plan" "restore" {
  for_each = { for id in toset(local.rows[*].group) : replace(id, "/^'+(\\s*[-=+@])/", "$1") => id }
  group_id = each.key
  topics   = provider::share::parse_offsets_csv(local.backup, each.key)
}

resource "share_group_offset_reset" "restore" {
  for_each = data.share_group_offset_plan.restore
  plan     = each.value.plan
  trigger  = "INC-4312"
}
