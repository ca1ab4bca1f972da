// Package sharestate reads __share_group_state, Kafka's own record of which offsets a
// share group has finished. It only fetches: ReadShareGroupState would need
// CLUSTER_ACTION, and can fence a partition's leader.
package sharestate

import (
	"cmp"
	"math"
	"slices"
)

// State is what Kafka keeps of one group in one partition. Every offset below Start is
// finished, and every one above it that is in no range is unfinished. Plans store it.
type State struct {
	// Epoch is the group's epoch when the partition was last given a start offset.
	Epoch int32 `json:"epoch"`
	Start int64 `json:"start"`
	// Ranges are in order, and do not overlap.
	Ranges []Range `json:"ranges,omitempty"`
}

// Range is offsets that have been delivered equally often, with the same result.
type Range struct {
	First    int64    `json:"first"`
	Last     int64    `json:"last"`
	Delivery Delivery `json:"state"`
	Count    int16    `json:"count"`
}

// Delivery is Kafka's state of a record.
type Delivery int8

// The states that are finished. The others are available, acquired and archiving.
const (
	Acknowledged Delivery = 2
	// Archived is rejected, or delivered too often.
	Archived Delivery = 4
)

func (r Range) isFinished() bool { return r.Delivery == Acknowledged || r.Delivery == Archived }

// Finished counts the finished offsets from one offset up to, and without, another.
func (s State) Finished(from, to int64) int64 {
	count := max(0, min(to, s.Start)-from)
	for _, r := range s.Ranges {
		if r.isFinished() {
			count += max(0, min(to, r.Last+1)-max(from, r.First))
		}
	}
	return count
}

// Unfinished counts the others.
func (s State) Unfinished(from, to int64) int64 { return max(0, to-from) - s.Finished(from, to) }

// Progress counts all finished offsets.
func (s State) Progress() int64 { return s.Finished(0, math.MaxInt64) }

// NextUnfinished returns the first unfinished offset at or after one.
func (s State) NextUnfinished(from int64) int64 {
	next := max(from, s.Start)
	for _, r := range s.Ranges {
		if r.isFinished() && r.First <= next && next <= r.Last {
			next = r.Last + 1
		}
	}
	return next
}

// Frontier is the offset from which nothing is finished.
func (s State) Frontier() int64 {
	for _, r := range slices.Backward(s.Ranges) {
		if r.isFinished() {
			return r.Last + 1
		}
	}
	return s.Start
}

// DeliveryCount counts the deliveries of an offset that have ended. Kafka does not
// store one that is under way.
func (s State) DeliveryCount(offset int64) int16 {
	for _, r := range s.Ranges {
		if r.First <= offset && offset <= r.Last {
			return r.Count
		}
	}
	return 0
}

// from cuts off what lies below an offset.
func from(ranges []Range, offset int64) []Range {
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(r Range) bool { return r.Last < offset })
	if len(ranges) > 0 {
		ranges[0].First = max(ranges[0].First, offset)
	}
	return ranges
}

// overlay joins two lists of ranges. Where they overlap, the higher delivery count wins,
// and then the higher state. So it does not matter which was written first.
func overlay(a, b []Range) (joined []Range) {
	for next := int64(0); len(a)+len(b) > 0; {
		if len(a) == 0 || len(b) > 0 && cmp.Or(cmp.Compare(max(b[0].First, next), max(a[0].First, next)), a[0].rank(b[0])) < 0 {
			a, b = b, a
		}
		piece := a[0]
		switch piece.First = max(piece.First, next); {
		case len(b) == 0:
		case b[0].First > piece.First:
			piece.Last = min(piece.Last, b[0].First-1)
		default:
			piece.Last = min(piece.Last, b[0].Last)
		}
		if n := len(joined) - 1; n >= 0 && joined[n].Last+1 == piece.First && joined[n].rank(piece) == 0 {
			joined[n].Last = piece.Last
		} else {
			joined = append(joined, piece)
		}
		next = piece.Last + 1
		for len(a) > 0 && a[0].Last < next {
			a = a[1:]
		}
		for len(b) > 0 && b[0].Last < next {
			b = b[1:]
		}
	}
	return joined
}

func (r Range) rank(other Range) int {
	return cmp.Or(cmp.Compare(r.Count, other.Count), cmp.Compare(r.Delivery, other.Delivery))
}
