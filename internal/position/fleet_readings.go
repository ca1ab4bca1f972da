package position

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// observe reads a fleet's offsets, with as much around them as the query needs. Each log
// is read once on either side, however many groups share it.
func (r *Reader) observe(ctx context.Context, query FleetQuery) (f Fleet, err error) {
	describe := func(groups map[string]shareoffsets.Selection) (map[string]shareoffsets.GroupOffsets, error) {
		return r.offsetsOf(ctx, shareoffsets.Query{
			Groups: groups, GroupsPerRequest: query.GroupsPerRequest, AvoidsStall: query.areOurOwn, MaxPartitions: query.MaxPartitions,
		})
	}
	// A log that is read only afterwards can overstate progress. That raises no false
	// alarm, but a resume point from it would lose records.
	isExact := r.MayBeExact() && (query.WithPositions || query.needReadings())
	isBounded := isExact || query.WithPositions || query.ObserveFor > 0
	if isBounded {
		err = r.describeAfterLogs(ctx, &f, query.Groups, describe)
	} else {
		f.Groups, err = describe(query.Groups)
	}
	if err != nil || !isBounded && !query.needReadings() {
		return f, err
	}

	if f.Logs, err = r.cluster.Logs(ctx, partitionsOf(f.Groups)); err != nil {
		return f, err
	}
	if !isBounded {
		f.before = f.Logs
	}
	for p, log := range f.Logs {
		f.noteUnread(LogBounds, p.String(), cmp.Or(log.Err, f.before[p].Err))
	}
	if isExact {
		f.exact, err = r.statesOf(ctx, f.readingsByGroup, func(p names.Key) kafka.Log { return f.Logs[p] })
	}
	return f, err
}

func (f Fleet) readingsByGroup(yield func(string, iter.Seq2[names.Key, Reading]) bool) {
	for id := range f.Groups {
		if !yield(id, f.Readings(id)) {
			return
		}
	}
}

// scoutEvery is the share of a fleet that is described first, to learn its partitions.
const scoutEvery = 32

// describeAfterLogs has to know the partitions before it reads their logs, and only a
// describe tells. Groups share topics, so a few of them name most. The groups that turn
// out to have others are described again.
func (r *Reader) describeAfterLogs(ctx context.Context, f *Fleet, groups map[string]shareoffsets.Selection,
	describe func(map[string]shareoffsets.Selection) (map[string]shareoffsets.GroupOffsets, error),
) error {
	f.Groups, f.before = make(map[string]shareoffsets.GroupOffsets, len(groups)), map[names.Key]kafka.Log{}
	asking := map[string]shareoffsets.Selection{}
	for i, id := range slices.Sorted(maps.Keys(groups)) {
		if i%scoutEvery == 0 {
			asking[id] = groups[id]
		}
	}
	// A partition that is new even to the third pass has no earlier log, which loses nothing.
	for pass := 1; ; pass++ {
		described, err := describe(asking)
		if maps.Copy(f.Groups, described); err != nil || pass == 3 {
			return err
		}
		isNew := func(p names.Key) bool {
			_, known := f.before[p]
			return !known
		}
		asking = maps.Clone(groups)
		maps.DeleteFunc(asking, func(id string, _ shareoffsets.Selection) bool {
			group, done := f.Groups[id]
			return done && !slices.ContainsFunc(readable(group), isNew)
		})
		if len(asking) == 0 {
			return nil
		}
		logs, err := r.cluster.Logs(ctx, slices.DeleteFunc(partitionsOf(described), func(p names.Key) bool { return !isNew(p) }))
		if err != nil {
			return err
		}
		maps.Copy(f.before, logs)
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
