package monitor

import (
	"context"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// check looks for the findings that one reading of the offsets and the records can show.
func (m Monitor) check(ctx context.Context, r *Report, query Query, limits ageLimits) error {
	r.Transactions = map[names.Key]kafka.OpenTransaction{}
	r.Drift = make(map[string]position.Drift, len(r.Groups))
	for id, group := range r.Groups {
		if group.Err == nil {
			r.Drift[id] = position.Drift{}
		}
	}
	for _, c := range []struct {
		isAsked bool
		run     func() error
	}{
		{query.Drift, func() error { return m.checkDrift(ctx, r, query.Groups) }},
		{query.MaxAge > 0, func() error { return m.checkAge(ctx, r, limits[position.Overdue]) }},
		{query.RetentionMargin > 0, func() error { return m.checkRetention(ctx, r, limits[position.Expiring]) }},
	} {
		if !c.isAsked {
			continue
		}
		if err := c.run(); err != nil {
			return err
		}
	}
	return nil
}

func (m Monitor) checkDrift(ctx context.Context, r *Report, selections map[string]shareoffsets.Selection) error {
	if len(r.Logs) == 0 {
		return nil
	}
	metadata, err := m.Cluster.Metadata(ctx, names.TopicsOf(slices.Collect(maps.Keys(r.Logs))))
	if err != nil {
		return err
	}
	for id, drift := range r.Drift {
		for p, reading := range r.Readings(id) {
			drift.Add(p.String(), reading.Findings()...)
		}
		if !selections[id].IsAll() {
			continue
		}
		// "All partitions" has no row at all for one that the group has never seen.
		rows := r.Groups[id].Partitions
		for _, topic := range names.TopicsOf(slices.Collect(maps.Keys(rows))) {
			for _, p := range metadata.PartitionsOf(topic) {
				if _, listed := rows[p]; !listed {
					drift.Add(p.String(), position.NoOffset)
				}
			}
		}
	}
	return nil
}

// membersOf leaves out the groups that cannot be described.
func (m Monitor) membersOf(ctx context.Context, r *Report, ids []string) (map[string][]kafka.Member, error) {
	groups, err := m.Cluster.DescribeShareGroups(ctx, ids)
	members := make(map[string][]kafka.Member, len(groups))
	for id, group := range groups {
		if !r.noteUnread(Members, id, group.Err) {
			members[id] = group.Members
		}
	}
	return members, err
}
