package kafka

import "slices"

// Outcome says what became of one entity of a mutation.
type Outcome string

const (
	// Succeeded is the broker's confirmation.
	Succeeded Outcome = "succeeded"
	// Failed is certainly not written.
	Failed Outcome = "failed"
	// Unknown may have been written, or may be written yet.
	Unknown Outcome = "unknown"
	// NotAttempted was never sent.
	NotAttempted Outcome = "not_attempted"
)

// Result is the outcome of one partition of an alter or one topic of a delete.
type Result struct {
	Outcome Outcome
	// Err is nil exactly when the outcome is [Succeeded].
	Err *Error
	// PartlyRefused is true if a request was applied in part and this entity was
	// among those refused, whether or not a retry then succeeded.
	PartlyRefused bool
}

// then folds a later try into r. Only a success clears a doubt, and a
// try that sent nothing leaves a broker's refusal standing.
func (r Result) then(latest Result) Result {
	latest.PartlyRefused = latest.PartlyRefused || r.PartlyRefused
	switch {
	case latest.Outcome == Succeeded:
		return latest
	case r.Outcome == Unknown:
		return r
	case latest.Outcome == NotAttempted && (r.Outcome == Failed || latest.Err == nil):
		return r
	}
	return latest
}

// refusals are the codes that Kafka gives only before it writes, whatever the request.
var refusals = []Code{
	TopicAuthorizationFailed, GroupAuthorizationFailed, ClusterAuthorizationFailed,
	NonEmptyGroup, GroupIDNotFound, InvalidGroupID, UnsupportedVersion,
}

// outcomeOf takes every code that is not known to come before the write, future ones
// too, as one that can follow it.
func outcomeOf(code Code, moreRefusals []Code) Outcome {
	if slices.Contains(refusals, code) || slices.Contains(moreRefusals, code) {
		return Failed
	}
	return Unknown
}

// CoordinatorCodes ask for a request to be sent again, to whoever is coordinator then.
var CoordinatorCodes = []Code{NotCoordinator, CoordinatorNotAvailable, CoordinatorLoadInProgress}

func coordinatorMoved(code Code) bool { return slices.Contains(CoordinatorCodes, code) }
