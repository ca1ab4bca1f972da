package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"slices"
	"syscall"
	"time"
)

const (
	// A cluster that has never answered is more likely misconfigured than
	// failing over, so first contact gives up long before the budget does.
	contactTimeout = 12 * time.Second
	contactRetries = 1500 * time.Millisecond
	// contactFailureTTL spares the other resources of a plan the same wait.
	contactFailureTTL = 5 * time.Second
	// hedgeDelay is how long one broker may be silent before the next is asked too.
	hedgeDelay = time.Second
)

// connect makes sure, once, that a seed answers and that the addresses which
// the cluster advertises can be reached.
func (c *Client) connect(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case c.contacting <- struct{}{}:
		defer func() { <-c.contacting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if last := c.contact; !last.at.IsZero() && (last.err == nil || time.Since(last.at) < contactFailureTTL) {
		return last.err
	}

	unreachable := c.awaitContact(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	c.contact = contactResult{at: time.Now()}
	if unreachable != nil {
		c.contact.err = unreachable
	}
	c.hasAnswered.Store(unreachable == nil)
	return c.contact.err
}

func (c *Client) awaitContact(ctx context.Context) (unreachable *UnreachableError) {
	if err := c.config.FetchCredentials(ctx); err != nil {
		return &UnreachableError{Reasons: []string{err.Error()}}
	}
	ctx, cancel := context.WithTimeout(ctx, contactTimeout)
	defer cancel()
	started := time.Now()
	for try := range Backoff(contactTimeout).Tries(ctx) {
		unreachable = c.firstContact(ctx)
		// A second slow try would be cut short, and lose the first one's reason.
		outOfTries := try.FailingFor >= contactRetries || time.Since(started) > contactTimeout/2
		if unreachable == nil || !unreachable.transient || (outOfTries && !unreachable.notReady) {
			break
		}
	}
	return unreachable
}

func (c *Client) firstContact(ctx context.Context) *UnreachableError {
	metadata, seed, err := firstAnswer(ctx, c, c.config.Seeds, c.greet)
	if err != nil {
		return err
	}
	if c.learnBrokers(metadata); slices.Contains(addressesOf(metadata), seed) {
		c.prefer(seed)
		return nil
	}
	_, address, err := firstAnswer(ctx, c, addressesOf(metadata), func(ctx context.Context, b *broker) (apiVersions, error) {
		return b.probe(ctx)
	})
	c.prefer(address)
	return err
}

// askAny gets an answer that any broker can give, retrying through a failover.
func askAny[T any](ctx context.Context, c *Client, ask func(context.Context, *broker) (T, error)) (T, error) {
	var nothing T
	if answer, isAnswered, err := connectAndAsk(ctx, c, ask); isAnswered || err != nil {
		return answer, err
	}
	var last error
	for range Backoff(failoverWindow).Tries(ctx) {
		answer, address, unreachable := firstAnswer(ctx, c, c.knownAddresses(), ask)
		if unreachable == nil {
			c.prefer(address)
			return answer, nil
		}
		if last = unreachable; !unreachable.transient {
			break
		}
	}
	return nothing, cmp.Or(ctx.Err(), last)
}

// firstAnswer asks addresses in turn, without waiting for a silent one to fail,
// and returns the first answer and who gave it.
func firstAnswer[T any](ctx context.Context, c *Client, addresses []string, ask func(context.Context, *broker) (T, error)) (T, string, *UnreachableError) {
	type attempt struct {
		address string
		answer  T
		err     error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts := make(chan attempt, len(addresses))
	try := func(address string) {
		result := attempt{address: address}
		var b *broker
		if b, result.err = c.broker(address); result.err == nil {
			result.answer, result.err = ask(ctx, b)
		}
		if result.err != nil && ctx.Err() != nil {
			result.err = errSilent
		}
		attempts <- result
	}

	unreachable := &UnreachableError{}
	for started := 0; len(unreachable.Reasons) < len(addresses); {
		var hedge <-chan time.Time
		if started < len(addresses) {
			go try(addresses[started])
			started++
			hedge = time.After(hedgeDelay)
		}
		select {
		case <-hedge:
		case result := <-attempts:
			if result.err == nil {
				return result.answer, result.address, nil
			}
			unreachable.Reasons = append(unreachable.Reasons, c.explain(result.address, result.err))
			unreachable.transient = unreachable.transient || isTransient(result.err)
			unreachable.notReady = unreachable.notReady || errors.Is(result.err, errNotReady) || isThrottled(result.err)
		}
	}
	var nothing T
	return nothing, "", unreachable
}

// isTransient is false for a refused password or certificate: trying again
// cannot help, and may lock an account.
func isTransient(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && transportCode(err).IsRetriable()
}

// isHangUp is true if the peer closed the connection. A listener does so to a client that speaks
// another protocol, and a proxy while the broker behind it is down.
func isHangUp(err error) bool {
	isCause := func(cause error) bool { return errors.Is(err, cause) }
	return slices.ContainsFunc([]error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE}, isCause)
}
