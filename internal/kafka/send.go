package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Mutation is a change to a group, made at its coordinator. K is the kind of entity.
type Mutation[K comparable] struct {
	Group    string
	Entities []K
	API      kmsg.Key
	Request  func(entities []K) kmsg.Request
	// Verdicts returns the top-level error, and each entity's own.
	Verdicts func(kmsg.Response) (*status.Error, Answers[K, Verdict])
	// Refusals and TopLevelRefusals are further codes that, for this API, prove that
	// nothing was written: in an entity's own row, and for the whole request.
	Refusals, TopLevelRefusals []status.Code
	// BeforeResend is optional.
	BeforeResend ResendFilter[K]
}

// ResendFilter sees the entities that are about to be sent again, with the results
// so far, and returns those to send. The others keep their results.
type ResendFilter[K comparable] func(ctx context.Context, results map[K]Result, entities []K) []K

// Verdict is a broker's word on one entity.
type Verdict struct{ Err *status.Error }

// Send gives each entity of a mutation a final [Result]. It sends one again only if
// the coordinator turned it away, or the request provably never left. Whatever may
// have been written without a confirmation is [status.Unknown].
func Send[K comparable](ctx context.Context, c *Client, m Mutation[K]) map[K]Result {
	results := make(map[K]Result, len(m.Entities))
	for _, entity := range m.Entities {
		results[entity] = Result{Outcome: status.NotAttempted}
	}
	pending := m.Entities
	for try := range c.throughFailover(ctx) {
		if try.IsRetry && m.BeforeResend != nil {
			pending = m.BeforeResend(ctx, results, pending)
		}
		if len(pending) == 0 || ctx.Err() != nil {
			break
		}
		if try.IsRetry {
			c.Progress(ctx, "Sending %d changes to group %q again after %v", len(pending), m.Group, results[pending[0]].Err)
		}
		sent := m.sendOnce(ctx, c, pending, try)
		var again []K
		for _, entity := range pending {
			latest, resend := sent(entity)
			results[entity] = results[entity].then(latest)
			if resend {
				again = append(again, entity)
			}
		}
		if pending = again; len(pending) == 0 {
			break
		}
	}

	for entity, result := range results {
		if result.Outcome == status.NotAttempted && result.Err == nil {
			results[entity] = Result{Outcome: status.NotAttempted, Err: NeverSent(ctx.Err())}
		}
	}
	return results
}

// sendToGroup is [Send] for a mutation whose one entity is the group itself. It is
// stricter: what may have been written is never sent again, nor what is no longer wanted.
func sendToGroup(ctx context.Context, c *Client, m Mutation[string], stillWanted func() bool) Result {
	m.Entities = []string{m.Group}
	m.BeforeResend = func(_ context.Context, results map[string]Result, group []string) []string {
		if results[m.Group].Outcome == status.Unknown || !stillWanted() {
			return nil
		}
		return group
	}
	return Send(ctx, c, m)[m.Group]
}

// tryResult gives an entity's result from one try, and whether it is
// safe and useful to send the entity again.
type tryResult[K comparable] func(K) (result Result, resend bool)

func forAll[K comparable](outcome status.Outcome, err *status.Error, resend bool) tryResult[K] {
	return func(K) (Result, bool) { return Result{Outcome: outcome, Err: err}, resend }
}

func (m Mutation[K]) sendOnce(ctx context.Context, c *Client, entities []K, try Try) tryResult[K] {
	found, failed, err := c.coordinatorsOf(ctx, []string{m.Group}, try.IsRetry)
	switch {
	case ctx.Err() != nil:
		return forAll[K](status.NotAttempted, nil, false)
	case err != nil:
		return forAll[K](status.NotAttempted, NeverSent(err), false)
	case failed[m.Group] != nil:
		return forAll[K](status.NotAttempted, failed[m.Group], coordinatorMoved(failed[m.Group].Code))
	}
	var address string
	for coordinator := range found {
		address = coordinator.address
	}

	l, err := c.takeLine(ctx, address)
	if err != nil {
		return forAll[K](status.NotAttempted, c.transportError(address, err), false)
	}
	defer c.leaveLine(l)
	request := &tracked{untimed: untimed{m.Request(entities)}}
	response, err := l.send(ctx, request)

	switch {
	case err == nil:
		return m.judge(response)
	case request.serialized.Load() && ctx.Err() != nil:
		return forAll[K](status.Unknown, cutShort(ctx.Err(), "after the request was sent and before the broker answered"), false)
	case request.serialized.Load():
		return forAll[K](status.Unknown, lostReply(address, err), false)
	case ctx.Err() != nil:
		return forAll[K](status.NotAttempted, nil, false)
	}
	// kgo's error for a missing API cannot be told from a transport error.
	if _, unreached := c.reach(ctx, node{address: address}, m.API); unreached.HasCode(status.UnsupportedVersion) {
		return forAll[K](status.Failed, unreached, false)
	}
	return forAll[K](status.NotAttempted, c.transportError(address, err), isTransient(err))
}

func lostReply(address string, err error) *status.Error {
	reason := err.Error()
	// kgo would blame SASL, if this was the connection's first request.
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		reason = "it closed the connection, as a broker does when it stops or crashes"
	}
	return &status.Error{Code: status.NetworkException, Message: fmt.Sprintf("The request was sent, but no answer came from the broker at %s: %s.", address, reason)}
}

func (m Mutation[K]) judge(response kmsg.Response) tryResult[K] {
	topLevel, verdicts := m.Verdicts(response)
	if topLevel != nil {
		result := Result{Outcome: outcomeOf(topLevel.Code, m.TopLevelRefusals), Err: topLevel}
		return func(K) (Result, bool) { return result, coordinatorMoved(topLevel.Code) }
	}
	return func(entity K) (Result, bool) {
		answer, err := verdicts.Lookup(entity)
		switch {
		case err != nil:
			return Result{Outcome: status.Unknown, Err: err, PartlyRefused: true}, false
		case answer.Err == nil:
			return Result{Outcome: status.Succeeded}, false
		}
		return Result{Outcome: outcomeOf(answer.Err.Code, m.Refusals), Err: answer.Err, PartlyRefused: true}, coordinatorMoved(answer.Err.Code)
	}
}

// tracked notes when kgo serializes a request, the last step before writing it.
// Errors cannot tell "never written" from "maybe written": both can be EOF.
type tracked struct {
	untimed
	serialized atomic.Bool
}

func (t *tracked) AppendTo(buffer []byte) []byte {
	t.serialized.Store(true)
	return t.untimed.AppendTo(buffer)
}
