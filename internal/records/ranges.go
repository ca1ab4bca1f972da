package records

import (
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// Range is offsets that have been delivered equally often.
type Range struct {
	First, Last int64
	// DeliveryCount is [place.None] where it is not known.
	DeliveryCount int64
}

func rangesAt(offsets []int64) []Range {
	ranges := make([]Range, len(offsets))
	for i, offset := range offsets {
		ranges[i] = Range{First: offset, Last: offset}
	}
	return ranges
}

// unfinished covers every unfinished offset that the log holds.
func unfinished(reading position.Reading) (ranges []Range) {
	next, end := reading.ResumePoint(), reading.After.End
	// addUpTo covers the offsets from next up to, and without, another.
	addUpTo := func(to, deliveryCount int64) {
		last := min(to, end) - 1
		switch previous := len(ranges) - 1; {
		case last < next:
		case previous >= 0 && ranges[previous].Last+1 == next && ranges[previous].DeliveryCount == deliveryCount:
			ranges[previous].Last = last
		default:
			ranges = append(ranges, Range{next, last, deliveryCount})
		}
		next = max(next, to)
	}

	state := reading.Exact.State
	if state == nil {
		addUpTo(end, place.None)
		return ranges
	}
	for _, r := range state.Ranges {
		addUpTo(r.First, 0)
		if state.Unfinished(r.First, r.Last+1) > 0 {
			addUpTo(r.Last+1, int64(r.Count))
		}
		next = max(next, r.Last+1)
	}
	addUpTo(end, 0)
	return ranges
}

// delivery returns what Kafka still knows of an offset. It keeps no counts below the start offset.
func delivery(reading position.Reading, offset int64) (isFinished *bool, count int64) {
	state := reading.Exact.State
	switch {
	case state != nil && offset >= state.Start:
		return new(state.NextUnfinished(offset) != offset), int64(state.DeliveryCount(offset))
	case offset < reading.ResumePoint():
		return new(true), place.None
	}
	return nil, place.None
}
