data "share_group_offsets" "billing" {
  groups = {
    billing-workers       = {}                                # every partition
    billing-workers-audit = { partitions = { orders = [0] } } # only these
  }
}

output "lag" {
  value = { for id, group in data.share_group_offsets.billing.results : id => group.total_lag }
}
