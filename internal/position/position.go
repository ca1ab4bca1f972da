// Package position tells where a group stands: its progress, where it would resume,
// and what is wrong with that. It only reads.
package position

import (
	"cmp"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

const none = kafka.None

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
var Nowhere = At(none)

// At is the position of a group that has just been reset to an offset.
func At(offset int64) Position { return Position{offset, offset, offset} }

// HasOffset is false for [Nowhere].
func (p Position) HasOffset() bool { return p.Start != none }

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

// Reading is a group's offset in a partition, between two looks at the log.
type Reading struct {
	Offset        shareoffsets.Offset
	Before, After kafka.Log
	ReportsLag    bool
	// Exact is zero unless exact positions are read, and the group has an offset. Its
	// state is later than the rest.
	Exact sharestate.Result
}

// Err is the first error of the three looks.
func (r Reading) Err() *kafka.Error { return cmp.Or(r.Before.Err, r.Offset.Err, r.After.Err) }

// Position bounds the group's progress.
func (r Reading) Position() Position {
	if s := r.Exact.State; s != nil {
		return Position{s.Start, s.Progress(), s.Progress()}
	}
	start, lag := r.Offset.Start, r.Offset.Lag
	if start == none || lag == none {
		return At(start)
	}
	return Position{start, max(start, r.Before.End-lag), max(start, r.After.End-lag)}
}

// narrowedTo tightens the two log ends to those that agree with an earlier position,
// from which the group has not moved.
func (r Reading) narrowedTo(earlier Position) Reading {
	if r.Err() == nil && !r.Position().IsExact() && !r.Position().Differs(earlier) {
		r.Before.End, r.After.End = max(r.Before.End, earlier.Low+r.Offset.Lag), min(r.After.End, earlier.High+r.Offset.Lag)
	}
	return r
}

// ResumePoint is an offset to restart at that may repeat records and never loses
// one. Progress is no such offset: unfinished records can lie below it.
func (r Reading) ResumePoint() int64 {
	switch {
	case r.Offset.Start == none:
		return none
	case r.Exact.State != nil:
		return r.Exact.State.NextUnfinished(r.After.Start)
	case r.Offset.Lag == 0:
		return max(r.Offset.Start, r.Before.End)
	}
	return max(r.Offset.Start, r.After.Start)
}

// Frontier is the offset from which nothing is finished. Without an exact state it is the
// progress, above which finished records can hide.
func (r Reading) Frontier() int64 {
	if r.Exact.State != nil {
		return r.Exact.State.Frontier()
	}
	return r.Position().High
}

// ShiftBase is where shift_by counts from.
func (r Reading) ShiftBase() int64 {
	if r.Exact.State != nil {
		return r.ResumePoint()
	}
	return r.Position().Low
}

// IsMeasured is false if Kafka does not tell how far the group has got.
func (r Reading) IsMeasured() bool {
	return r.Err() == nil && r.Offset.Start != none && (r.Offset.Lag != none || r.Exact.State != nil)
}

// Oldest returns an offset of the log at or below which one is certainly unfinished. It
// reports false if there is none.
func (r Reading) Oldest() (int64, bool) {
	oldest := max(r.Position().High, r.After.Start)
	if r.Exact.State != nil {
		oldest = r.ResumePoint()
	}
	return oldest, r.IsMeasured() && oldest < r.After.End
}
