module "report" {
  source         = "../../modules/lag-report"
  group_pattern  = "^billing-workers"
  lag_thresholds = { warning = 50, critical = 100 }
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
