data "share_fleet_plan" "restore" {
  backup = file("${path.module}/backup.json")
}

resource "share_fleet_reset" "restore" {
  plan    = data.share_fleet_plan.restore.plan
  trigger = "INC-4312"
}
