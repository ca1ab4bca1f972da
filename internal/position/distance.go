package position

import "math"

// Range bounds a count of offsets that Kafka does not tell exactly.
type Range struct {
	Least int64 `json:"least"`
	Most  int64 `json:"most"`
}

// IsExact reports whether the range has one value.
func (r Range) IsExact() bool { return r.Least == r.Most }

// Plus adds two ranges.
func (r Range) Plus(other Range) Range { return Range{r.Least + other.Least, r.Most + other.Most} }

// Distance is what a reset does to a group: how many finished offsets it replays, and
// how many unfinished ones it skips.
type Distance struct {
	Replayed Range `json:"replayed"`
	Skipped  Range `json:"skipped"`
}

// Exactly is a distance whose counts are known.
func Exactly(replayed, skipped int64) Distance {
	return Distance{Range{replayed, replayed}, Range{skipped, skipped}}
}

// Plus adds two distances.
func (d Distance) Plus(other Distance) Distance {
	return Distance{d.Replayed.Plus(other.Replayed), d.Skipped.Plus(other.Skipped)}
}

// Minus takes out a distance that was added.
func (d Distance) Minus(part Distance) Distance {
	negated := func(r Range) Range { return Range{-r.Least, -r.Most} }
	return d.Plus(Distance{negated(part.Replayed), negated(part.Skipped)})
}

// DistanceTo bounds a reset to an offset in the log. A describe tells how many offsets from
// the start offset up are finished, and not which. It reports false unless the reading
// is measured.
func (r Reading) DistanceTo(offset int64) (Distance, bool) {
	p, lag := r.Position(), r.Offset.Lag
	if !r.IsMeasured() {
		return Distance{}, false
	}
	if s := r.Exact.State; s != nil {
		// What is finished is in the log, though it may have come after the log was read.
		replayed := s.Finished(offset, r.After.End) + s.Finished(max(offset, r.After.End, s.Start), math.MaxInt64)
		skipped := s.Unfinished(r.After.Start, offset)
		return Distance{Range{replayed, replayed}, Range{skipped, skipped}}, true
	}
	finished := p.High - p.Start
	// What retention has removed is lost already, and not skipped.
	passed := max(0, offset-max(p.Start, r.After.Start))
	kept := max(0, r.After.End-offset)
	return Distance{
		Replayed: Range{min(max(0, p.Low-offset), kept), min(finished+max(0, p.Start-offset), kept)},
		Skipped:  Range{max(0, passed-finished), min(passed, max(0, lag, offset-p.Low))},
	}, true
}
