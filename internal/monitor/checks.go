package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// check looks for the findings that the query asks for. observed is when the fleet was read.
func (m Monitor) check(ctx context.Context, r *Report, query Query, limits ageLimits, observed time.Time) error {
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
		{query.DeadLetters, func() error { return m.checkDeadLetters(ctx, r) }},
		{query.ObserveFor > 0, func() error { return m.checkProgress(ctx, r, query, observed.Add(query.ObserveFor)) }},
		{query.MaxAge+query.ObserveFor > 0, func() error { return m.blameTransactions(ctx, r) }},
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

// countMembers leaves out the groups that cannot be described.
func (m Monitor) countMembers(ctx context.Context, r *Report, ids []string) (map[string]int, error) {
	groups, err := m.Cluster.DescribeShareGroups(ctx, ids)
	counts := make(map[string]int, len(groups))
	for id, group := range groups {
		if !r.noteUnread(Members, id, group.Err) {
			counts[id] = len(group.Members)
		}
	}
	return counts, err
}

// checkProgress looks again, at a time, at the groups that have members and lag.
func (m Monitor) checkProgress(ctx context.Context, r *Report, query Query, at time.Time) error {
	waiting := map[string][]names.Key{}
	for at, s := range r.oldest {
		switch d := s.Found; {
		case d.Doubt == position.NotExact:
			r.noteDoubt(at.partition, d.Doubt)
		case d.Offset != kafka.None && d.Err == nil:
			waiting[at.group] = append(waiting[at.group], at.partition)
		}
	}
	members, err := m.countMembers(ctx, r, slices.Collect(maps.Keys(waiting)))
	if err != nil {
		return err
	}
	again := Query{Groups: map[string]shareoffsets.Selection{}, GroupsPerRequest: query.GroupsPerRequest, areOurOwn: true, WithPositions: true}
	for id, count := range members {
		if count > 0 {
			again.Groups[id] = shareoffsets.Only(waiting[id]...)
		}
	}
	if len(again.Groups) == 0 {
		return nil
	}
	m.Cluster.Progress(ctx, "Watching %d groups with members and lag for %s", len(again.Groups), query.ObserveFor)
	select {
	case <-time.After(time.Until(at)):
	case <-ctx.Done():
		return ctx.Err()
	}

	later, err := m.observe(ctx, again)
	if err != nil {
		return err
	}
	if members, err = m.countMembers(ctx, r, slices.Collect(maps.Keys(again.Groups))); err != nil {
		return err
	}
	for id := range again.Groups {
		for _, p := range waiting[id] {
			now := later.Reading(id, p)
			if !r.noteUnread(SecondLook, id, cmp.Or(later.Groups[id].Err, now.Err())) && members[id] > 0 && !now.Position().Differs(r.Reading(id, p).Position()) {
				r.Drift[id].Add(p.String(), position.Stalled)
			}
		}
	}
	return nil
}

// blameTransactions finds the stalled and overdue groups that Kafka holds back itself.
func (m Monitor) blameTransactions(ctx context.Context, r *Report) (err error) {
	var stuck []place
	ends := map[names.Key]int64{}
	for at, s := range r.oldest {
		findings := r.Drift[at.group][at.partition.String()]
		if slices.Contains(findings, position.Stalled) || slices.Contains(findings, position.Overdue) {
			stuck = append(stuck, at)
			ends[at.partition] = max(ends[at.partition], s.Found.Offset+1)
		}
	}
	open, err := m.Cluster.OpenTransactions(ctx, ends)
	if err != nil {
		return err
	}
	held := map[string][]names.Key{}
	for _, at := range stuck {
		if transaction, isOpen := open[at.partition]; isOpen && transaction.FirstOffset <= r.oldest[at].Found.Offset {
			held[at.group] = append(held[at.group], at.partition)
		}
	}

	settings, err := m.Cluster.Settings(ctx, slices.Collect(maps.Keys(held)))
	r.Transactions = map[names.Key]kafka.OpenTransaction{}
	for id, group := range settings {
		if group.Err == nil && !group.ReadsCommitted() {
			continue
		}
		for _, p := range held[id] {
			key := p.String()
			r.Drift[id].Add(key, position.OpenTransaction)
			r.Transactions[p] = open[p]
			// Where the isolation level cannot be read, a hung consumer is not ruled out.
			if group.Err == nil {
				r.Drift[id][key] = slices.DeleteFunc(r.Drift[id][key], func(finding position.Finding) bool { return finding == position.Stalled })
			}
		}
	}
	return err
}

func (m Monitor) checkDeadLetters(ctx context.Context, r *Report) error {
	settings, err := m.Cluster.Settings(ctx, slices.Collect(maps.Keys(r.Drift)))
	if err != nil {
		return err
	}
	topics := map[string]string{}
	for id, group := range settings {
		if topic := group.Settings[deadletter.TopicSetting].Value; !r.noteUnread(DeadLetterSettings, id, group.Err) && topic != "" {
			topics[id] = topic
		}
	}
	verdicts, err := deadletter.JudgeTopics(ctx, m.Cluster, slices.Compact(slices.Sorted(maps.Values(topics))))
	for id, topic := range topics {
		if v := verdicts[topic]; !r.noteUnread(DeadLetterSettings, id, v.Unread) && len(v.Faults) > 0 {
			r.Drift[id].Add(position.WholeGroup, position.DeadLettersDropped)
		}
	}
	return err
}
