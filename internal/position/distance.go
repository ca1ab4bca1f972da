package position

import (
	"math"

	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// DistanceTo bounds a reset to an offset in the log. A describe tells how many offsets from
// the start offset up are finished, and not which. It reports false unless the reading
// is measured.
func (r Reading) DistanceTo(offset int64) (place.Distance, bool) {
	p, lag := r.Position(), r.Offset.Lag
	if !r.IsMeasured() {
		return place.Distance{}, false
	}
	if s := r.Exact.State; s != nil {
		// What is finished is in the log, though it may have come after the log was read.
		replayed := s.Finished(offset, r.After.End) + s.Finished(max(offset, r.After.End, s.Start), math.MaxInt64)
		skipped := s.Unfinished(r.After.Start, offset)
		return place.Exactly(replayed, skipped), true
	}
	finished := p.High - p.Start
	// What retention has removed is lost already, and not skipped.
	passed := max(0, offset-max(p.Start, r.After.Start))
	kept := max(0, r.After.End-offset)
	return place.Distance{
		Replayed: place.Range{Least: min(max(0, p.Low-offset), kept), Most: min(finished+max(0, p.Start-offset), kept)},
		Skipped:  place.Range{Least: max(0, passed-finished), Most: min(passed, max(0, lag, offset-p.Low))},
	}, true
}
