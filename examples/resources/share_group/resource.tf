resource "share_group" "billing" {
  group_id = "billing-workers"
  config = {
    "share.auto.offset.reset"       = "earliest"
    "share.record.lock.duration.ms" = 45000
  }
}
