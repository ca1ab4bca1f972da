package position

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// check looks for the findings that the query asks for. observed is when the fleet was read.
func (r *Reader) check(ctx context.Context, f *Fleet, query FleetQuery, observed time.Time) error {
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
		{query.MaxAge > 0, func() error { return r.checkAge(ctx, f, query.MaxAge) }},
		{query.RetentionMargin > 0, func() error { return r.checkRetention(ctx, f, query.RetentionMargin) }},
		{query.DeadLetters, func() error { return r.checkDeadLetters(ctx, f) }},
		{query.ObserveFor > 0, func() error { return r.checkProgress(ctx, f, query, observed.Add(query.ObserveFor)) }},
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

func (r *Reader) checkAge(ctx context.Context, f *Fleet, maxAge time.Duration) error {
	overdue, err := r.findOlder(ctx, f, Overdue, func(string) (time.Duration, bool) { return maxAge, true })
	if err != nil {
		return err
	}
	members, err := r.countMembers(ctx, f, overdue)
	for id, count := range members {
		if count == 0 {
			f.Drift[id].Add(WholeGroup, NoConsumers)
		}
	}
	return err
}

func (r *Reader) checkRetention(ctx context.Context, f *Fleet, margin time.Duration) error {
	settings, err := r.cluster.TopicSettings(ctx, names.TopicsOf(slices.Collect(maps.Keys(f.Logs)))...)
	if err != nil {
		return err
	}
	for topic, s := range settings {
		f.noteUnread(Retention, topic, s.Err)
	}
	_, err = r.findOlder(ctx, f, Expiring, func(topic string) (time.Duration, bool) {
		values := settings[topic].Values
		millis, err := strconv.ParseInt(values["retention.ms"], 10, 64)
		expires := err == nil && millis >= 0 && millis < math.MaxInt64/int64(time.Millisecond) && strings.Contains(values["cleanup.policy"], "delete")
		return time.Duration(millis)*time.Millisecond - margin, expires
	})
	return err
}

// findOlder gives a finding to each partition with an unfinished offset above its topic's
// limit of age, and returns their groups. One probe serves all groups on a partition, as
// every record before the first that is young enough is too old.
func (r *Reader) findOlder(ctx context.Context, f *Fleet, finding Finding, limit func(topic string) (time.Duration, bool)) (groups []string, err error) {
	asked, probes := f.firstAsked(), map[names.Key]time.Time{}
	for id := range f.Drift {
		for p, reading := range f.Readings(id) {
			_, waits := reading.Oldest()
			if age, applies := limit(p.Topic); applies && waits {
				probes[p] = asked.Add(-age)
			}
		}
	}
	young, err := r.cluster.Locate(ctx, probes)
	for id, drift := range f.Drift {
		isFound := false
		for p, reading := range f.Readings(id) {
			first, probed := young[p]
			oldest, waits := reading.Oldest()
			if probed && waits && !f.noteUnread(Timestamps, p.String(), first.Err) && (first.Offset == none || oldest < first.Offset) {
				drift.Add(p.String(), finding)
				isFound = true
			}
		}
		if isFound {
			groups = append(groups, id)
		}
	}
	return groups, err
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
	for id := range f.Drift {
		for p, reading := range f.Readings(id) {
			if _, waits := reading.Oldest(); waits {
				waiting[id] = append(waiting[id], p)
			}
		}
	}
	members, err := r.countMembers(ctx, f, slices.Collect(maps.Keys(waiting)))
	if err != nil {
		return err
	}
	again := FleetQuery{Groups: map[string]shareoffsets.Selection{}, GroupsPerRequest: query.GroupsPerRequest, WithPositions: true}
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
	verdicts, err := r.JudgeDeadLetters(ctx, slices.Compact(slices.Sorted(maps.Values(topics))))
	for id, topic := range topics {
		if v := verdicts[topic]; !f.noteUnread(DeadLetterSettings, id, v.Unread) && len(v.Faults) > 0 {
			f.Drift[id].Add(WholeGroup, DeadLettersDropped)
		}
	}
	return err
}
