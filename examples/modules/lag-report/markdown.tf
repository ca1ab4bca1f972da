locals {
  # Anyone who can consume can name a group, so an ID goes in a code span, where
  # Markdown has no links, HTML or mentions. A table cell ends at | or a line break even there.
  escaped = { for id in keys(local.fleet.results) : id => replace(
    replace(replace(replace(id, "\\", "\\\\"), "|", "\\|"), "\n", "\\n"),
    "/[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]/", "\uFFFD",
  ) }

  # A span's fence must be longer than any run of backticks inside it.
  code_spans = { for id, text in local.escaped : id => format(
    can(regex("`|^ ", text)) ? "%[1]s %[2]s %[1]s" : "%[1]s%[2]s%[1]s",
    "`${replace(text, "/[^`]/", "")}", text,
  ) }

  details = { for group in local.groups : group.group_id => concat(
    [for key, error in group.errors : key == "*" ? "`${error.code}`" : "`${key}` `${error.code}`"],
    flatten([for key, findings in group.drift : [for finding in findings : key == "*" ? "`${finding}`" : "`${key}` `${finding}`"]]),
  ) }
  details_shown = 5

  waited = { for id, group in local.fleet.results : id => (
    group.max_lag_seconds == null ? "unknown" :
    group.max_lag_seconds < 120 ? "${group.max_lag_seconds} s" :
    group.max_lag_seconds < 7200 ? "${floor(group.max_lag_seconds / 60)} min" :
    group.max_lag_seconds < 172800 ? "${floor(group.max_lag_seconds / 3600)} h" : "${floor(group.max_lag_seconds / 86400)} d"
  ) }

  rows = [for group in local.groups : format("| %s | %s | %s |%s %s |",
    group.status,
    local.code_spans[group.group_id],
    group.lag == null ? "unknown" : tostring(group.lag),
    local.with_time ? " ${local.waited[group.group_id]} |" : "",
    length(local.details[group.group_id]) <= local.details_shown
    ? join(", ", local.details[group.group_id])
    : "${join(", ", slice(local.details[group.group_id], 0, local.details_shown))} and ${length(local.details[group.group_id]) - local.details_shown} more",
  )]

  header = local.with_time ? "| Status | Group | Lag | Behind | Details |\n|---|---|--:|--:|---|" : "| Status | Group | Lag | Details |\n|---|---|--:|---|"
  table  = join("\n", concat([local.header], local.rows))

  markdown = join("", [
    local.fleet.complete ? "" : "**This report is incomplete.** The warnings of the run say what could not be read.\n\n",
    length(local.groups) > 0 ? local.table : "No share group was found.",
    "\n",
  ])
}
