resource "share_group" "workers" {
  group_id = "billing-workers"
  config = {
    # As the old consumers' isolation.level. The default delivers aborted records.
    "share.isolation.level" = "read_committed"
    # For partitions that are added later.
    "share.auto.offset.reset" = "earliest"
  }
}

data "share_group_offset_plan" "migration" {
  group_id   = "billing-workers" # a reference to the resource above would defer this read to the apply
  all_topics = { from_group = "billing-workers-old" }
}

resource "share_group_offset_reset" "migration" {
  plan           = data.share_group_offset_plan.migration.plan
  create_group   = true
  wait_for_empty = "2m"
  depends_on     = [share_group.workers]
}
