package position

import (
	"context"
	"slices"
	"sort"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Locator finds records by time. That needs only DESCRIBE, and reads nobody's records.
type Locator interface {
	LocateEach(ctx context.Context, times map[names.Key][]time.Time) (map[names.Key][]kafka.Located, error)
	LocateNewest(ctx context.Context, partitions []names.Key) (map[names.Key]kafka.Located, error)
}

// Timeline is what probes have shown of one partition's timestamps. Every group on the
// partition shares it.
type Timeline struct {
	// marks are in order, of time and of offset alike.
	marks []mark
	// wanted has the offsets that are still searched for, in order.
	wanted []int64
	Err    *kafka.Error
}

// mark is a record that is later than all before it. Times are in milliseconds.
type mark struct {
	offset, time int64
	// ceiling is the earliest time that is known to lead to it. All before it are earlier.
	ceiling int64
}

var beforeTheLog = mark{offset: none, time: -1}

// Tolerance says by how much the time of a record may be too late.
type Tolerance func(at time.Time) time.Duration

// Exactly is no tolerance.
func Exactly(time.Time) time.Duration { return 0 }

// SearchTimes returns a timeline for each partition, which knows the times of these offsets.
func SearchTimes(ctx context.Context, cluster Locator, offsets map[names.Key][]int64, tolerance Tolerance) (map[names.Key]*Timeline, error) {
	newest, err := cluster.LocateNewest(ctx, names.SortedKeys(offsets))
	if err != nil {
		return nil, err
	}
	timelines := make(map[names.Key]*Timeline, len(offsets))
	for p, found := range newest {
		if timelines[p] = (&Timeline{Err: found.Err}); found.Err == nil && found.Offset != none {
			at := found.Time.UnixMilli()
			timelines[p].marks, timelines[p].wanted = []mark{beforeTheLog, {found.Offset, at, at}}, slices.Compact(slices.Sorted(slices.Values(offsets[p])))
		}
	}
	for round := 0; ; round++ {
		probes := map[names.Key][]time.Time{}
		for p, t := range timelines {
			if times := t.nextProbes(tolerance, round%2 == 0); times != nil {
				probes[p] = times
			}
		}
		if len(probes) == 0 {
			return timelines, nil
		}
		located, err := cluster.LocateEach(ctx, probes)
		if err != nil {
			return nil, err
		}
		for p, found := range located {
			timelines[p].take(probes[p], found)
		}
	}
}

// At returns the timestamp of the record at an offset that was searched for, and is in the
// log. Where timestamps fall, it is the latest one up to that record. It is never too early.
func (t *Timeline) At(offset int64) (at time.Time, known bool) {
	if t == nil || len(t.marks) == 0 {
		return time.Time{}, false
	}
	_, latest := t.bounds(offset)
	return time.UnixMilli(latest), true
}

// above is the index of the first mark past an offset.
func (t *Timeline) above(offset int64) int {
	return sort.Search(len(t.marks), func(i int) bool { return t.marks[i].offset > offset })
}

func (t *Timeline) bounds(offset int64) (earliest, latest int64) {
	i := t.above(offset)
	below := t.marks[i-1]
	switch {
	case below.offset == offset || i == len(t.marks):
		return below.time, below.time
	case below == beforeTheLog && t.marks[i].ceiling == 0:
		return t.marks[i].time, t.marks[i].time // The offset has no record, and the log's first is later.
	}
	return below.time, t.marks[i].ceiling - 1
}

// nextProbes has one for each gap between marks that still hides a wanted offset. It starts
// at the oldest record. It then takes turns at halving, which bounds the rounds, and at
// assuming a steady rate, which usually ends them.
func (t *Timeline) nextProbes(tolerance Tolerance, halve bool) (probes []time.Time) {
	t.wanted = slices.DeleteFunc(t.wanted, func(offset int64) bool {
		earliest, latest := t.bounds(offset)
		return latest-earliest <= tolerance(time.UnixMilli(latest)).Milliseconds()
	})
	for rest := t.wanted; len(rest) > 0; {
		i := t.above(rest[0])
		below, above := t.marks[i-1], t.marks[i]
		inGap, _ := slices.BinarySearch(rest, above.offset)
		guess := below.time + (above.ceiling-below.time)/2
		if below == beforeTheLog {
			guess = 0
		} else if !halve {
			share := (float64(rest[inGap/2]-below.offset) - 0.5) / float64(above.offset-below.offset)
			guess = below.time + int64(share*float64(above.time-below.time))
		}
		probes, rest = append(probes, time.UnixMilli(min(max(guess, below.time+1), above.ceiling-1))), rest[inGap:]
	}
	return probes
}

func (t *Timeline) take(probes []time.Time, located []kafka.Located) {
	for i, found := range located {
		probe := probes[i].UnixMilli()
		gap := sort.Search(len(t.marks), func(i int) bool { return t.marks[i].time >= probe })
		below, above := t.marks[gap-1], &t.marks[gap]
		switch at := found.Time.UnixMilli(); {
		case found.Err != nil:
			*t = Timeline{Err: found.Err}
			return
		case below.offset < found.Offset && found.Offset < above.offset && probe <= at && at < above.ceiling:
			t.marks = slices.Insert(t.marks, gap, mark{found.Offset, at, probe})
		default:
			// That is the mark above, unless retention has removed records under the search.
			above.ceiling = probe
		}
	}
}
