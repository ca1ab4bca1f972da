package kafka

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Result is the outcome of one partition of an alter or one topic of a delete.
type Result struct {
	Outcome status.Outcome
	// Err is nil exactly when the outcome is [status.Succeeded].
	Err *status.Error
	// PartlyRefused is true if a request was applied in part and this entity was
	// among those refused, whether or not a retry then succeeded.
	PartlyRefused bool
}

// then folds a later try into r. Only a success clears a doubt, and a
// try that sent nothing leaves a broker's refusal standing.
func (r Result) then(latest Result) Result {
	latest.PartlyRefused = latest.PartlyRefused || r.PartlyRefused
	switch {
	case latest.Outcome == status.Succeeded:
		return latest
	case r.Outcome == status.Unknown:
		return r
	case latest.Outcome == status.NotAttempted && (r.Outcome == status.Failed || latest.Err == nil):
		return r
	}
	return latest
}

// refusals are the codes that Kafka gives only before it writes, whatever the request.
var refusals = []status.Code{
	status.TopicAuthorizationFailed, status.GroupAuthorizationFailed, status.ClusterAuthorizationFailed,
	status.NonEmptyGroup, status.GroupIDNotFound, status.InvalidGroupID, status.UnsupportedVersion,
}

// outcomeOf takes every code that is not known to come before the write, future ones
// too, as one that can follow it.
func outcomeOf(code status.Code, moreRefusals []status.Code) status.Outcome {
	if slices.Contains(refusals, code) || slices.Contains(moreRefusals, code) {
		return status.Failed
	}
	return status.Unknown
}

// CoordinatorCodes ask for a request to be sent again, to whoever is coordinator then.
var CoordinatorCodes = []status.Code{status.NotCoordinator, status.CoordinatorNotAvailable, status.CoordinatorLoadInProgress}

func coordinatorMoved(code status.Code) bool { return slices.Contains(CoordinatorCodes, code) }
