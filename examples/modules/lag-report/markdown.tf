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

  # The words for each number of seconds that the table has.
  durations = { for text in toset(compact(flatten([for group in local.fleet.results : [group.max_lag_seconds, group.seconds_to_catch_up]]))) : text => (
    text < 120 ? "${text} s" :
    text < 7200 ? "${floor(text / 60)} min" :
    text < 172800 ? "${floor(text / 3600)} h" : "${floor(text / 86400)} d"
  ) }

  not_counted = [for id, group in local.fleet.results : id if local.with_letters && group.error_code == null && group.dead_letters == null]

  # A fleet without dead-letter topics needs no column for them.
  shows_letters = length(local.not_counted) > 0 || anytrue([for group in local.fleet.results : group.dead_letter_topic != null])

  columns = concat(
    ["Lag"],
    local.with_time ? ["Behind"] : [],
    local.with_rates ? ["In/s", "Done/s", "Catches up"] : [],
    local.shows_letters ? ["Dead letters"] : [],
  )

  # A figure that is not known is null.
  figures = { for id, group in local.fleet.results : id => {
    "Lag"    = group.total_lag
    "Behind" = group.max_lag_seconds == null ? null : local.durations[group.max_lag_seconds]
    "In/s"   = group.arrival_rate
    "Done/s" = group.finish_rate
    "Catches up" = (
      group.seconds_to_catch_up != null ? (group.seconds_to_catch_up == 0 ? "now" : "in ${local.durations[group.seconds_to_catch_up]}") :
      group.finish_rate == null || group.arrival_rate == null ? null :
      group.finish_rate < group.arrival_rate ? "never" : null
    )
    "Dead letters" = group.dead_letters == null ? "not read" : group.dead_letter_topic == null ? "no topic" : group.dead_letters
  } }

  rows = [for group in local.groups : format("| %s | %s | %s | %s |",
    group.status,
    local.code_spans[group.group_id],
    join(" | ", [for column in local.columns : coalesce(local.figures[group.group_id][column], "unknown")]),
    length(local.details[group.group_id]) <= local.details_shown
    ? join(", ", local.details[group.group_id])
    : "${join(", ", slice(local.details[group.group_id], 0, local.details_shown))} and ${length(local.details[group.group_id]) - local.details_shown} more",
  )]

  table = join("\n", concat([
    "| Status | Group | ${join(" | ", local.columns)} | Details |",
    "|---|---|${join("", [for column in local.columns : "--:|"])}---|",
  ], local.rows))

  markdown = join("", [
    local.fleet.complete ? "" : "**This report is incomplete.** The warnings of the run say what could not be read.\n\n",
    length(local.not_counted) == 0 ? "" : format(
      "**Dead letters were not read for %d of %d groups.** That takes DESCRIBE_CONFIGS on a group, and READ on its dead-letter topic.\n\n",
      length(local.not_counted), length(local.groups),
    ),
    length(local.groups) > 0 ? local.table : "No share group was found.",
    "\n",
  ])
}
