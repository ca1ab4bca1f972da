package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// lookup is what the cluster said about a target that depends on more than the
// group's own reading: a time, another group, or a run to undo.
type lookup struct {
	// offset is -1 if no record is late enough, or the group has none.
	offset int64
	// finished has the offsets above it that the other group has finished, or that the run to undo found so.
	finished place.Spans
	// exact is true if a record has exactly the time that was asked for.
	exact bool
	// logEnd is an offset that the log is known to have reached.
	logEnd int64
	// source is where the other group stood.
	source place.Position
	// inexact is why the exact state of that group was not used.
	inexact *status.Error
	err     *status.Error
	// concerns are those of a stored restore by time.
	concerns []Concern
}

// needs is what one group's targets call for, by kind.
type needs struct {
	shifts []names.Key
	// copies is by source group, and undos has each partition's trigger.
	copies map[string][]names.Key
	undos  map[names.Key]string
	times  map[names.Key]time.Time
}

// needs is for first attempts. If their offsets are pinned, it asks only whether their sources have moved.
func (g *inquiry) needs() needs {
	n := needs{copies: map[string][]names.Key{}, undos: map[names.Key]string{}, times: map[names.Key]time.Time{}}
	for _, key := range g.work.Keys() {
		step := g.work.Step(key)
		reading, isRead := g.found.readings[key]
		switch target := step.Target; {
		case !isRead || reading.Err() != nil || step.Retries() != nil:
		case target.Kind == request.FromGroup:
			n.copies[target.Group] = append(n.copies[target.Group], key)
		case g.isPinned:
		case target.Kind == request.Undo:
			n.undos[key] = target.Trigger
		case target.Kind == request.ShiftBy:
			n.shifts = append(n.shifts, key)
		case target.Kind == request.ToTime:
			n.times[key] = time.UnixMilli(target.Number)
		case target.Kind == request.ByDuration:
			n.times[key] = g.found.at.Add(-time.Duration(target.Number) * time.Millisecond)
		}
	}
	return n
}

// lookUp asks what the groups' targets still need.
//
// Times must follow the reading of the logs' ends. A partition without a late enough
// record goes to that end, and so cannot skip one produced in between.
func (e *Engine) lookUp(ctx context.Context, groups []*inquiry) error {
	needed := make(map[*inquiry]needs, len(groups))
	var times timeRequests
	copied := map[string][]names.Key{}
	for _, g := range groups {
		needed[g] = g.needs()
		for partition, at := range needed[g].times {
			times.add(partition, at, g.found)
		}
		for source, partitions := range needed[g].copies {
			copied[source] = append(copied[source], partitions...)
		}
	}
	for source, partitions := range copied {
		slices.SortFunc(partitions, names.Key.Compare)
		copied[source] = slices.Compact(partitions)
	}
	if err := sideBySide(groups, func(g *inquiry) error { return e.lookUpOwn(ctx, g, needed[g], copied) }); err != nil {
		return err
	}
	for _, r := range times {
		if err := e.lookUpTimes(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// lookUpOwn is for all but times, which groups share. copied has, by source, the partitions that any group copies.
func (e *Engine) lookUpOwn(ctx context.Context, g *inquiry, needed needs, copied map[string][]names.Key) error {
	s := g.found
	for partition, trigger := range needed.undos {
		s.lookups[partition] = s.rollbackOf(trigger, partition)
	}
	if err := e.positions.Sharpen(ctx, g.spec.Group, len(s.group.Members) == 0, needed.shifts, s.readings); err != nil {
		return err
	}
	for source, partitions := range needed.copies {
		if err := e.lookUpGroup(ctx, g, source, partitions, copied[source]); err != nil {
			return err
		}
	}
	return nil
}

// timeRequest has one time for each partition, as Kafka takes no more, and the surveys that ask for it.
type timeRequest struct {
	times   map[names.Key]time.Time
	askedBy map[names.Key][]*survey
}

// timeRequests is one request, unless groups ask for different times in one partition.
type timeRequests []timeRequest

func (all *timeRequests) add(partition names.Key, at time.Time, s *survey) {
	i := slices.IndexFunc(*all, func(r timeRequest) bool {
		other, isTaken := r.times[partition]
		return !isTaken || other.Equal(at)
	})
	if i < 0 {
		i = len(*all)
		*all = append(*all, timeRequest{map[names.Key]time.Time{}, map[names.Key][]*survey{}})
	}
	r := (*all)[i]
	r.times[partition] = at
	r.askedBy[partition] = append(r.askedBy[partition], s)
}

func (e *Engine) lookUpTimes(ctx context.Context, r timeRequest) error {
	located, err := e.cluster.Locate(ctx, r.times)
	for partition, found := range located {
		isExact := found.Time.UnixMilli() == r.times[partition].UnixMilli()
		for _, s := range r.askedBy[partition] {
			s.lookups[partition] = lookup{offset: found.Offset, exact: isExact, logEnd: found.Offset, err: found.Err}
		}
	}
	return err
}
