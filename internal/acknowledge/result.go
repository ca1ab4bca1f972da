package acknowledge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Result is what became of a partition's acknowledgements.
type Result struct {
	// Done will not be delivered: it is finished, or has no record.
	Done Acknowledgements
	// Left is the rest. Its Accept will repeat, and its Reject was not skipped.
	Left Acknowledgements
	// IsUncertain is true if some of Left may be done after all.
	IsUncertain bool
	// AtRisk is offsets that were to stay unfinished, that may have been handed out twice since the alter, and
	// that Kafka may then have archived. Another alter to the start offset brings them back.
	AtRisk place.Spans
	// Err is nil exactly when nothing is left or at risk.
	Err *status.Error
}

const (
	// A rejected record counts as finished only once Kafka has written its dead letter.
	deadLetterWait = 5 * time.Second
	// readBackTimeout is less than a describe takes to fail when a share coordinator is down.
	readBackTimeout = 20 * time.Second
)

// readBack reads the partitions from which something was acquired.
func (r *runner) readBack(attempts []*attempt) {
	pending := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return len(a.held) == 0 })
	if len(pending) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(r.requests, readBackTimeout)
	defer cancel()
	acquired := slices.Clone(pending)
	for range kafka.Backoff(deadLetterWait).Tries(ctx) {
		readings, err := r.read(ctx, pending)
		if err != nil {
			break
		}
		for _, a := range pending {
			if reading := readings[a.partition]; reading.IsMeasured() {
				a.after = &reading
			}
		}
		if pending = slices.DeleteFunc(pending, func(a *attempt) bool { return !a.isContradicted() }); len(pending) == 0 {
			break
		}
	}
	// Last, so that it covers the readings too.
	wasAlone := r.members.emptySince(r.requests, time.Now()) == nil
	for _, a := range acquired {
		a.wasAlone = wasAlone
	}
}

// isContradicted reports whether the read-back lacks what Kafka has confirmed.
func (a *attempt) isContradicted() bool {
	switch {
	case a.outcome != status.Succeeded || a.after == nil:
		return false
	case a.after.Exact.State != nil:
		return len(a.sent().Without(finished(*a.after.Exact.State))) > 0
	}
	return a.after.Position().High < a.wanted.Start+a.sent().Count()
}

func finished(state sharestate.State) place.Spans {
	return place.Union(place.Between(0, state.Start), FinishedIn(state))
}

// stored returns the offsets that Kafka is known to have finished.
func (a *attempt) stored() place.Spans {
	switch {
	case a.after != nil && a.after.Exact.State != nil:
		return finished(*a.after.Exact.State)
	case a.outcome == status.Succeeded && !a.isContradicted():
		return a.sent()
	case a.outcome == status.Unknown && a.lagConfirms():
		return a.sent()
	}
	return nil
}

// lagConfirms reports whether the lag has fallen by what was sent, and nothing else can have lowered it.
func (a *attempt) lagConfirms() bool {
	isOnlyCause := a.wasAlone && len(a.passedOver()) == 0 && len(a.redelivered) == 0
	return isOnlyCause && a.after != nil && a.after.Position().Low >= a.wanted.Start+a.sent().Count()
}

// recordless returns the offsets that are known to have no record to deliver.
func (a *attempt) recordless() place.Spans {
	deleted := place.Between(0, a.log.Start)
	// A leader that serves a state from before the alter passes over anything, and cannot write.
	if a.wasAlone && a.outcome == status.Succeeded && len(a.redelivered) == 0 {
		return place.Union(deleted, a.passedOver())
	}
	return deleted
}

func (a *attempt) atRisk() place.Spans {
	if a.mayBeRefetched {
		return a.held.Without(a.wanted.offsets()) // No read-back can rule out a fetch that is yet to land.
	}
	released := a.redelivered.Without(a.wanted.offsets())
	if a.after == nil || a.after.Exact.State == nil || a.outcome != status.Succeeded {
		return released
	}
	available := rangesWhere(*a.after.Exact.State, func(r sharestate.Range) bool { return r.Delivery == availableState })
	return released.Without(available)
}

const availableState sharestate.Delivery = 0

func (a *attempt) result() Result {
	done := place.Union(a.stored(), a.recordless())
	result := Result{Done: a.wanted.within(done), Left: a.wanted.without(done), AtRisk: a.atRisk()}
	if result.Left.IsEmpty() && len(result.AtRisk) == 0 {
		return result
	}
	left := result.Left.offsets()
	mayBeStored := a.outcome == status.Unknown || a.outcome == status.Succeeded
	result.IsUncertain = mayBeStored && len(left.Within(a.held)) > 0
	result.Err = cmp.Or(a.err, a.whyLeft(left))
	return result
}

// whyLeft explains what is left after a session without an error.
func (a *attempt) whyLeft(left place.Spans) *status.Error {
	if unconfirmed := left.Within(a.held); len(unconfirmed) > 0 {
		return &status.Error{Code: status.UnknownServerError, Message: fmt.Sprintf(
			"Kafka confirmed the acknowledgement of offsets %v, but does not show them as finished.", unconfirmed)}
	}
	if passedOver := left.Within(a.passedOver()); len(passedOver) > 0 {
		return &status.Error{Code: status.NonEmptyGroup, Message: fmt.Sprintf(
			"Kafka did not hand out offsets %v, and a consumer may have taken them. Stop the consumers.", passedOver)}
	}
	return &status.Error{Code: status.OffsetOutOfRange, Message: fmt.Sprintf("Offsets %v are past the end of the log, which is at %d.", left, a.log.End)}
}
