resource "share_group_offset_reset" "replay" {
  group_id = "billing-workers"
  topics = {
    orders = { to_offset = 40 }
  }
}
