module "report" {
  source           = "../../modules/lag-report"
  group_pattern    = "^billing-workers"
  max_age          = "15m"
  retention_margin = "6h"
  observe_for      = "5s"
}

output "markdown" {
  value = module.report.markdown
}

output "prometheus" {
  value = module.report.prometheus
}
