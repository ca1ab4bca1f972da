package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const (
	membersPollInterval = 500 * time.Millisecond
	membersLogInterval  = 5 * time.Second
)

// Wait returns when the groups look stopped, or wait_for_empty is over. It leaves it to the check to refuse a
// group that still has members, or that cannot be described. It reports whether the session may go on.
func (s *Session) Wait(ctx context.Context) bool {
	spec := s.job.Spec
	if s.waitEnds.IsZero() {
		if !s.Fail(ctx, s.engine.endUndoneRuns(ctx, s.job, s.start.work.Undoes())) {
			return false
		}
		s.waitEnds = time.Now().Add(s.lengthOfWait())
	}
	waiting, cancel := context.WithDeadline(ctx, s.waitEnds)
	defer cancel()
	if waiting.Err() != nil && len(s.start.work.Sources()) == 0 {
		return true
	}

	// What the run has already written needs no wait.
	start, err := s.catchUp(ctx)
	if !s.Fail(ctx, err) {
		return false
	}
	s.start = start
	if !start.work.MayWrite() || start.work.IsForbidden() || start.isUndone() {
		return true
	}
	var sources []string
	if !spec.AllowActiveSource {
		sources = start.work.Sources()
	}
	for _, id := range append(sources, spec.Group) {
		s.awaitEmpty(waiting, id)
	}
	moving, err := s.engine.watchCommits(ctx, sources, start.work, s.job.Budget)
	return s.Fail(ctx, err) && s.Refuse(moving...)
}

// lengthOfWait never runs past not_after.
func (s *Session) lengthOfWait() time.Duration {
	spec := s.job.Spec
	if spec.NotAfter.IsZero() {
		return spec.WaitForEmpty
	}
	return min(spec.WaitForEmpty, spec.NotAfter.Sub(s.engine.now()))
}

func (s *Session) awaitEmpty(ctx context.Context, id string) {
	e := s.engine
	nextLog := e.now()
	for range kafka.Poll(membersPollInterval).Tries(ctx) {
		if ctx.Err() != nil {
			return
		}
		group, err := e.inspect(ctx, id)
		if err != nil || len(group.Members) == 0 {
			return
		}
		s.hasWaited = true
		if id == s.job.Spec.Group {
			s.noteMembers(group.Members)
		}
		if !e.now().Before(nextLog) {
			nextLog = e.now().Add(membersLogInterval)
			tell(ctx, WaitingForMembers{id, group.Members, kafka.Remaining(ctx)})
		}
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

// endShareSessions is for the members that have left. Kafka does not tell whether they closed,
// or hung and still keep the state from before the write alive.
func (s *Session) endShareSessions(ctx context.Context) []Notice {
	var written []names.Key
	for _, m := range where(s.sent, (*Move).MayHaveWritten) {
		written = append(written, m.Partitions()...)
	}
	members := s.FormerMembers()
	if len(members) == 0 || len(written) == 0 {
		return nil
	}
	ids := make([]string, len(members))
	for i, member := range members {
		ids[i] = member.ID
	}
	ctx, cancel := evenIfEnded(ctx, s.job.Budget)
	defer cancel()
	if err := s.engine.cluster.EndSessions(ctx, s.job.Spec.Group, ids, written); err != nil {
		return []Notice{Departed{members, err}}
	}
	return nil
}

// wasStoppedByConsumers reports whether a try wrote nothing, and waiting could help.
func (t try) wasStoppedByConsumers() bool {
	if len(t.sent) > 0 {
		hasOtherOutcome := func(m *Move) bool { return m.Outcome != status.Failed || m.Err.Code != status.NonEmptyGroup }
		return !slices.ContainsFunc(t.sent, hasOtherOutcome)
	}
	return slices.ContainsFunc(t.problems, func(problem Problem) bool {
		switch problem.(type) {
		case ActiveGroup, ActiveSource, MovingSource:
			return true
		default:
			return false
		}
	})
}
