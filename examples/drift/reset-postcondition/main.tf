resource "share_group_offset_reset" "replay" {
  group_id = "billing-workers"
  topics = {
    orders = { to_offset = 40 }
  }
  trigger = "INC-4312"

  lifecycle {
    postcondition {
      condition     = length(self.drift) == 0
      error_message = "The group has drifted: ${jsonencode(self.drift)}"
    }
  }
}
