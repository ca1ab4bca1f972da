resource "share_group_offset_reset" "replay" {
  group_id = "billing-workers"
  topics   = { orders = { to_offset = 40 } }
  trigger  = "INC-4312"

  resolve = {
    "orders:0" = "retry"  # still where it was: send the write again
    "orders:1" = "accept" # leave it as it is
  }
}
