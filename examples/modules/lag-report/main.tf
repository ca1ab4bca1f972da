data "share_group_offsets" "fleet" {
  group_pattern      = var.group_pattern
  check_drift        = true
  with_positions     = local.with_time
  max_age            = var.max_age
  retention_margin   = coalesce(var.retention_margin, "10m")
  observe_for        = var.observe_for
  check_dead_letters = coalesce(var.check_dead_letters, true)

  dead_letters_within = var.dead_letters_within
  max_dead_letters    = local.with_letters ? var.max_dead_letters : null

  # A check that was asked for by name must not be left out. Dead letters that may
  # not be counted are no error, and make their group's status unknown.
  checks_if_allowed = concat(
    ["dead_letters_within"],
    var.retention_margin == null ? ["retention_margin"] : [],
    var.check_dead_letters == null ? ["check_dead_letters"] : [],
  )
}

locals {
  with_time    = var.with_positions || var.max_age != null || var.retention_margin != null
  with_letters = var.dead_letters_within != null
  with_rates   = var.observe_for != null
  fleet        = data.share_group_offsets.fleet

  # By partition key, or "*" for the whole group.
  errors = { for id, group in local.fleet.results : id => merge(
    {
      for key, row in coalesce(group.partitions, {}) : key => { code = "LOG_NOT_READ", message = "Drift was not judged." }
      if row.error_code == null ? local.fleet.logs[key].end_offset == null : false
    },
    {
      for key, row in merge(group.partitions, { "*" = group }) : key => { code = row.error_code, message = row.error_message }
      if row.error_code != null
    },
  ) }

  worst_first = ["error", "drift", "critical", "warning", "unknown", "ok"]

  unsorted = [for id, group in local.fleet.results : merge({
    group_id = id
    lag      = group.total_lag
    drift    = coalesce(group.drift, {})
    errors   = local.errors[id]
    status = (
      length(local.errors[id]) > 0 ? "error" :
      length(coalesce(group.drift, {})) > 0 ? "drift" :
      group.total_lag == null ? "unknown" :
      group.total_lag >= var.lag_thresholds.critical ? "critical" :
      group.total_lag >= var.lag_thresholds.warning ? "warning" :
      local.with_time && group.max_lag_seconds == null ? "unknown" :
      local.with_letters && group.dead_letters == null ? "unknown" : "ok"
    )
    },
    local.with_time ? { lag_seconds = group.max_lag_seconds } : {},
    local.with_letters ? { dead_letters = group.dead_letters } : {},
    local.with_rates ? { finish_rate = group.finish_rate, arrival_rate = group.arrival_rate, seconds_to_catch_up = group.seconds_to_catch_up } : {},
  )]

  # Terraform orders only by text, so each group gets a key that sorts by status,
  # then by falling lag, then by ID.
  groups = values({
    for i, group in local.unsorted :
    format("%d %020d %09d", index(local.worst_first, group.status), 1e19 - coalesce(group.lag, 0), i) => group
  })

  healthy = local.fleet.complete && length(local.groups) > 0 && alltrue([for group in local.groups : group.status == "ok"])
}
