package position

import (
	"context"
	"math"
	"slices"
	"sort"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// locator finds records by time. That needs only DESCRIBE, and reads nobody's records.
type locator interface {
	LocateEach(ctx context.Context, times map[names.Key][]time.Time) (map[names.Key][]kafka.Located, error)
	LocateNewest(ctx context.Context, partitions []names.Key) (map[names.Key]kafka.Located, error)
}

// timeline is what probes have shown of one partition's timestamps. Every group on the
// partition shares it.
type timeline struct {
	// marks are in order, of time and of offset alike. The first and the last stand for the log's two ends.
	marks []mark
	// wanted has the offsets that are still searched for, in order.
	wanted []int64
	err    *status.Error
	// isBlind is true once Kafka has overlooked a record, as [kafka.Client.Locate] explains.
	isBlind bool
}

// mark is a record that is later than all before it. Times are in milliseconds.
type mark struct {
	offset, time int64
	// ceiling is the earliest time that is known to lead to it. All before it are earlier.
	ceiling int64
}

// Sharpness reports whether two bounds on the time of a partition's record are close enough.
type Sharpness func(p names.Key, earliest, latest time.Time) bool

// ToTheMillisecond is the sharpness that takes a record's own time.
func ToTheMillisecond(_ names.Key, earliest, latest time.Time) bool { return earliest.Equal(latest) }

// IsCloseEnough keeps an age in whole seconds within 5% or a second, whichever is more.
func IsCloseEnough(now, earliest, latest time.Time) bool {
	return latest.Sub(earliest) <= max(0, now.Sub(latest)/20-time.Second)
}

// searchTimes returns a timeline for each partition, which knows the times of these offsets.
// It does not search beyond a record that is as late as the horizon.
func searchTimes(ctx context.Context, cluster locator, offsets map[names.Key][]int64, horizon time.Time, isSharp Sharpness) (map[names.Key]*timeline, error) {
	// The newest record only shortens the search: with tiered storage it can be missing, or not the newest.
	newest, err := cluster.LocateNewest(ctx, names.SortedKeys(offsets))
	if err != nil {
		return nil, err
	}
	timelines, probes := make(map[names.Key]*timeline, len(offsets)), map[names.Key][]time.Time{}
	for p, wanted := range offsets {
		timelines[p] = &timeline{
			marks:  []mark{{offset: none, time: kafka.FirstTimestamp.UnixMilli() - 1}, {math.MaxInt64, math.MaxInt64, math.MaxInt64}},
			wanted: slices.Compact(slices.Sorted(slices.Values(wanted))),
		}
		probes[p] = []time.Time{kafka.FirstTimestamp, horizon}
		if at := newest[p].Time; at.After(kafka.FirstTimestamp) && at.Before(horizon) {
			probes[p] = []time.Time{kafka.FirstTimestamp, at, at.Add(time.Millisecond), horizon}
		}
	}
	for round := 0; len(probes) > 0; round++ {
		located, err := cluster.LocateEach(ctx, probes)
		if err != nil {
			return nil, err
		}
		for p, found := range located {
			t := timelines[p]
			t.take(probes[p], found, newest[p].Time)
			t.wanted = slices.DeleteFunc(t.wanted, func(offset int64) bool {
				earliest, latest := t.bounds(offset)
				return t.err != nil || t.isBlind || t.isExhausted(offset) || !earliest.Before(horizon) || isSharp(p, earliest, latest)
			})
			if probes[p] = t.nextProbes(round%2 == 1); probes[p] == nil {
				delete(probes, p)
			}
		}
	}
	return timelines, nil
}

// around returns the last mark up to an offset, and the next.
func (t *timeline) around(offset int64) (below, above mark) {
	i := sort.Search(len(t.marks), func(i int) bool { return t.marks[i].offset > offset })
	return t.marks[i-1], t.marks[i]
}

// bounds are on the latest timestamp up to the first record from an offset on. The offset
// itself may have none, and the record is then at worst the next mark.
func (t *timeline) bounds(offset int64) (earliest, latest time.Time) {
	below, above := t.around(offset)
	switch {
	case below.offset == offset:
		return time.UnixMilli(below.time), time.UnixMilli(below.time)
	case above.offset == math.MaxInt64:
		return time.UnixMilli(below.time), time.UnixMilli(above.ceiling - 1)
	}
	return time.UnixMilli(below.time), time.UnixMilli(above.time)
}

// isExhausted reports whether no probe could tell more of an offset.
func (t *timeline) isExhausted(offset int64) bool {
	below, above := t.around(offset)
	return above.ceiling <= below.time+1
}

// nextProbes has one for each gap between marks that still hides a wanted offset. It takes
// turns at assuming a steady rate, which usually ends the search, and at halving, which bounds it.
func (t *timeline) nextProbes(halve bool) (probes []time.Time) {
	for rest := t.wanted; len(rest) > 0; {
		below, above := t.around(rest[0])
		inGap, _ := slices.BinarySearch(rest, above.offset)
		guess := below.time + (above.ceiling-below.time)/2
		if !halve && above.offset != math.MaxInt64 {
			share := (float64(rest[inGap/2]-below.offset) - 0.5) / float64(above.offset-below.offset)
			guess = below.time + int64(share*float64(above.time-below.time))
		}
		probes = append(probes, time.UnixMilli(min(max(guess, below.time+1), above.ceiling-1)))
		rest = rest[inGap:]
	}
	return probes
}

func (t *timeline) take(probes []time.Time, located []kafka.Located, newest time.Time) {
	for i, found := range located {
		probe := probes[i].UnixMilli()
		gap := sort.Search(len(t.marks), func(i int) bool { return t.marks[i].time >= probe })
		below, above := t.marks[gap-1], &t.marks[gap]
		switch at := found.Time.UnixMilli(); {
		case found.Err != nil:
			t.err = found.Err
		case found.Offset == none && !newest.Before(probes[i]):
			t.isBlind = true
		case below.offset < found.Offset && found.Offset < above.offset && probe <= at && at < above.ceiling:
			t.marks = slices.Insert(t.marks, gap, mark{found.Offset, at, probe})
		default:
			// That is the mark above, unless retention has removed records under the search.
			above.ceiling = min(above.ceiling, probe)
		}
	}
}
