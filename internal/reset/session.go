package reset

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Session takes one job through the steps of an apply, which the package's comment lists. A step that
// stops it notes why, for [Session.Problems]. Each session must end in [Session.Record] or [Session.Close].
type Session struct {
	engine *Engine
	job    Job
	// start has the work as far as it is known. That is what lapses, if the session is stopped.
	start start

	// waitEnds is when wait_for_empty is over. It is zero before the first wait.
	waitEnds  time.Time
	hasWaited bool
	// formerMembers are the consumers that the group had when it was pinned, or while we waited, by
	// ID. Their share sessions are ended after the write.
	formerMembers map[string]kafka.Member
	// turnedAway is as in [run.Memory].
	turnedAway  []string
	tries       int
	voidIntents int

	try
}

// try is one pass from the wait to the write.
type try struct {
	// turn is set while the session has its group to itself.
	turn *turn
	// deadline is when the budget of the check and the write ends.
	deadline time.Time
	// verdict is set once a check has got to its end.
	verdict *verdict

	problems []Problem
	// interrupt is the error of a context that ended before anything was sent.
	interrupt error
	isVoid    bool
	// hasOpenIntent is true while the history lacks the outcome of the verdict's moves.
	hasOpenIntent bool
	// hasTimedOut is true if the write or its outcome has waited in vain.
	hasTimedOut bool

	sent     []*Move
	state    run.State
	warnings []Notice
}

// Open does no I/O.
func (e *Engine) Open(job Job) *Session {
	s := &Session{engine: e, job: job, formerMembers: map[string]kafka.Member{}}
	s.start = start{memory: run.Memory{State: job.Prior}, cluster: job.Pin.cluster(), work: job.Decide()}
	s.noteMembers(job.FormerMembers)
	if job.Pin != nil {
		s.noteMembers(job.Pin.members)
	}
	return s
}

// maxVoidIntents is far more than runners race: each void intent is another's progress.
const maxVoidIntents = 100

// Try reports whether to go from Wait to Write: at first if there is anything to check, and again
// after another runner has come first, or if consumers have stopped the last try and may yet leave.
func (s *Session) Try(ctx context.Context) bool {
	s.tries++
	switch {
	case s.tries == 1:
		return s.begin()
	case s.isVoid && s.voidIntents == maxVoidIntents:
		return s.Fail(ctx, s.engine.unusable(errors.New("other runners keep overtaking this one")))
	case s.isVoid:
		s.voidIntents++
		s.Close(ctx)
	case s.wasStoppedByConsumers() && time.Until(s.waitEnds) > membersPollInterval:
		if len(s.sent) > 0 {
			s.turnedAway = append(s.turnedAway, s.sent[0].ID)
		}
		s.Close(ctx)
		pause(ctx, membersPollInterval)
	default:
		return false
	}
	s.try = try{}
	return true
}

// begin reports whether there is anything to check. An all_topics that has found nothing may be stale.
func (s *Session) begin() bool {
	work := s.start.work
	isFinished := work.IsSettled() && !needsCheck(work)
	if s.job.KeepsResults || isFinished {
		s.state = work.Commit(nil)
		return false
	}
	return true
}

// Refuse stops the session if there are problems. It reports whether the session may go on.
func (s *Session) Refuse(problems ...Problem) bool {
	s.problems = append(s.problems, problems...)
	return len(s.problems) == 0
}

// Fail stops the session if a call under ctx has failed. It reports whether the session may go on.
func (s *Session) Fail(ctx context.Context, err error) bool {
	unusable, isJournal := errors.AsType[UnusableJournal](err)
	switch {
	case err == nil:
		return true
	case ctx.Err() != nil:
		s.interrupt = err
		return false
	case errors.Is(err, journal.ErrVoid):
		s.isVoid = true
		return false
	case isJournal:
		return s.Refuse(unusable)
	}
	return s.Refuse(Unanswered{err, s.job.Budget})
}

// Problems has what stopped the last try.
func (s *Session) Problems() []Problem { return s.problems }

// State is the resource's next one. It is zero unless the session has written, lapsed or had nothing to write.
func (s *Session) State() run.State { return s.state }

// Count is what the guards count, as of the last check.
func (s *Session) Count() Count {
	if s.verdict == nil {
		return countOf(s.start.work, nil)
	}
	return countOf(s.verdict.work, s.verdict.moves)
}

// HasBegun reports whether the session has been tried at all.
func (s *Session) HasBegun() bool { return s.tries > 0 }

// Hurry leaves [Session.Record] only a last try, as another session has spent a timeout in vain.
func (s *Session) Hurry() { s.hasTimedOut = true }

// HasCheckedAdoption is for [Job.HasCheckedAdoption].
func (s *Session) HasCheckedAdoption() bool { return s.job.HasCheckedAdoption }

// HasWaited reports whether a group has had members during the wait.
func (s *Session) HasWaited() bool { return s.hasWaited }

// FormerMembers is for [Job.FormerMembers].
func (s *Session) FormerMembers() []kafka.Member {
	var members []kafka.Member
	for _, id := range slices.Sorted(maps.Keys(s.formerMembers)) {
		members = append(members, s.formerMembers[id])
	}
	return members
}

func (s *Session) noteMembers(members []kafka.Member) {
	for _, member := range members {
		s.formerMembers[member.ID] = member
	}
}

// IsOutOfReach reports whether the cluster or the history has failed the session in a way that would cost any other a timeout too.
func (s *Session) IsOutOfReach() bool {
	return s.hasTimedOut || slices.ContainsFunc(s.problems, isOutOfReach)
}

func isOutOfReach(problem Problem) bool {
	switch p := problem.(type) {
	case UnusableJournal:
		return true
	case Unanswered:
		refusal, isRefusal := errors.AsType[*status.Error](p.Err)
		return !isRefusal || isSilence(refusal)
	case UnusableGroup:
		return isSilence(p.Group.Err)
	case Unreadable:
		return isSilence(p.Err)
	default:
		return false
	}
}

// isSilence reports whether an error, which may be nil, is one that reads give only once their retries have run out.
func isSilence(err *status.Error) bool {
	codes := []status.Code{
		status.RequestTimedOut, status.NetworkException, status.LeaderNotAvailable,
		status.CoordinatorNotAvailable, status.CoordinatorLoadInProgress, status.NotCoordinator,
	}
	return slices.ContainsFunc(codes, err.HasCode)
}
