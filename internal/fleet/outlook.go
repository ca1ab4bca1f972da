package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Outlook is what a fleet reset would do.
type Outlook struct {
	// Groups are in order.
	Groups   []GroupOutlook
	Problems []Problem
	// ByTime, Remarks and ClusterID are for a restore.
	ByTime    Translation
	Remarks   Remarks
	ClusterID string
	// Unread is as in [Heading].
	Unread map[string]int
	// Resumed counts the groups whose offsets are those of an earlier plan, from the journal.
	Resumed int
}

// GroupOutlook is a [reset.Preview] without its moves, of which a fleet has too many to keep.
type GroupOutlook struct {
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
}

// Total sums up the moves of all groups.
func (o Outlook) Total() (total reset.Tally) {
	for _, group := range o.Groups {
		total = total.Plus(group.Tally)
	}
	return total
}

func outlookOf(group string, preview reset.Preview) GroupOutlook {
	g := GroupOutlook{ID: group, Tally: reset.TallyOf(preview.Moves), Unneeded: len(preview.Unneeded), Notices: preview.Notices}
	g.Problems, _ = forTheFleet(preview.Problems)
	g.Refusals, g.IsIdle = forTheFleet(preview.Refusals)
	return g
}

func outlookOfDryRun(group string, dry reset.DryRun, members int) GroupOutlook {
	dry.Refusals, dry.Problems = dry.Problems, nil
	g := outlookOf(group, dry.Preview)
	g.Members, g.NeedsConsent = members, dry.Skip != nil
	return g
}

// Preview writes nothing. It ends at the first step that runs out of the job's budget. Its error can be a [reset.UnusableJournal].
func (e *Engine) Preview(ctx context.Context, job Job) (Outlook, error) {
	r, err := e.rosterOf(ctx, job, job.Budget)
	if err != nil {
		return Outlook{}, err
	}
	written, err := e.writtenElsewhere(ctx, r)
	if err != nil {
		return Outlook{}, err
	}
	outlook := Outlook{Groups: make([]GroupOutlook, len(r.due)), ByTime: job.Plan.ByTime, Remarks: job.Plan.Remarks, Unread: job.Plan.Unread}
	resets, total := e.Resets.ForGroups(r.due), reset.Count{Written: written}
	var mu sync.Mutex
	err = e.each(ctx, "Previewed", r.due, readsAtOnce, func(ctx context.Context, i int) error {
		group := r.due[i]
		preview, isForgotten, err := r.preview(ctx, resets, group)
		e.Journal.Forget(ctx, group)

		mu.Lock()
		defer mu.Unlock()
		outlook.Groups[i], total = outlookOf(group, preview), total.Plus(preview.Count)
		if r.isResumed(group) {
			outlook.Resumed++
		}
		if isForgotten {
			r.refuse(Problem{Kind: Forgotten})
		}
		return err
	})
	for _, group := range outlook.Groups {
		offerTotal(group.Refusals, total)
		offerTotal(group.Problems, total)
	}
	outlook.Problems = slices.Concat(r.problems, brokenGuards(job, total))
	return outlook, err
}

// preview also reports whether the resource that the job replaces knew of a write that the journal does not.
func (r *roster) preview(ctx context.Context, resets *reset.Engine, group string) (preview reset.Preview, isForgotten bool, err error) {
	job, err := r.jobOf(group)
	if err != nil {
		return reset.Preview{}, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	resets.ExpectUndo(job.Spec)
	if (run.Attempt{Outcome: r.job.Replaced[group]}).MayHaveWritten() {
		err := resets.FindInJournal(ctx, run.NewID(group, &r.job.Trigger), nil)
		if isForgotten = errors.Is(err, reset.ErrNotJournaled); err != nil && !isForgotten {
			return reset.Preview{}, false, err
		}
	}
	preview, err = resets.Preview(ctx, job)
	return preview, isForgotten, cmp.Or(err, ctx.Err()) // A preview passes over some of what it cannot read.
}
