package reset

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Write sends the moves of a check that has passed, each once, and finds out what became of them.
func (s *Session) Write(ctx context.Context) {
	e, v := s.engine, s.verdict
	limited, cancel := context.WithDeadline(ctx, s.deadline)
	defer cancel()
	if len(v.moves) > 0 {
		var connecting sync.WaitGroup
		connecting.Go(func() { e.cluster.ExpectMutation(limited, v.spec.Group) })
		if !s.Fail(ctx, s.storeIntent(limited)) {
			return
		}
		connecting.Wait()
		tell(ctx, Writing{v.moves})
		s.sent = v.moves
		e.writerFor(v).write(limited, v.moves)
		s.noteWhyUnconfirmed(ctx)
		v.warnings = append(v.warnings, s.endShareSessions(limited)...)
		e.acknowledge(limited, v)
	}

	s.state = v.work.Commit(v.attempts())
	s.warnings = slices.Concat(v.warnings, e.alreadyAtTarget(v), adoptions(v.work))
}

// storeIntent must succeed before the moves are sent.
func (s *Session) storeIntent(ctx context.Context) error {
	v := s.verdict
	err := s.engine.history.Begin(ctx, s.start.read, v.stamp.ID, v.work.Commit(v.attempts()))
	if errors.Is(err, journal.ErrVoid) {
		return err
	}
	// One that has failed may have been stored all the same, and would then hold its entries as unknown.
	s.hasOpenIntent = true
	if err == nil {
		return nil
	}
	for _, m := range v.moves {
		m.take(kafka.Result{Outcome: status.NotAttempted, Err: kafka.NeverSent(err)})
	}
	return s.engine.unusable(err)
}

// noteWhyUnconfirmed tells a write that has used up its time, or was interrupted, from one that Kafka has answered.
func (s *Session) noteWhyUnconfirmed(ctx context.Context) {
	hasSpentMostOfIt := time.Until(s.deadline) < s.job.Budget/2
	for _, m := range s.sent {
		s.hasTimedOut = s.hasTimedOut || (hasSpentMostOfIt && isSilence(m.Err))
		// Kafka confirmed it, and the interrupt kept us from seeing it listed.
		if ctx.Err() != nil && isUnknown(m) && m.result.Outcome == status.Succeeded {
			m.Err = &status.Error{Code: status.Cancelled, Message: m.Err.Message}
		}
	}
}
