package shareoffsets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Outcome says what became of one entity of a mutation.
type Outcome string

const (
	// Succeeded is the broker's confirmation.
	Succeeded Outcome = "succeeded"
	// Failed is the broker's refusal: nothing was written.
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
	// Stumbled is true if a request was applied in part and this entity was among
	// those refused, whether or not a retry then succeeded.
	Stumbled bool
}

// mutation is what alter and delete differ in. K is the kind of entity.
type mutation[K comparable] struct {
	group    string
	entities []K
	timeout  time.Duration
	api      kmsg.Key
	request  func(entities []K) kmsg.Request
	// verdicts returns the top-level error, and each entity's own.
	verdicts func(kmsg.Response) (*Error, answers[K, verdict])
}

// verdict is a broker's word on one entity.
type verdict struct{ err *Error }

// mutate sends each entity until it has a final outcome.
func mutate[K comparable](ctx context.Context, c *Client, m mutation[K]) (map[K]Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, m.timeout)
	defer cancel()

	results := make(map[K]Result, len(m.entities))
	for _, entity := range m.entities {
		results[entity] = Result{Outcome: NotAttempted}
	}
	var retry backoff
	for pending := m.entities; len(pending) > 0 && ctx.Err() == nil; {
		attempt := m.attempt(ctx, c, pending)
		var again []K
		for _, entity := range pending {
			latest, resend := attempt(entity)
			results[entity] = results[entity].then(latest)
			if resend {
				again = append(again, entity)
			}
		}
		if len(again) == 0 || !retry.wait(ctx, retryWindow) {
			break
		}
		c.progress(ctx, "Sending %d entries of group %q again after %v", len(again), m.group, results[again[0]].Err)
		c.askAnother()
		pending = again
	}

	for entity, result := range results {
		if result.Outcome == NotAttempted && result.Err == nil {
			results[entity] = Result{Outcome: NotAttempted, Err: NeverSent(ctx.Err())}
		}
	}
	return results, nil
}

// then folds a later attempt into r. Only a success clears a doubt, and an
// attempt that sent nothing leaves a broker's refusal standing.
func (r Result) then(latest Result) Result {
	latest.Stumbled = latest.Stumbled || r.Stumbled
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

// attemptResult gives an entity's result from one attempt, and whether it is
// safe and useful to send the entity again.
type attemptResult[K comparable] func(K) (result Result, resend bool)

func forAll[K comparable](outcome Outcome, err *Error, resend bool) attemptResult[K] {
	return func(K) (Result, bool) { return Result{Outcome: outcome, Err: err}, resend }
}

func (m mutation[K]) attempt(ctx context.Context, c *Client, entities []K) attemptResult[K] {
	found, failed, err := c.findCoordinators(ctx, []string{m.group})
	switch {
	case ctx.Err() != nil:
		return forAll[K](NotAttempted, nil, false)
	case err != nil:
		return forAll[K](NotAttempted, NeverSent(err), false)
	case failed[m.group] != nil:
		return forAll[K](Failed, failed[m.group], coordinatorMoved(failed[m.group].Code))
	}
	var address string
	for coordinator := range found {
		address = coordinator.address
	}

	// A connection of its own: an idle one that the peer has closed would make
	// the outcome unknown, and cancelling would kill the reads that share it.
	b, err := newBroker(address, c.config.Options)
	if err != nil {
		return forAll[K](NotAttempted, c.transportError(address, err), false)
	}
	defer b.client.Close()
	request := &tracked{patient: patient{m.request(entities)}}
	response, err := b.send(ctx, request)

	switch {
	case err == nil:
		return m.judge(response)
	case request.serialized.Load() && ctx.Err() != nil:
		return forAll[K](Unknown, cutShort(ctx.Err(), "after the request was sent and before the broker answered"), false)
	case request.serialized.Load():
		return forAll[K](Unknown, lostReply(address, err), false)
	case ctx.Err() != nil:
		return forAll[K](NotAttempted, nil, false)
	}
	// kgo's error for a missing API cannot be told from a transport error.
	if _, unreached := c.reach(ctx, node{address: address}, m.api); unreached.HasCode(UnsupportedVersion) {
		return forAll[K](Failed, unreached, false)
	}
	return forAll[K](NotAttempted, c.transportError(address, err), isTransient(err))
}

func lostReply(address string, err error) *Error {
	reason := err.Error()
	// kgo blames SASL when a connection's first request gets no reply, and a
	// mutation is always the first on its connection.
	if _, closed := errors.AsType[*kgo.ErrFirstReadEOF](err); closed {
		reason = "it closed the connection, as a broker does when it stops or crashes"
	}
	return &Error{Code: NetworkException, Message: fmt.Sprintf("The request was sent, but no answer came from the broker at %s: %s.", address, reason)}
}

func (m mutation[K]) judge(response kmsg.Response) attemptResult[K] {
	topLevel, verdicts := m.verdicts(response)
	if topLevel != nil {
		if canFollowWrite(topLevel.Code) {
			return forAll[K](Unknown, topLevel, false)
		}
		return forAll[K](Failed, topLevel, coordinatorMoved(topLevel.Code))
	}
	return func(entity K) (Result, bool) {
		answer, err := verdicts.lookup(entity)
		switch {
		case err != nil:
			return Result{Outcome: Unknown, Err: err, Stumbled: true}, false
		case answer.err == nil:
			return Result{Outcome: Succeeded}, false
		}
		result := Result{Outcome: Failed, Err: answer.err, Stumbled: true}
		// On one entity, this code comes from a share coordinator that may yet write.
		if canFollowWrite(answer.err.Code) || answer.err.Code == CoordinatorNotAvailable {
			result.Outcome = Unknown
		}
		return result, coordinatorMoved(answer.err.Code)
	}
}

func coordinatorMoved(code Code) bool {
	return slices.Contains([]Code{NotCoordinator, CoordinatorNotAvailable, CoordinatorLoadInProgress}, code)
}

func canFollowWrite(code Code) bool { return code == RequestTimedOut || code == NetworkException }

// tracked notes when kgo serializes a request, the last step before writing it.
// Errors cannot tell "never written" from "maybe written": both can be EOF.
type tracked struct {
	patient
	serialized atomic.Bool
}

func (t *tracked) AppendTo(buffer []byte) []byte {
	t.serialized.Store(true)
	return t.patient.AppendTo(buffer)
}
