package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Preview is what a fleet reset would do.
type Preview struct {
	// Groups are in order.
	Groups   []GroupPreview
	Problems []Problem
	Remarks  Remarks
	// ByTime and ClusterID are for a restore.
	ByTime    Translation
	ClusterID string
	// Unread is as in a plan's [Header].
	Unread map[string]int
	// Resumed counts the groups whose offsets are those of an earlier plan, from the journal.
	Resumed int
}

// GroupPreview is a [reset.Preview] without its moves, of which a fleet has too many to keep.
type GroupPreview struct {
	ID string
	reset.Tally
	// Unneeded counts the entries that the direction leaves out.
	Unneeded, Members int
	// IsIdle is true for a group that the run to undo has not written to.
	IsIdle bool
	// NeedsConsent is true if the group could skip records that no target asks to.
	NeedsConsent       bool
	Problems, Refusals []reset.Problem
	Notices            []reset.Notice

	rejects bool
	// forward has the targets that pass records.
	forward map[names.Key]int64
}

// Total sums up the moves of all groups.
func (p Preview) Total() (total reset.Tally) {
	for _, group := range p.Groups {
		total = total.Plus(group.Tally)
	}
	return total
}

func previewOf(group string, own reset.Preview) GroupPreview {
	g := GroupPreview{ID: group, Tally: reset.TallyOf(own.Moves), Unneeded: len(own.Unneeded), Notices: own.Notices}
	g.Problems, _ = forTheFleet(own.Problems)
	g.Refusals, g.IsIdle = forTheFleet(own.Refusals)
	return g
}

func previewOfDryRun(group string, dry reset.DryRun, members int) GroupPreview {
	dry.Refusals, dry.Problems = dry.Problems, nil
	g := previewOf(group, dry.Preview)
	g.Members, g.NeedsConsent, g.rejects = members, dry.Skip != nil, dry.Rejects()
	g.forward = reset.ForwardTargets(dry.Moves)
	return g
}

// foreseeRejections adds what a pin does not hold, to the groups of a plan that skip single records.
func (e *Engine) foreseeRejections(ctx context.Context, groups []GroupPreview, budget time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	var reading errgroup.Group
	reading.SetLimit(readsAtOnce)
	for i, g := range groups {
		if g.rejects {
			reading.Go(func() error {
				groups[i].Notices = slices.Concat(g.Notices, e.Resets.ForeseeRejection(ctx, g.ID))
				return nil
			})
		}
	}
	_ = reading.Wait() // What cannot be read is in a notice.
}

// findSkippedTransactions asks once for all groups, and not at all if none moves forward.
func (e *Engine) findSkippedTransactions(ctx context.Context, groups []GroupPreview, budget time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	targets := make([]map[names.Key]int64, len(groups))
	for i, g := range groups {
		targets[i] = g.forward
	}
	for i, notices := range e.Resets.SkippedTransactions(ctx, targets) {
		groups[i].Notices = slices.Concat(groups[i].Notices, notices)
	}
}

// Preview writes nothing. It ends at the first step that runs out of the job's budget. Its error can be a [reset.UnusableJournal].
func (e *Engine) Preview(ctx context.Context, job Job) (Preview, error) {
	r, err := e.rosterOf(ctx, job, job.Budget)
	if err != nil {
		return Preview{}, err
	}
	written, err := e.writtenElsewhere(ctx, r)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Groups: make([]GroupPreview, len(r.due)), ByTime: job.Plan.ByTime, Remarks: job.Plan.Remarks, Unread: job.Plan.Unread}
	resets, total := e.Resets.ForGroups(r.due), reset.Count{Written: written}
	var mu sync.Mutex
	err = e.each(ctx, "Previewed", r.due, readsAtOnce, func(ctx context.Context, i int) error {
		group := r.due[i]
		own, isForgotten, err := r.previewGroup(ctx, resets, group)
		e.Journal.Forget(ctx, group)

		mu.Lock()
		defer mu.Unlock()
		preview.Groups[i], total = previewOf(group, own), total.Plus(own.Count)
		if r.isResumed(group) {
			preview.Resumed++
		}
		if isForgotten {
			r.refuse(Problem{Kind: Forgotten})
		}
		return err
	})
	for _, group := range preview.Groups {
		offerTotal(group.Refusals, total)
		offerTotal(group.Problems, total)
	}
	preview.Problems = slices.Concat(r.problems, brokenGuards(job, total))
	return preview, err
}

// previewGroup also reports whether the resource that the job replaces knew of a write that the journal does not.
func (r *roster) previewGroup(ctx context.Context, resets *reset.Engine, group string) (preview reset.Preview, isForgotten bool, err error) {
	job, err := r.jobOf(group)
	if err != nil {
		return reset.Preview{}, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	resets.AnnounceUndo(job.Spec)
	if (run.Attempt{Outcome: r.job.Replaced[group]}).MayHaveWritten() {
		err := resets.FindInJournal(ctx, run.NewID(group, &r.job.Trigger), nil)
		isForgotten = errors.Is(err, reset.ErrNotJournaled)
		if err != nil && !isForgotten {
			return reset.Preview{}, false, err
		}
	}
	preview, err = resets.Preview(ctx, job)
	return preview, isForgotten, cmp.Or(err, ctx.Err()) // A preview passes over some of what it cannot read.
}
