package monitor

import (
	"context"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// blameTransactions finds those of some stuck places that Kafka holds back itself. It returns the ones that
// this explains for sure: where a group's isolation level cannot be read, a hung consumer is not ruled out.
func (m Monitor) blameTransactions(ctx context.Context, r *Report, stuck []groupPartition) (explained []groupPartition, err error) {
	ends := map[names.Key]int64{}
	for _, at := range stuck {
		ends[at.partition] = max(ends[at.partition], r.oldest[at].Found.Offset+1)
	}
	open, err := m.Cluster.OpenTransactions(ctx, ends)
	if err != nil {
		return nil, err
	}
	held := map[string][]names.Key{}
	for _, at := range stuck {
		if transaction, isOpen := open[at.partition]; isOpen && transaction.FirstOffset <= r.oldest[at].Found.Offset {
			held[at.group] = append(held[at.group], at.partition)
		}
	}

	settings, err := m.Cluster.Settings(ctx, slices.Collect(maps.Keys(held)))
	for id, group := range settings {
		if group.Err == nil && !group.ReadsCommitted() {
			continue
		}
		for _, p := range held[id] {
			r.Drift[id].Add(p.String(), position.OpenTransaction)
			r.Transactions[p] = open[p]
			if group.Err == nil {
				explained = append(explained, groupPartition{id, p})
			}
		}
	}
	return explained, err
}
