terraform {
  required_providers {
    share = { source = "terraform.local/kafka/share" }
  }
}

# The address comes from KAFKA_BOOTSTRAP_SERVERS.
provider "share" {
  tls_enabled   = false
  journal_topic = "terraform-share-journal"
}

data "share_group_offset_plan" "replay" {
  group_id = "billing-workers"
  topics = {
    orders = { to_offset = 40 }
  }
}

resource "share_group_offset_reset" "replay" {
  plan       = data.share_group_offset_plan.replay.plan
  trigger    = "INC-4312"
  max_replay = 1000

  lifecycle {
    postcondition {
      condition     = self.complete
      error_message = "The reset is incomplete: ${jsonencode(self.errors)}"
    }
  }
}
