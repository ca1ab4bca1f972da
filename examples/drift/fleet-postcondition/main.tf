data "share_group_offsets" "fleet" {
  group_pattern = "^billing-workers"
  check_drift   = true
  fail_on_error = true

  lifecycle {
    postcondition {
      condition     = length(self.results) > 0
      error_message = "No share group matches."
    }
    postcondition {
      condition     = alltrue([for group in self.results : length(group.drift) == 0])
      error_message = "Drift: ${jsonencode({ for id, group in self.results : id => group.drift if length(group.drift) > 0 })}"
    }
    postcondition {
      # A null lag can't be compared, and counts as too high.
      condition     = alltrue([for group in self.results : try(group.total_lag < 100, false)])
      error_message = "Lag: ${jsonencode({ for id, group in self.results : id => group.total_lag if !try(group.total_lag < 100, false) })}"
    }
  }
}
