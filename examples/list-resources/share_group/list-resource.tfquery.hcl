list "share_group" "billing" {
  provider = share

  config {
    group_pattern = "^billing-workers"
  }
}
