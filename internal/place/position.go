package place

// Position is where a group stands in a partition.
//
// Kafka's start offset is not that place: it trails what has been acknowledged,
// for ever if no more records come. Progress, the log's end minus the lag, is.
// Live producers blur it, so it is known only to lie between Low and High.
type Position struct {
	// Start is -1, and so are the others, when the group has no offset.
	Start     int64
	Low, High int64
}

// Nowhere is the position of a group without an offset.
var Nowhere = At(None)

// At is the position of a group that has just been reset to an offset.
func At(offset int64) Position { return Position{offset, offset, offset} }

// HasOffset is false for [Nowhere].
func (p Position) HasOffset() bool { return p.Start != None }

// IsExact is false if producers have blurred the progress.
func (p Position) IsExact() bool { return p.Low == p.High }

// HasFallenFrom reports whether something may have moved the group back, or removed its
// offset. With the same start offset, a fall that a blur can explain is taken for a blur.
func (p Position) HasFallenFrom(earlier Position) bool {
	if p.Start == earlier.Start {
		return p.High < earlier.Low
	}
	return p.Start < earlier.Start || p.Low < earlier.Low
}

// Differs is true only if no blur can explain the difference.
func (p Position) Differs(other Position) bool {
	return p.Start != other.Start || p.High < other.Low || other.High < p.Low
}

// IsAt reports whether a reset to offset could have left the group at p.
func (p Position) IsAt(offset int64) bool { return !p.Differs(At(offset)) }
