package shareoffsets

import (
	"context"
	"errors"
	"time"
)

const (
	// retryWindow outlasts a coordinator failover, which can take 30 s.
	retryWindow  = 45 * time.Second
	firstPause   = 50 * time.Millisecond
	longestPause = time.Second
)

// backoff paces the retries of one piece of work. It is a value, so that work
// which forks gives each branch its own copy. The zero value is ready.
type backoff struct {
	firstFailure time.Time
	pause        time.Duration
}

// wait pauses before a retry. It reports false once window has passed since the
// first failure, or when ctx ends.
func (b *backoff) wait(ctx context.Context, window time.Duration) bool {
	if b.firstFailure.IsZero() {
		b.firstFailure = time.Now()
	}
	if b.failingFor() >= window {
		return false
	}
	b.pause = min(max(2*b.pause, firstPause), longestPause)
	select {
	case <-time.After(b.pause):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

func (b *backoff) failingFor() time.Duration {
	if b.firstFailure.IsZero() {
		return 0
	}
	return time.Since(b.firstFailure)
}

// Remaining returns the time that ctx has left, for use as a call's Timeout.
func Remaining(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return noDeadline
	}
	return max(time.Until(deadline), 0)
}

const noDeadline = 365 * 24 * time.Hour

func validateTimeout(timeout time.Duration) error {
	if timeout < 0 {
		return errors.New("the timeout must not be negative")
	}
	return nil
}
