data "share_fleet_plan" "undo" {
  group_pattern = "^billing-workers"
  all_topics    = { undo = "INC-4312" }
}

resource "share_fleet_reset" "undo" {
  plan    = data.share_fleet_plan.undo.plan
  trigger = "INC-4312-undo"
}
