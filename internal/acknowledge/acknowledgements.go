package acknowledge

import (
	"cmp"
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// Acknowledgements are what to finish in one partition. Every other offset stays unfinished.
type Acknowledgements struct {
	// Start is the offset that the alter has written.
	Start int64
	// Accept is what was finished before. That includes what was rejected then, which must
	// not reach the dead-letter topic again.
	Accept place.Spans
	// Reject is what to skip.
	Reject place.Spans
}

// FinishedIn returns the offsets that a state has finished above its start offset.
func FinishedIn(state sharestate.State) place.Spans {
	return rangesWhere(state, func(r sharestate.Range) bool { return state.Finished(r.First, r.First+1) > 0 })
}

// Finished returns the offsets that a reading shows to be finished, or gone from the log.
func Finished(r position.Reading) place.Spans {
	below := place.Between(0, r.ResumePoint())
	if r.Exact.State == nil {
		return below
	}
	return place.Union(below, FinishedIn(*r.Exact.State))
}

// FinishedAbove returns those that a reset to the resume point would repeat, as far as they are known.
func FinishedAbove(r position.Reading) place.Spans {
	return Finished(r).Without(place.Between(0, r.ResumePoint()))
}

// Restoring is what puts a partition back as it was read, after an alter to its resume point.
func Restoring(r position.Reading) Acknowledgements {
	return Acknowledgements{Start: r.ResumePoint(), Accept: FinishedAbove(r)}
}

func rangesWhere(state sharestate.State, keep func(sharestate.Range) bool) place.Spans {
	var spans []place.Span
	for _, r := range state.Ranges {
		if keep(r) {
			spans = append(spans, place.Span{First: r.First, Last: r.Last})
		}
	}
	return place.Union(spans)
}

// IsEmpty reports whether the alter has done all.
func (a Acknowledgements) IsEmpty() bool { return len(a.Accept)+len(a.Reject) == 0 }

// Released returns the offsets that lose a delivery. A session has to acquire, and so to deliver,
// every offset up to the last wanted, and it releases the others.
func (a Acknowledgements) Released() place.Spans {
	offsets := a.offsets()
	return place.Between(a.Start, offsets.End()).Without(offsets)
}

func (a Acknowledgements) offsets() place.Spans { return place.Union(a.Accept, a.Reject) }

func (a Acknowledgements) within(offsets place.Spans) Acknowledgements {
	return Acknowledgements{Start: a.Start, Accept: a.Accept.Within(offsets), Reject: a.Reject.Within(offsets)}
}

func (a Acknowledgements) without(offsets place.Spans) Acknowledgements {
	return Acknowledgements{Start: a.Start, Accept: a.Accept.Without(offsets), Reject: a.Reject.Without(offsets)}
}

func (a Acknowledgements) validate() error {
	if a.Start < 0 {
		return fmt.Errorf("start offset %d is negative", a.Start)
	}
	for _, set := range []place.Spans{a.Accept, a.Reject} {
		if !slices.Equal(set, place.Union(set)) {
			return fmt.Errorf("the spans %v must be in order, and neither overlap nor touch", set)
		}
		if len(set) > 0 && set[0].First < a.Start {
			return fmt.Errorf("offset %d is below the start offset, %d", set[0].First, a.Start)
		}
	}
	if both := a.Accept.Within(a.Reject); len(both) > 0 {
		return fmt.Errorf("offsets %v are to be both accepted and rejected", both)
	}
	return nil
}

// batchesFor covers each offset that is held: with what is wanted, or else a release.
func (a Acknowledgements) batchesFor(held place.Spans) []kafka.Acknowledgement {
	all := slices.Concat(
		acknowledgeAs(kafka.Accept, held.Within(a.Accept)),
		acknowledgeAs(kafka.Reject, held.Within(a.Reject)),
		acknowledgeAs(kafka.Release, held.Without(a.offsets())),
	)
	slices.SortFunc(all, func(x, y kafka.Acknowledgement) int { return cmp.Compare(x.First, y.First) })
	return all
}

func acknowledgeAs(kind kafka.AcknowledgeType, offsets place.Spans) []kafka.Acknowledgement {
	all := make([]kafka.Acknowledgement, len(offsets))
	for i, span := range offsets {
		all[i] = kafka.Acknowledgement{First: span.First, Last: span.Last, Type: kind}
	}
	return all
}
