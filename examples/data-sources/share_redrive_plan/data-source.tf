data "share_redrive_plan" "letters" {
  group_id = "billing-workers"
  since    = "2026-12-24T14:05:00+01:00"
}

output "letters" {
  value = data.share_redrive_plan.letters.markdown
}
