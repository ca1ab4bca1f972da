data "share_group_offsets" "billing" {
  groups = {
    billing-workers       = {}                                # every partition
    billing-workers-audit = { partitions = { orders = [0] } } # only these
  }
  groups_per_request = 1 # avoids a stall in Kafka 4.2 to 4.4
}

output "lag" {
  value = { for id, group in data.share_group_offsets.billing.results : id => group.total_lag }
}
