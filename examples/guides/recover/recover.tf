data "share_group_offset_plan" "replay" {
  group_id = "billing-workers"
  topics   = { orders = { to_offset = 40 } }
}

resource "share_group_offset_reset" "replay" {
  plan = data.share_group_offset_plan.replay.plan

  resolve = {
    "orders:0" = "retry"  # still where it was: send the write again
    "orders:1" = "accept" # leave it as it is
  }
}
