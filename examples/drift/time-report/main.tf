module "report" {
  source           = "../../modules/lag-report"
  group_pattern    = "^billing-workers"
  max_age          = "15m"
  retention_margin = "6h"
  observe_for      = "20s"
}

output "markdown" {
  value = module.report.markdown
}

output "json" {
  value = module.report.json
}

output "prometheus" {
  value = module.report.prometheus
}
