package fleet

import (
	"context"
	"slices"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// guards holds each group's write to the count of the whole fleet.
type guards struct {
	spec  request.Spec
	mu    sync.Mutex
	total reset.Count
}

// admit puts a group's fresh count in place of its last, unless the fleet would then break a guard.
func (g *guards) admit(last *reset.Count, fresh reset.Count) (problems []reset.Problem) {
	g.mu.Lock()
	defer g.mu.Unlock()
	total := g.total.Minus(*last).Plus(fresh)
	if fresh.Left.Entries > 0 {
		for _, broken := range total.BrokenGuards(g.spec) {
			problems = append(problems, broken)
		}
	}
	if problems == nil {
		g.total, *last = total, fresh
	}
	return problems
}

func brokenGuards(job Job, total reset.Count) (problems []Problem) {
	for _, broken := range total.BrokenGuards(job.Arguments) {
		problems = append(problems, Problem{Kind: BrokenGuard, Name: string(broken.Guard), Want: broken.Limit, Have: broken.Actual, Written: broken.Written})
	}
	return problems
}

// writtenElsewhere is how far the run has moved its groups that are not due: the settled ones, and those that are no longer selected.
func (e *Engine) writtenElsewhere(ctx context.Context, r *roster) (total place.Distance, err error) {
	if len(r.due) == 0 {
		return total, nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.job.Budget)
	defer cancel()
	e.readRuns(ctx, r.others, r.job.Trigger)
	for _, group := range r.others {
		read, err := e.Journal.ReadRecent(ctx, run.NewID(group, &r.job.Trigger))
		if err != nil {
			return total, e.unusable(err)
		}
		e.Journal.Forget(ctx, group)
		// A plan comes before the state is copied to a new journal.
		journaled, stated := read.Run.Distances().Total(), r.job.Prior.resultOf(r.job, group)
		total = total.Plus(place.Exactly(max(journaled.Replayed.Most, stated.Replayed), max(journaled.Skipped.Most, stated.Skipped)))
	}
	return total, nil
}

// forTheFleet restates a group's problems. Its guards are judged in all, and it need not have
// had a part in the run to undo. It reports whether that is all that there is to say of the group.
func forTheFleet(problems []reset.Problem) (kept []reset.Problem, isIdle bool) {
	kept = slices.DeleteFunc(slices.Clone(problems), func(problem reset.Problem) bool {
		_, isGuard := problem.(reset.BrokenGuard)
		nothing, isUndo := problem.(reset.NothingToUndo)
		hadNoPart := isUndo && nothing.Unread == "" && !nothing.HasWritten
		isIdle = isIdle || hadNoPart
		return isGuard || hadNoPart
	})
	if len(kept) > 0 {
		return kept, false
	}
	return nil, isIdle
}

// offerTotal makes a refusal to skip offer the max_skip that would let the whole fleet pass.
func offerTotal(problems []reset.Problem, total reset.Count) {
	for i, problem := range problems {
		if skip, is := problem.(reset.UnaskedSkip); is {
			skip.MaxSkip = total.LeastMaxSkip()
			problems[i] = skip
		}
	}
}
