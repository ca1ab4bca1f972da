package acknowledge

import (
	"cmp"
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// attempt is what is known of one partition's session so far. It does no I/O.
type attempt struct {
	partition names.Key
	wanted    Acknowledgements
	log       kafka.Log

	// The offsets from next up to, and without, end are still to be acquired.
	next, end int64
	held      place.Spans
	// redelivered is what is held, and was not on its first delivery.
	redelivered place.Spans
	// mayBeRefetched is true if a fetch whose result is not known can have come after the locks
	// of what is held had expired, and so have acquired that again.
	mayBeRefetched bool
	// outcome is that of the acknowledgement of what is held.
	outcome  status.Outcome
	err      *status.Error
	mayRetry bool

	// wasAlone is true if the group had no member up to the end of the session.
	wasAlone bool
	// after is nil if the partition could not be read back.
	after *position.Reading
}

// admit reports whether there is something to acquire, and it is safe to.
func (a *attempt) admit(before position.Reading) bool {
	if a.err = cmp.Or(before.Err(), notAsAltered(before, a.wanted.Start)); a.err != nil {
		return false
	}
	a.log = before.After
	a.next = max(a.wanted.Start, a.log.Start)
	a.end = a.wanted.offsets().Within(place.Between(a.next, a.log.End)).End()
	return a.missing() > 0
}

// notAsAltered returns an error unless no delivery shows since an alter to start.
func notAsAltered(reading position.Reading, start int64) *status.Error {
	state := reading.Exact.State
	hasDeliveries := state != nil && len(state.Ranges) > 0
	if reading.Position().IsAt(start) && !hasDeliveries {
		return nil
	}
	if !reading.Position().HasOffset() {
		return &status.Error{Code: status.CoordinatorNotAvailable, Message: fmt.Sprintf(
			"Kafka shows no offset after the reset to %d. Its share coordinator may be down.", start)}
	}
	return &status.Error{Code: status.InvalidRecordState, Message: fmt.Sprintf(
		"The partition is not as a reset to %d leaves it: it has been moved, or records have been delivered since.", start)}
}

func (a *attempt) missing() int64 { return a.end - a.next }

// take notes a fetch.
func (a *attempt) take(fetched kafka.Acquisition) {
	a.err, a.mayRetry = fetched.Err, fetched.MayRetry && len(a.held) == 0
	if a.err.HasCode(status.UnknownServerError) && len(a.held) == 0 {
		a.err.Message += " Under share.isolation.level = read_committed, Kafka fails so, for consumers too, " +
			"if the start offset is inside an aborted batch. Reset to an offset after that batch."
	}
	var acquired, redelivered []place.Span
	for _, r := range fetched.Ranges {
		acquired = append(acquired, place.Span{First: r.First, Last: r.Last})
		if r.DeliveryCount > 1 {
			redelivered = append(redelivered, place.Span{First: r.First, Last: r.Last})
		}
	}
	// The leader has lost our locks, or serves a state from before the alter.
	behind := place.Union(place.Between(0, a.wanted.Start), a.held)
	unexpected := place.Union(redelivered, place.Union(acquired).Within(behind))
	if len(unexpected) > 0 {
		a.err = &status.Error{Code: status.InvalidRecordState, Message: fmt.Sprintf(
			"Kafka handed out offsets %v, which it had delivered before or which lie below the reset. Stop every consumer of the group, hung ones too.", unexpected)}
	}
	a.held, a.redelivered = place.Union(a.held, acquired), place.Union(a.redelivered, redelivered)
	a.next = max(a.next, a.held.End())
}

// sent is the wanted offsets that were in the request.
func (a *attempt) sent() place.Spans { return a.wanted.offsets().Within(a.held) }

// passedOver is the offsets that Kafka left out between those that it handed out. They are
// compacted or aborted, unless a consumer has taken them.
func (a *attempt) passedOver() place.Spans {
	return place.Between(a.wanted.Start, a.held.End()).Without(a.held)
}
