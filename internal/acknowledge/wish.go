package acknowledge

import (
	"cmp"
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// Wish is what to finish in one partition. Every other offset stays unfinished.
type Wish struct {
	// Start is the offset that the alter has written.
	Start int64
	// Accept is what was finished before. That includes what was rejected then, which must
	// not reach the dead-letter topic again.
	Accept Spans
	// Reject is what to skip.
	Reject Spans
}

// FinishedIn returns the offsets that a state has finished above its start offset.
func FinishedIn(state sharestate.State) Spans {
	return rangesWhere(state, func(r sharestate.Range) bool { return state.Finished(r.First, r.First+1) > 0 })
}

// Finished returns the offsets that a reading shows to be finished, or gone from the log.
func Finished(r position.Reading) Spans {
	below := Between(0, r.ResumePoint())
	if r.Exact.State == nil {
		return below
	}
	return Union(below, FinishedIn(*r.Exact.State))
}

// FinishedAbove returns those that a reset to the resume point would repeat, as far as they are known.
func FinishedAbove(r position.Reading) Spans { return Finished(r).Without(Between(0, r.ResumePoint())) }

// WishToRestore is what puts a partition back as it was read, after an alter to its resume point.
func WishToRestore(r position.Reading) Wish {
	return Wish{Start: r.ResumePoint(), Accept: FinishedAbove(r)}
}

func rangesWhere(state sharestate.State, keep func(sharestate.Range) bool) Spans {
	var spans []Span
	for _, r := range state.Ranges {
		if keep(r) {
			spans = append(spans, Span{r.First, r.Last})
		}
	}
	return Union(spans)
}

// IsEmpty reports whether the alter has done all.
func (w Wish) IsEmpty() bool { return len(w.Accept)+len(w.Reject) == 0 }

func (w Wish) offsets() Spans { return Union(w.Accept, w.Reject) }

func (w Wish) within(offsets Spans) Wish {
	return Wish{Start: w.Start, Accept: w.Accept.Within(offsets), Reject: w.Reject.Within(offsets)}
}

func (w Wish) without(offsets Spans) Wish {
	return Wish{Start: w.Start, Accept: w.Accept.Without(offsets), Reject: w.Reject.Without(offsets)}
}

func (w Wish) validate() error {
	if w.Start < 0 {
		return fmt.Errorf("start offset %d is negative", w.Start)
	}
	for _, set := range []Spans{w.Accept, w.Reject} {
		if !slices.Equal(set, Union(set)) {
			return fmt.Errorf("the spans %v must be in order, and neither overlap nor touch", set)
		}
		if len(set) > 0 && set[0].First < w.Start {
			return fmt.Errorf("offset %d is below the start offset, %d", set[0].First, w.Start)
		}
	}
	if both := w.Accept.Within(w.Reject); len(both) > 0 {
		return fmt.Errorf("offsets %v are to be both accepted and rejected", both)
	}
	return nil
}

// acknowledgements has one for each offset that is held: what is wished for, or else a release.
func (w Wish) acknowledgements(held Spans) []kafka.Acknowledgement {
	all := slices.Concat(
		acknowledgeAs(kafka.Accept, held.Within(w.Accept)),
		acknowledgeAs(kafka.Reject, held.Within(w.Reject)),
		acknowledgeAs(kafka.Release, held.Without(w.offsets())),
	)
	slices.SortFunc(all, func(a, b kafka.Acknowledgement) int { return cmp.Compare(a.First, b.First) })
	return all
}

func acknowledgeAs(kind kafka.AcknowledgeType, offsets Spans) []kafka.Acknowledgement {
	all := make([]kafka.Acknowledgement, len(offsets))
	for i, span := range offsets {
		all[i] = kafka.Acknowledgement{First: span.First, Last: span.Last, Type: kind}
	}
	return all
}

// Result is what became of a wish.
type Result struct {
	// Done will not be delivered: it is finished, or has no record.
	Done Wish
	// Left is the rest. Its Accept will repeat, and its Reject was not skipped.
	Left Wish
	// IsUncertain is true if some of Left may be done after all.
	IsUncertain bool
	// AtRisk is offsets outside the wish that may have been handed out twice since the alter, and
	// that Kafka may then have archived. Another alter to the start offset brings them back.
	AtRisk Spans
	// Err is nil exactly when nothing is left or at risk.
	Err *kafka.Error
}
