package reset

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// Write sends the moves of a check that has passed, each once, and finds out what became of them.
func (s *Session) Write(ctx context.Context) {
	e, p := s.engine, s.verdict
	limited, cancel := context.WithDeadline(ctx, s.deadline)
	defer cancel()
	if len(p.moves) > 0 {
		if !s.Fail(ctx, s.storeIntent(limited)) {
			return
		}
		tell(ctx, Writing{p.moves})
		s.sent = p.moves
		e.writerFor(p).write(limited, p.moves)
		s.noteWhyUnconfirmed(ctx)
		p.warnings = append(p.warnings, s.endShareSessions(limited)...)
		e.acknowledge(limited, p)
	}

	s.state = p.work.Commit(p.attempts())
	noRollback := caution(NoRollback, keysOf(where(p.moves, lacksRollback)))
	s.warnings = slices.Concat(p.warnings, noRollback, e.alreadyAtTarget(p), adoptions(p.work))
}

func lacksRollback(m *Move) bool {
	return isAlter(m) && m.MayHaveWritten() && m.Before[0].Rollback == none
}

// storeIntent must succeed before the moves are sent.
func (s *Session) storeIntent(ctx context.Context) error {
	p := s.verdict
	err := s.engine.history.Begin(ctx, s.start.read, p.stamp.ID, p.work.Commit(p.attempts()))
	if errors.Is(err, journal.ErrVoid) {
		return err
	}
	// One that has failed may have been stored all the same, and would then hold its entries as unknown.
	s.hasOpenIntent = true
	if err == nil {
		return nil
	}
	for _, m := range p.moves {
		m.take(kafka.Result{Outcome: kafka.NotAttempted, Err: kafka.NeverSent(err)})
	}
	return s.engine.unusable(err)
}

// noteWhyUnconfirmed tells a write that has used up its time, or was interrupted, from one that Kafka has answered.
func (s *Session) noteWhyUnconfirmed(ctx context.Context) {
	hasSpentMostOfIt := time.Until(s.deadline) < s.job.Budget/2
	for _, m := range s.sent {
		s.hasTimedOut = s.hasTimedOut || (hasSpentMostOfIt && isSilence(m.Err))
		// Kafka confirmed it, and the interrupt kept us from seeing it listed.
		if ctx.Err() != nil && isUnknown(m) && m.result.Outcome == kafka.Succeeded {
			m.Err = &kafka.Error{Code: kafka.Cancelled, Message: m.Err.Message}
		}
	}
}
