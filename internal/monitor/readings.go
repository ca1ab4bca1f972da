package monitor

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// observe reads a fleet's offsets, with as much around them as the query needs. Each log
// is read once on either side, however many groups share it.
func (m Monitor) observe(ctx context.Context, query Query) (r Report, err error) {
	// A log that is read only afterwards can overstate progress. That raises no false
	// alarm, but a resume point from it would lose records.
	isExact := m.Positions.MayBeExact() && (query.WithPositions || query.needReadings())
	isBounded := isExact || query.WithPositions || query.ObserveFor > 0
	if isBounded {
		err = m.describeAfterLogs(ctx, &r, query)
	} else {
		r.Groups, err = m.describe(ctx, query, query.Groups)
	}
	if err != nil || !isBounded && !query.needReadings() {
		return r, err
	}

	err = m.addLogsAndStates(ctx, &r, isExact)
	return r, err
}

// observeSelected is observe for groups whose partitions are all named, and so need not be learnt first.
func (m Monitor) observeSelected(ctx context.Context, query Query) (r Report, err error) {
	selected := map[names.Key]bool{}
	for _, selection := range query.Groups {
		for _, p := range selection.Partitions() {
			selected[p] = true
		}
	}
	if r.before, err = m.Cluster.Logs(ctx, names.SortedKeys(selected)); err != nil {
		return r, err
	}
	if r.Groups, err = m.describe(ctx, query, query.Groups); err != nil {
		return r, err
	}
	err = m.addLogsAndStates(ctx, &r, m.Positions.MayBeExact())
	return r, err
}

// describe reads some of a query's groups.
func (m Monitor) describe(ctx context.Context, query Query, groups map[string]shareoffsets.Selection) (map[string]shareoffsets.GroupOffsets, error) {
	return m.Positions.OffsetsOf(ctx, shareoffsets.Query{
		Groups: groups, GroupsPerRequest: query.GroupsPerRequest, AvoidsStall: query.areOurOwn, MaxPartitions: query.MaxPartitions,
	})
}

// addLogsAndStates reads what has to follow the describe. Its logs stand in for earlier ones that were not read.
func (m Monitor) addLogsAndStates(ctx context.Context, r *Report, isExact bool) (err error) {
	if r.Logs, err = m.Cluster.Logs(ctx, partitionsOf(r.Groups)); err != nil {
		return err
	}
	if r.before == nil {
		r.before = r.Logs
	}
	for p, log := range r.Logs {
		r.noteUnread(LogBounds, p.String(), cmp.Or(log.Err, r.before[p].Err))
	}
	if isExact {
		r.exact, err = m.Positions.StatesOf(ctx, r.readingsByGroup, func(p names.Key) kafka.Log { return r.Logs[p] })
	}
	return err
}

func (r Report) readingsByGroup(yield func(string, iter.Seq2[names.Key, position.Reading]) bool) {
	for id := range r.Groups {
		if !yield(id, r.Readings(id)) {
			return
		}
	}
}

// scoutEvery is the share of a fleet that is described first, to learn its partitions.
const scoutEvery = 32

// describeAfterLogs has to know the partitions before it reads their logs, and only a
// describe tells. Groups share topics, so a few of them name most. The groups that turn
// out to have others are described again.
func (m Monitor) describeAfterLogs(ctx context.Context, r *Report, query Query) error {
	groups := query.Groups
	r.Groups, r.before = make(map[string]shareoffsets.GroupOffsets, len(groups)), map[names.Key]kafka.Log{}
	asking := map[string]shareoffsets.Selection{}
	for i, id := range slices.Sorted(maps.Keys(groups)) {
		if i%scoutEvery == 0 {
			asking[id] = groups[id]
		}
	}
	// A partition that is new even to the third pass has no earlier log, which loses nothing.
	for pass := 1; ; pass++ {
		described, err := m.describe(ctx, query, asking)
		if maps.Copy(r.Groups, described); err != nil || pass == 3 {
			return err
		}
		isNew := func(p names.Key) bool {
			_, known := r.before[p]
			return !known
		}
		asking = maps.Clone(groups)
		maps.DeleteFunc(asking, func(id string, _ shareoffsets.Selection) bool {
			group, done := r.Groups[id]
			return done && !slices.ContainsFunc(readable(group), isNew)
		})
		if len(asking) == 0 {
			return nil
		}
		logs, err := m.Cluster.Logs(ctx, slices.DeleteFunc(partitionsOf(described), func(p names.Key) bool { return !isNew(p) }))
		if err != nil {
			return err
		}
		maps.Copy(r.before, logs)
	}
}

func readable(group shareoffsets.GroupOffsets) (partitions []names.Key) {
	for p, offset := range group.Partitions {
		if offset.Err == nil {
			partitions = append(partitions, p)
		}
	}
	return partitions
}

func partitionsOf(groups map[string]shareoffsets.GroupOffsets) []names.Key {
	seen := map[names.Key]bool{}
	for _, group := range groups {
		for _, p := range readable(group) {
			seen[p] = true
		}
	}
	return slices.Collect(maps.Keys(seen))
}
