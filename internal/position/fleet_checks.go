package position

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// check looks for the findings that the query asks for. observed is when the fleet was read.
func (r *Reader) check(ctx context.Context, f *Fleet, query FleetQuery, limits ageLimits, observed time.Time) error {
	f.Drift = make(map[string]Drift, len(f.Groups))
	for id, group := range f.Groups {
		if group.Err == nil {
			f.Drift[id] = Drift{}
		}
	}
	for _, c := range []struct {
		isAsked bool
		run     func() error
	}{
		{query.Drift, func() error { return r.checkDrift(ctx, f, query.Groups) }},
		{query.MaxAge > 0, func() error { return r.checkAge(ctx, f, limits[Overdue]) }},
		{query.RetentionMargin > 0, func() error { return r.checkRetention(ctx, f, limits[Expiring]) }},
		{query.DeadLetters, func() error { return r.checkDeadLetters(ctx, f) }},
		{query.ObserveFor > 0, func() error { return r.checkProgress(ctx, f, query, observed.Add(query.ObserveFor)) }},
		{query.MaxAge+query.ObserveFor > 0, func() error { return r.blameTransactions(ctx, f) }},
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

func (r *Reader) checkDrift(ctx context.Context, f *Fleet, selections map[string]shareoffsets.Selection) error {
	if len(f.Logs) == 0 {
		return nil
	}
	metadata, err := r.cluster.Metadata(ctx, names.TopicsOf(slices.Collect(maps.Keys(f.Logs))))
	if err != nil {
		return err
	}
	for id, drift := range f.Drift {
		for p, reading := range f.Readings(id) {
			drift.Add(p.String(), reading.Findings()...)
		}
		if !selections[id].IsAll() {
			continue
		}
		// "All partitions" has no row at all for one that the group has never seen.
		rows := f.Groups[id].Partitions
		for _, topic := range names.TopicsOf(slices.Collect(maps.Keys(rows))) {
			for _, p := range metadata.PartitionsOf(topic) {
				if _, listed := rows[p]; !listed {
					drift.Add(p.String(), NoOffset)
				}
			}
		}
	}
	return nil
}

// countMembers leaves out the groups that cannot be described.
func (r *Reader) countMembers(ctx context.Context, f *Fleet, ids []string) (map[string]int, error) {
	groups, err := r.cluster.DescribeShareGroups(ctx, ids)
	counts := make(map[string]int, len(groups))
	for id, group := range groups {
		if !f.noteUnread(Members, id, group.Err) {
			counts[id] = len(group.Members)
		}
	}
	return counts, err
}

// checkProgress looks again, at a time, at the groups that have members and lag.
func (r *Reader) checkProgress(ctx context.Context, f *Fleet, query FleetQuery, at time.Time) error {
	waiting := map[string][]names.Key{}
	for at, s := range f.oldest {
		switch d := s.found; {
		case d.doubt == NotExact:
			f.noteDoubt(at.partition, d.doubt)
		case d.offset != none && d.err == nil:
			waiting[at.group] = append(waiting[at.group], at.partition)
		}
	}
	members, err := r.countMembers(ctx, f, slices.Collect(maps.Keys(waiting)))
	if err != nil {
		return err
	}
	again := FleetQuery{Groups: map[string]shareoffsets.Selection{}, GroupsPerRequest: query.GroupsPerRequest, areOurOwn: true, WithPositions: true}
	for id, count := range members {
		if count > 0 {
			again.Groups[id] = shareoffsets.Only(waiting[id]...)
		}
	}
	if len(again.Groups) == 0 {
		return nil
	}
	r.cluster.Progress(ctx, "Watching %d groups with members and lag for %s", len(again.Groups), query.ObserveFor)
	select {
	case <-time.After(time.Until(at)):
	case <-ctx.Done():
		return ctx.Err()
	}

	later, err := r.observe(ctx, again)
	if err != nil {
		return err
	}
	if members, err = r.countMembers(ctx, f, slices.Collect(maps.Keys(again.Groups))); err != nil {
		return err
	}
	for id := range again.Groups {
		for _, p := range waiting[id] {
			now := later.Reading(id, p)
			if !f.noteUnread(SecondLook, id, cmp.Or(later.Groups[id].Err, now.Err())) && members[id] > 0 && !now.Position().Differs(f.Reading(id, p).Position()) {
				f.Drift[id].Add(p.String(), Stalled)
			}
		}
	}
	return nil
}

// blameTransactions finds the stalled and overdue groups that Kafka holds back itself.
func (r *Reader) blameTransactions(ctx context.Context, f *Fleet) (err error) {
	var stuck []place
	ends := map[names.Key]int64{}
	for at, s := range f.oldest {
		findings := f.Drift[at.group][at.partition.String()]
		if slices.Contains(findings, Stalled) || slices.Contains(findings, Overdue) {
			stuck = append(stuck, at)
			ends[at.partition] = max(ends[at.partition], s.found.offset+1)
		}
	}
	open, err := r.cluster.OpenTransactions(ctx, ends)
	if err != nil {
		return err
	}
	held := map[string][]names.Key{}
	for _, at := range stuck {
		if transaction, isOpen := open[at.partition]; isOpen && transaction.FirstOffset <= f.oldest[at].found.offset {
			held[at.group] = append(held[at.group], at.partition)
		}
	}

	settings, err := r.cluster.Settings(ctx, slices.Collect(maps.Keys(held)))
	f.Transactions = map[names.Key]kafka.OpenTransaction{}
	for id, group := range settings {
		if group.Err == nil && !group.ReadsCommitted() {
			continue
		}
		for _, p := range held[id] {
			key := p.String()
			f.Drift[id].Add(key, OpenTransaction)
			f.Transactions[p] = open[p]
			// Where the isolation level cannot be read, a hung consumer is not ruled out.
			if group.Err == nil {
				f.Drift[id][key] = slices.DeleteFunc(f.Drift[id][key], func(finding Finding) bool { return finding == Stalled })
			}
		}
	}
	return err
}

func (r *Reader) checkDeadLetters(ctx context.Context, f *Fleet) error {
	settings, err := r.cluster.Settings(ctx, slices.Collect(maps.Keys(f.Drift)))
	if err != nil {
		return err
	}
	topics := map[string]string{}
	for id, group := range settings {
		if topic := group.Settings[DeadLetterTopicSetting].Value; !f.noteUnread(DeadLetterSettings, id, group.Err) && topic != "" {
			topics[id] = topic
		}
	}
	verdicts, err := JudgeDeadLetters(ctx, r.cluster, slices.Compact(slices.Sorted(maps.Values(topics))))
	for id, topic := range topics {
		if v := verdicts[topic]; !f.noteUnread(DeadLetterSettings, id, v.Unread) && len(v.Faults) > 0 {
			f.Drift[id].Add(WholeGroup, DeadLettersDropped)
		}
	}
	return err
}
