# terraform apply -invoke=action.share_group_offset_reset.replay
action "share_group_offset_reset" "replay" {
  config {
    group_id   = "billing-workers"
    topics     = { orders = { to_offset = 40 } }
    max_replay = 10000
    trigger    = "INC-4312"
  }
}
