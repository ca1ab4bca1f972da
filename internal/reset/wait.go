package reset

import (
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

const (
	membersPollInterval = 500 * time.Millisecond
	membersLogInterval  = 5 * time.Second
)

// wait is the time that an apply gives the members of its groups to leave.
type wait struct {
	// over ends with that time, which never runs past not_after.
	over context.Context
	// seen has the members that the reset's own group had meanwhile, or when it was pinned, by ID.
	seen map[string]kafka.Member
}

func (e *Engine) newWait(ctx context.Context, job Job) (wait, context.CancelFunc) {
	spec, seen := job.Spec, job.formerMembers
	if seen == nil {
		seen = map[string]kafka.Member{}
	}
	if job.Pin != nil {
		for _, member := range job.Pin.members {
			seen[member.ID] = member
		}
	}
	length := spec.WaitForEmpty
	if !spec.NotAfter.IsZero() {
		length = min(length, spec.NotAfter.Sub(e.now()))
	}
	over, cancel := context.WithTimeout(ctx, length)
	return wait{over, seen}, cancel
}

// awaitQuiet returns when the groups look stopped, or the wait is over. It leaves it to
// the check to refuse a group that still has members, or that cannot be described.
func (e *Engine) awaitQuiet(ctx context.Context, job Job, w wait) (Report, error) {
	if w.over.Err() != nil && len(job.Decide().Sources()) == 0 {
		return Report{}, nil
	}
	start, err := e.catchUp(ctx, job)
	if err != nil || !start.work.MayWrite() || start.work.IsForbidden() || start.isUndone() {
		return Report{}, err
	}
	if job.Spec.AllowActiveSource {
		e.awaitEmpty(job, w, job.Spec.Group)
		return Report{}, ctx.Err()
	}
	for _, id := range append(start.work.Sources(), job.Spec.Group) {
		e.awaitEmpty(job, w, id)
	}
	if job.pass == writing {
		return Report{}, ctx.Err() // The check has watched.
	}
	problems, err := e.watchCommits(ctx, job, start.work)
	return Report{Problems: problems, refused: &start.work}, err
}

func (e *Engine) awaitEmpty(job Job, w wait, id string) {
	nextLog := e.now()
	for range kafka.Poll(membersPollInterval).Tries(w.over) {
		if w.over.Err() != nil {
			return
		}
		group, err := e.cluster.Inspect(w.over, id)
		if err != nil || len(group.Members) == 0 {
			return
		}
		for _, member := range group.Members {
			if id == job.Spec.Group {
				w.seen[member.ID] = member
			}
		}
		if !e.now().Before(nextLog) {
			nextLog = e.now().Add(membersLogInterval)
			job.Progress(WaitingForMembers{id, group.Members, kafka.Remaining(w.over)})
		}
	}
}

// endSessions is for the members that have left. Kafka does not tell whether they closed,
// or hung and still keep the state from before the write alive.
func (e *Engine) endSessions(ctx context.Context, job Job, sent []*Move) []Notice {
	var written []names.Key
	for _, m := range where(sent, (*Move).MayHaveWritten) {
		written = append(written, m.Partitions()...)
	}
	if len(job.formerMembers) == 0 || len(written) == 0 {
		return nil
	}
	ctx, cancel := evenIfEnded(ctx, job.Budget)
	defer cancel()
	ids := slices.Sorted(maps.Keys(job.formerMembers))
	err := e.cluster.EndSessions(ctx, job.Spec.Group, ids, written)
	if err == nil {
		return nil
	}
	departed := Departed{Err: err}
	for _, id := range ids {
		departed.Members = append(departed.Members, job.formerMembers[id])
	}
	return []Notice{departed}
}

// wasStoppedByConsumers reports whether a try wrote nothing, and waiting could help.
func (r Report) wasStoppedByConsumers() bool {
	if len(r.sent) > 0 {
		return !slices.ContainsFunc(r.sent, func(m *Move) bool { return m.Outcome != kafka.Failed || m.Err.Code != kafka.NonEmptyGroup })
	}
	return slices.ContainsFunc(r.Problems, func(problem Problem) bool {
		switch problem.(type) {
		case ActiveGroup, ActiveSource, MovingSource:
			return true
		default:
			return false
		}
	})
}
