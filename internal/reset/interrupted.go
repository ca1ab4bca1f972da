package reset

import (
	"context"

	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// WasInterrupted reports whether an attempt is in doubt because Ctrl-C or SIGTERM came before its answer.
func WasInterrupted(attempt run.Attempt) bool {
	return attempt.Outcome == status.Unknown && attempt.Err.HasCode(status.Cancelled)
}

// readBackInterrupted makes up for the read-back that an interrupt has skipped, and returns the attempts that have
// landed. It takes the journal to tell that no other run has put the group there since.
func (e *Engine) readBackInterrupted(ctx context.Context, s start) run.Attempts {
	if s.read.TopicID == "" {
		return nil
	}
	var interrupted run.Attempts
	for _, attempt := range s.work.InDoubt() {
		if WasInterrupted(attempt) && len(s.read.Others.Since(s.work.ID, attempt)) == 0 {
			interrupted = append(interrupted, attempt)
		}
	}
	if _, isBlocked := s.blocker(); isBlocked || len(interrupted) == 0 {
		return nil
	}
	return attemptsOf(where(e.readBackLater(ctx, s.work.ID.Group, interrupted, false), isSucceeded))
}
