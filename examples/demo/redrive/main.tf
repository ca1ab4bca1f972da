terraform {
  required_providers {
    share = { source = "terraform.local/kafka/share" }
  }
}

# The address comes from KAFKA_BOOTSTRAP_SERVERS.
provider "share" {
  tls_enabled = false
}

data "share_redrive_plan" "bad_release" {
  group_id = "billing-workers"
  # From Kafka 4.4 on, this defaults to the group's own setting.
  dead_letter_topic = "dlq.billing-workers"
}

resource "share_redrive" "bad_release" {
  plan    = data.share_redrive_plan.bad_release.plan
  trigger = "INC-4313"
}
