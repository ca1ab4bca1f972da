package reset

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

const (
	membersPollInterval = 500 * time.Millisecond
	membersLogInterval  = 5 * time.Second
)

// wait is the time that an apply gives the members of its groups to leave.
type wait struct {
	// over ends with that time, which never runs past not_after.
	over context.Context
	// seen has the members that the reset's own group had meanwhile, by client.
	seen map[[2]string]kafka.Member
}

func (e *Engine) newWait(ctx context.Context, spec request.Spec) (wait, context.CancelFunc) {
	length := spec.WaitForEmpty
	if !spec.NotAfter.IsZero() {
		length = min(length, spec.NotAfter.Sub(e.now()))
	}
	over, cancel := context.WithTimeout(ctx, length)
	return wait{over, map[[2]string]kafka.Member{}}, cancel
}

// awaitQuiet returns when the groups look stopped, or the wait is over. It leaves it to
// the check to refuse a group that still has members, or that cannot be described.
func (e *Engine) awaitQuiet(ctx context.Context, job Job, w wait) (Report, error) {
	if w.over.Err() != nil && len(job.Decide().Sources()) == 0 {
		return Report{}, nil
	}
	start, err := e.catchUp(ctx, job)
	if err != nil || !start.work.MayWrite() || start.work.IsForbidden() {
		return Report{}, err
	}
	if job.Spec.AllowActiveSource {
		e.awaitEmpty(job, w, job.Spec.Group)
		return Report{}, ctx.Err()
	}
	for _, id := range append(start.work.Sources(), job.Spec.Group) {
		e.awaitEmpty(job, w, id)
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
				w.seen[[2]string{member.ClientID, member.Host}] = member
			}
		}
		if !e.now().Before(nextLog) {
			nextLog = e.now().Add(membersLogInterval)
			job.Progress(WaitingForMembers{id, group.Members, kafka.Remaining(w.over)})
		}
	}
}

// departures warns of the members that were waited for. Kafka does not tell whether they
// closed, or hung until their session ended.
func (w wait) departures() []Notice {
	if len(w.seen) == 0 {
		return nil
	}
	return []Notice{Departed{slices.SortedFunc(maps.Values(w.seen), func(a, b kafka.Member) int {
		return cmp.Or(cmp.Compare(a.ClientID, b.ClientID), cmp.Compare(a.Host, b.Host))
	})}}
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
