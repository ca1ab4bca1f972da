// Package position tells where a group stands: its progress, where it would resume,
// and what is wrong with that. It only reads.
package position

import (
	"cmp"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const none = place.None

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
func (r Reading) Err() *status.Error { return cmp.Or(r.Before.Err, r.Offset.Err, r.After.Err) }

// Position bounds the group's progress.
func (r Reading) Position() place.Position {
	if s := r.Exact.State; s != nil {
		return place.Position{Start: s.Start, Low: s.Progress(), High: s.Progress()}
	}
	start, lag := r.Offset.Start, r.Offset.Lag
	if start == none || lag == none {
		return place.At(start)
	}
	return place.Position{Start: start, Low: max(start, r.Before.End-lag), High: max(start, r.After.End-lag)}
}

// NeedsState reports whether an exact state could add to what the reading says of finished offsets. It
// could not if the start offset is in the log, and the lag counts every offset from there to the log's end.
func (r Reading) NeedsState() bool {
	start, lag := r.Offset.Start, r.Offset.Lag
	if r.Exact.State != nil || r.Err() != nil || start == none {
		return false
	}
	isInLog := lag >= 0 && start >= r.After.Start
	hasFinishedNoneAbove := start+lag == r.Before.End && start+lag == r.After.End
	return !isInLog || !hasFinishedNoneAbove
}

// narrowedTo tightens the two log ends to those that agree with an earlier position,
// from which the group has not moved.
func (r Reading) narrowedTo(earlier place.Position) Reading {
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
