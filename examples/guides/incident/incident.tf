variable "incident" {
  type = object({
    id          = string # such as "INC-4312"
    deployed_at = string # when the bad release went out, with a zone
    not_after   = string # when this reset is no longer wanted
  })
}

# This must not depend on the stop: Terraform would then read it during the apply, unreviewed.
data "share_group_offset_plan" "replay" {
  group_id   = "billing-workers"
  all_topics = { to_datetime = var.incident.deployed_at }
  direction  = "back_only"
}

resource "terraform_data" "stop" {
  triggers_replace = var.incident.id

  provisioner "local-exec" {
    command = "./scale.sh 0"
  }
}

resource "share_group_offset_reset" "replay" {
  plan           = data.share_group_offset_plan.replay.plan
  trigger        = var.incident.id
  not_after      = var.incident.not_after
  max_replay     = 50000
  wait_for_empty = "2m"
  on_failure     = "continue" # so that the consumers start again after a failure
  depends_on     = [terraform_data.stop]
}

resource "terraform_data" "start" {
  triggers_replace = var.incident.id
  depends_on       = [share_group_offset_reset.replay]

  provisioner "local-exec" {
    command = "./scale.sh 3"
  }
}

# A reset that did not complete fails the run, once the consumers are back.
output "replayed" {
  value      = share_group_offset_reset.replay.replayed
  depends_on = [terraform_data.start]

  precondition {
    condition     = share_group_offset_reset.replay.complete
    error_message = "The reset is incomplete: ${jsonencode(share_group_offset_reset.replay.errors)}"
  }
}
