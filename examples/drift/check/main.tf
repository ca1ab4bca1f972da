data "share_group_offsets" "fleet" {
  group_pattern = "^billing-workers"
  check_drift   = true
}

locals {
  drifted = [for id, group in data.share_group_offsets.fleet.results : id if try(length(group.drift) > 0, true)]
}

check "no_drift" {
  assert {
    condition     = data.share_group_offsets.fleet.complete
    error_message = "Not everything could be read."
  }
  assert {
    condition     = length(local.drifted) == 0
    error_message = "These groups have drifted, or were not read: ${jsonencode(local.drifted)}"
  }
}
