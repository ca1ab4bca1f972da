terraform {
  required_providers {
    share = { source = "terraform.local/kafka/share" }
  }
}

# The address comes from KAFKA_BOOTSTRAP_SERVERS.
provider "share" {
  tls_enabled = false
}

resource "share_group_offset_reset" "replay" {
  group_id = "billing-workers"
  topics   = { orders = { to_offset = 40 } }
  trigger  = "INC-4312"
}
