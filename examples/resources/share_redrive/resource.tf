data "share_redrive_plan" "bad_release" {
  group_id = "billing-workers"
}

resource "share_redrive" "bad_release" {
  plan    = data.share_redrive_plan.bad_release.plan
  trigger = "INC-4312"
}
