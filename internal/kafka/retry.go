package kafka

import (
	"context"
	"iter"
	"math"
	"time"
)

const (
	// failoverWindow outlasts a coordinator failover, which can take 30 s.
	failoverWindow = 45 * time.Second
	// Forever is a window that leaves the context in charge.
	Forever = time.Duration(math.MaxInt64)
)

// Retry paces the tries of one piece of work. It is a value, so that work which
// forks gives each branch its own copy.
type Retry struct {
	window, pause, longestPause time.Duration
	firstFailure                time.Time
}

// Backoff tries again after ever longer pauses, until window has passed since the
// first failure.
func Backoff(window time.Duration) Retry {
	return Retry{window: window, pause: 50 * time.Millisecond, longestPause: time.Second}
}

// Poll tries again at an interval, until the context ends.
func Poll(interval time.Duration) Retry {
	return Retry{window: Forever, pause: interval, longestPause: interval}
}

// Try is one turn of a loop over [Retry.Tries].
type Try struct {
	IsRetry bool
	// FailingFor is the time since the first try ended.
	FailingFor time.Duration
}

// Tries yields at once, and again after each pause, until the loop is left, the
// window has passed or ctx ends.
func (r Retry) Tries(ctx context.Context) iter.Seq[Try] {
	return func(yield func(Try) bool) {
		r := r
		for try := (Try{}); yield(try) && r.wait(ctx); {
			try = Try{IsRetry: true, FailingFor: time.Since(r.firstFailure)}
		}
	}
}

// wait pauses before a retry, and reports whether to make it.
func (r *Retry) wait(ctx context.Context) bool {
	if r.firstFailure.IsZero() {
		r.firstFailure = time.Now()
	}
	if time.Since(r.firstFailure) >= r.window {
		return false
	}
	select {
	case <-time.After(r.pause):
		r.pause = min(2*r.pause, r.longestPause)
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// throughFailover is the tries of a request that a failover can spoil. Each retry
// turns to another broker first, as the last one's view may be stale.
func (c *Client) throughFailover(ctx context.Context) iter.Seq[Try] {
	return func(yield func(Try) bool) {
		for try := range Backoff(failoverWindow).Tries(ctx) {
			if try.IsRetry {
				c.askAnother()
			}
			if !yield(try) {
				return
			}
		}
	}
}

// Remaining returns the time that ctx has left, for a call that takes a budget.
func Remaining(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return noDeadline
	}
	return max(time.Until(deadline), 0)
}

const noDeadline = 365 * 24 * time.Hour
