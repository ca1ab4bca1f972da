data "share_group_offset_plan" "rollback" {
  group_id = "billing-workers"
  topics   = provider::share::parse_offsets_csv(file("${path.module}/rollback.csv"), "billing-workers")
}

resource "share_group_offset_reset" "rollback" {
  plan    = data.share_group_offset_plan.rollback.plan
  trigger = "INC-4312-rollback"
}
