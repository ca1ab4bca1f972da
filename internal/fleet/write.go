package fleet

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// ending is what becomes of the group at some index, once the check is over.
type ending func(ctx context.Context, i int, job reset.Job) (reset.Report, error)

// finish takes each group that is due to its end, whatever becomes of the others.
func (a *applying) finish(ctx context.Context, end ending) {
	lines := make(map[string]Line, len(a.pins))
	for group := range a.pins {
		lines[group] = Line{Outcome: kafka.NotAttempted}
		if prior, isListed := a.job.Prior.Groups[group]; isListed && a.job.Prior.isOf(a.job) {
			lines[group] = prior
		}
	}
	var mu sync.Mutex
	// A group that an interrupt leaves out keeps its line, and so is not settled.
	_ = a.each(ctx, "Reset", a.due, writesAtOnce, func(ctx context.Context, i int) error {
		group := a.due[i]
		var report reset.Report
		job, err := a.jobAt(i)
		if err == nil {
			report, err = end(ctx, i, job)
		}
		if err != nil {
			report.Problems = []reset.Problem{reset.Unanswered{Err: err, Budget: a.job.Budget}}
		}
		a.Journal.Forget(ctx, group)

		mu.Lock()
		defer mu.Unlock()
		lines[group] = a.note(group, lines[group], report)
		return nil
	})
	slices.SortStableFunc(a.report.Groups, func(x, y GroupReport) int { return cmp.Compare(x.ID, y.ID) })
	a.report.State = a.job.Prior.next(a.job, lines)
}

// note returns a group's next line.
func (a *applying) note(group string, line Line, report reset.Report) Line {
	if len(report.Problems)+len(report.Failures)+len(report.Warnings) > 0 {
		a.report.Groups = append(a.report.Groups, GroupReport{group, report.Problems, report.Failures, report.Warnings})
	}
	if report.State.ID != (run.ID{}) {
		return lineOf(report.State, report.Journal.HasAll)
	}
	if len(report.Problems) == 0 {
		return Line{Outcome: run.NotNeeded}
	}
	line.Refusal = a.job.Explain(group, report.Problems)
	return line
}

// write holds each group's own check to the fleet's guards, with what the others came to last.
func (a *applying) write(ctx context.Context, i int, job reset.Job) (reset.Report, error) {
	if _, isIdle := forTheFleet(a.checked[i].Problems); isIdle {
		return reset.Report{}, nil
	}
	if err := a.giveSettings(ctx, a.due[i], a.settings[a.due[i]], job.Budget); err != nil {
		problems := []reset.Problem{reset.Unanswered{Err: err, Budget: job.Budget}}
		report := reset.Report{}
		if job.Spec.Continue {
			report = a.Resets.GiveUp(ctx, job, job.Explain(problems))
		}
		report.Problems = problems
		return report, nil
	}
	job.Guard = func(moves []*reset.Move) []reset.Problem { return a.admit(i, reset.TallyOf(moves)) }
	return a.resets.ApplyChecked(ctx, job, a.checked[i])
}

func (a *applying) admit(i int, now reset.Tally) (problems []reset.Problem) {
	a.guarding.Lock()
	defer a.guarding.Unlock()
	total := a.sum
	total.Replayed.Most += now.Replayed.Most - a.checked[i].Replayed.Most
	total.Skipped.Most += now.Skipped.Most - a.checked[i].Skipped.Most
	for _, broken := range brokenGuards(a.job, total) {
		worst := position.Range{Least: broken.Have.Most, Most: broken.Have.Most}
		problems = append(problems, reset.BrokenGuard{Guard: reset.Guard(broken.Name), Limit: broken.Want, Actual: worst})
	}
	if problems == nil {
		a.sum, a.checked[i].Tally = total, now
	}
	return problems
}

// giveUp lets a group lapse, as its consumers are about to start again.
func (a *applying) giveUp(ctx context.Context, _ int, job reset.Job) (reset.Report, error) {
	report := a.Resets.GiveUp(ctx, job, "The fleet did not pass its check.")
	return report, nil
}
