package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Lapse gives up whatever the session leaves for the next apply to write. Its consumers are about to start
// again, so that write would come weeks later, unreviewed. It does no I/O. Nothing lapses if an interrupt
// came before the write, or the state would claim a success that may no longer be true.
func (s *Session) Lapse(cause string) {
	isAdoptionSafe := s.job.HasCheckedAdoption || len(successesToConfirm(s.start.work)) == 0
	if s.interrupt == nil && isAdoptionSafe && MayLapse(s.problems) {
		s.state = s.workLeft().Lapse(s.engine.newStamp(), cause)
	}
}

// MayLapse is false if the state would then claim a success that is no longer true.
func MayLapse(problems []Problem) bool { return !hasProblem[Vanished](problems) }

func hasProblem[P Problem](problems []Problem) bool {
	return slices.ContainsFunc(problems, func(problem Problem) bool {
		_, is := problem.(P)
		return is
	})
}

// Cause says why the session has left something unwritten.
func (s *Session) Cause() string {
	if len(s.problems) == 0 {
		return "The apply did not write this."
	}
	return s.engine.explain(s.job.Spec, s.problems)
}

// workLeft is the work as it was refused, unless its expansion is what was wrong.
func (s *Session) workLeft() run.Work {
	job, work := s.job, s.start.work
	isTooLarge := len(work.Request) > request.MaxEntries
	foundNoTopics := work.ExpandsAllTopics && len(s.start.cluster.AllTopics) == 0
	switch {
	case s.state.ID != run.ID{}:
		job.Prior = s.state
		return job.Decide()
	case isTooLarge || foundNoTopics || s.mayUndoTooLittle():
		return run.Decide(job.Spec, s.start.memory, run.Cluster{})
	}
	return work
}

// mayUndoTooLittle is true until a check has seen that an undo has all that its run has written.
func (s *Session) mayUndoTooLittle() bool {
	work := s.start.work
	isUnconfirmed := s.verdict == nil || hasProblem[StaleUndo](s.problems)
	return len(work.Undoes()) > 0 && !work.HasWritten() && isUnconfirmed
}

// Adopt takes in what the history had of the run when it was last read, so that a session
// which lapses without a check keeps the successes of earlier applies.
func (s *Session) Adopt(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, min(s.job.Budget, briefReadTimeout))
	defer cancel()
	read, isRead := s.engine.history.Cached(ctx, s.start.work.ID)
	if !isRead {
		return
	}
	if start, err := s.engine.startFrom(ctx, s.job, read, nil); err == nil {
		s.start = start
	}
}
