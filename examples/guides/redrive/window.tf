data "share_redrive_plan" "window" {
  group_id = "billing-workers"
  from     = "log"
  topics   = ["orders"]
  since    = "2026-12-24T14:05:00+01:00"
  until    = "2026-12-24T14:25:00+01:00"
}

resource "share_redrive" "window" {
  plan    = data.share_redrive_plan.window.plan
  trigger = "INC-4313"
}
