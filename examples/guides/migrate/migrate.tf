resource "share_group" "workers" {
  group_id = "billing-workers"
  config = {
    # As the old consumers' isolation.level. The default delivers aborted records.
    "share.isolation.level" = "read_committed"
    # For partitions that are added later.
    "share.auto.offset.reset" = "earliest"
  }
}

resource "share_group_offset_reset" "migration" {
  group_id     = share_group.workers.group_id
  all_topics   = { from_group = "billing-workers-old" }
  create_group = true
}
