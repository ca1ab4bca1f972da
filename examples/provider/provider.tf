terraform {
  required_providers {
    share = {
      source = "terraform.local/kafka/share"
    }
  }
}

variable "kafka_password" {
  type      = string
  sensitive = true
  ephemeral = true # keeps it out of saved plans
}

provider "share" {
  bootstrap_servers = ["kafka-1.example.com:9094", "kafka-2.example.com:9094"]
  sasl_mechanism    = "scram-sha512"
  sasl_username     = "terraform"
  sasl_password     = var.kafka_password
}
