package fleet

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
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
	g := GroupOutlook{ID: group, Tally: reset.TallyOf(preview.Moves), Unneeded: len(preview.Unneeded), Problems: preview.Problems, Notices: preview.Notices}
	g.Refusals, g.IsIdle = forTheFleet(preview.Refusals)
	return g
}

func outlookOfDryRun(group string, dry reset.DryRun, members int) GroupOutlook {
	dry.Refusals, dry.Problems = dry.Problems, nil
	g := outlookOf(group, dry.Preview)
	g.Members, g.NeedsConsent = members, dry.Skip != nil
	return g
}

// Preview writes nothing. Its error can be a [reset.UnusableJournal].
func (e *Engine) Preview(ctx context.Context, job Job) (Outlook, error) {
	limited, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	r, err := e.rosterOf(limited, job)
	if err != nil {
		return Outlook{}, err
	}
	outlook := Outlook{Groups: make([]GroupOutlook, len(r.due)), Problems: r.problems, ByTime: job.Plan.ByTime, Remarks: job.Plan.Remarks, Resumed: r.resumed}
	resets := e.Resets.ForGroups(r.due)
	err = e.each(ctx, "Previewed", r.due, readsAtOnce, func(ctx context.Context, i int) error {
		own, err := r.jobOf(r.due[i])
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, job.Budget)
		defer cancel()
		resets.ExpectUndo(own.Spec)
		preview, err := resets.Preview(ctx, own)
		outlook.Groups[i] = outlookOf(r.due[i], preview)
		e.Journal.Forget(ctx, r.due[i])
		return err
	})
	total := outlook.Total()
	for _, group := range outlook.Groups {
		offerTotal(group.Refusals, total)
	}
	outlook.Problems = slices.Concat(outlook.Problems, brokenGuards(job, total))
	return outlook, err
}
