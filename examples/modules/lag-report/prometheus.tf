locals {
  # Prometheus's text format escapes just these three in a label. Topics and findings have none.
  labels = { for id in keys(local.fleet.results) : id => format(
    "group=\"%s\"", replace(replace(replace(id, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"),
  ) }

  # A figure that is not known has no sample, so that no alert can take it for 0.
  gauges = {
    share_report_complete = {
      help    = "1 if the offsets, and each check that was asked for, could be read."
      samples = [" ${local.fleet.complete ? 1 : 0}"]
    }
    share_group_status = {
      help    = "1 for the status that the group has."
      samples = [for group in local.groups : "{${local.labels[group.group_id]},status=\"${group.status}\"} 1"]
    }
    share_group_lag = {
      help    = "Unfinished offsets."
      samples = [for id, group in local.fleet.results : "{${local.labels[id]}} ${group.total_lag}" if group.total_lag != null]
    }
    share_group_lag_seconds = {
      help    = "How long the oldest unfinished record has waited."
      samples = [for id, group in local.fleet.results : "{${local.labels[id]}} ${group.max_lag_seconds}" if group.max_lag_seconds != null]
    }
    share_group_dead_letters = {
      help    = "Records given up within dead_letters_within."
      samples = [for id, group in local.fleet.results : "{${local.labels[id]}} ${group.dead_letters}" if group.dead_letters != null]
    }
    share_group_finish_rate = {
      help    = "Offsets finished a second."
      samples = [for id, group in local.fleet.results : "{${local.labels[id]}} ${group.finish_rate}" if group.finish_rate != null]
    }
    share_group_arrival_rate = {
      help    = "Offsets produced a second."
      samples = [for id, group in local.fleet.results : "{${local.labels[id]}} ${group.arrival_rate}" if group.arrival_rate != null]
    }
    share_group_catch_up_seconds = {
      help    = "Time until the lag is gone, if the rates hold."
      samples = [for id, group in local.fleet.results : "{${local.labels[id]}} ${group.seconds_to_catch_up}" if group.seconds_to_catch_up != null]
    }
    share_group_finding = {
      help = "1 for each finding. key is a partition, or * for the whole group."
      samples = flatten([for group in local.groups : [for key, findings in group.drift : [
        for finding in findings : "{${local.labels[group.group_id]},key=\"${key}\",finding=\"${finding}\"} 1"
      ]]])
    }
  }

  prometheus = join("", flatten([for name, gauge in local.gauges : [
    "# HELP ${name} ${gauge.help}\n# TYPE ${name} gauge\n",
    [for sample in gauge.samples : "${name}${sample}\n"],
  ] if length(gauge.samples) > 0]))
}
