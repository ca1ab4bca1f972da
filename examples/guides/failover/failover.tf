data "share_fleet_plan" "failover" {
  backup        = file("${path.module}/backup.json")
  match_by      = "time"
  rename_topics = { "orders" = "primary.orders" }
}

resource "share_fleet_reset" "failover" {
  plan         = data.share_fleet_plan.failover.plan
  trigger      = "INC-4312"
  create_group = true
}
