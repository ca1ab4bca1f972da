package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// Record ends the session, gives the history what it lacks of the next state, and reports.
// Its only error is an interrupt before any write.
func (s *Session) Record(ctx context.Context) (Report, error) {
	s.Close(ctx)
	report := Report{Problems: s.problems, State: s.state, Done: s.done(), Warnings: s.warnings}
	if s.interrupt != nil || !report.HasState() {
		return report, s.interrupt
	}
	report.Failures = s.failures(ctx)

	budget := s.job.Budget
	if s.IsOutOfReach() {
		budget = LastTry
	}
	ctx, cancel := evenIfEnded(ctx, budget)
	defer cancel()
	failure := s.engine.CopyToHistory(ctx, s.state)
	if failure != nil {
		report.Warnings = append(report.Warnings, Unjournaled(s.engine.unusable(failure)))
	}
	report.Journal = s.engine.NextMark(ctx, s.job.Journal, s.state.ID, Copied{
		HasAll:         failure == nil,
		HasNews:        len(s.sent) > 0,
		WasInterrupted: slices.ContainsFunc(attemptsOf(s.sent), WasInterrupted),
	})
	return report, nil
}

// Close stores the outcome of the last try's intent, if it had one, and lets other resets have the group.
// It leaves a failure to [Session.Record], which tries again and warns.
func (s *Session) Close(ctx context.Context) {
	if s.hasOpenIntent {
		s.hasOpenIntent = false
		ctx, cancel := evenIfEnded(ctx, time.Until(s.deadline))
		defer cancel()
		v := s.verdict
		err := s.engine.history.Close(ctx, v.work.ID, v.stamp.ID, attemptsOf(v.moves))
		s.hasTimedOut = s.hasTimedOut || (err != nil && kafka.Remaining(ctx) == 0)
	}
	if s.turn != nil {
		s.turn.release()
		s.turn = nil
	}
}

// LastTry is the time that the journal is given after Ctrl-C, or once a timeout has been spent in vain.
const LastTry = 10 * time.Second

// evenIfEnded is for what the journal must hear even after Ctrl-C or the deadline.
func evenIfEnded(ctx context.Context, budget time.Duration) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		budget = 0
	}
	return context.WithTimeout(context.WithoutCancel(ctx), max(budget, LastTry))
}
