resource "share_group" "billing" {
  group_id = "billing-workers"
  start_at = { orders = "latest" }

  config = {
    "share.auto.offset.reset"           = "earliest"
    "share.isolation.level"             = "read_committed"
    "share.record.lock.duration.ms"     = 60000
    "errors.deadletterqueue.topic.name" = "dlq.billing-workers"
  }
}
