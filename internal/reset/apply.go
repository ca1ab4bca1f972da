package reset

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Job is one apply.
type Job struct {
	Spec  request.Spec
	Prior history.Log
	// KeepsResults is true if the plan has promised the prior results, so that nothing
	// may be adopted.
	KeepsResults bool
	// Budget covers the check, the write and the read-back. It starts after waiting
	// for the group, and for any other runner.
	Budget   time.Duration
	Progress func(Step)
}

// Report is what came of a job.
type Report struct {
	// Problems stopped the job at its check. If there are any, nothing was
	// written and the prior log stands.
	Problems []Problem
	Log      history.Log
	// Failures has a [Held] or an [Unsettled] for each entry that the job left so.
	Failures []Notice
	Warnings []Notice
	// Journal is zero without one.
	Journal JournalMark
}

// Apply waits for the group, prepares a job and executes it. An error means that
// nothing was written. Once a write may have happened there is always a report, even
// if ctx has ended.
func (e *Engine) Apply(ctx context.Context, job Job) (Report, error) {
	report, err := e.apply(ctx, job)
	if unusable, ok := errors.AsType[UnusableJournal](err); ok && ctx.Err() == nil {
		return Report{Problems: []Problem{unusable}}, nil
	}
	if err == nil && len(report.Problems) == 0 {
		e.finishJournal(ctx, &report)
	}
	return report, err
}

// maxVoidIntents is far more than runners race: each void intent is another's progress.
const maxVoidIntents = 100

func (e *Engine) apply(ctx context.Context, job Job) (Report, error) {
	if job.KeepsResults {
		return Report{Log: history.Decide(job.Spec, job.Prior).Commit(nil, nil)}, nil
	}
	if job.Spec.WaitForEmpty > 0 {
		start, err := e.catchUp(ctx, job)
		if err == nil && start.work.Runs() {
			err = e.waitForEmpty(ctx, job, append(start.work.Sources(), job.Spec.Group))
		}
		if err != nil {
			return Report{}, err
		}
	}
	turn := e.turnOf(job.Spec.Group)
	if err := turn.take(ctx); err != nil {
		return Report{}, err
	}
	defer turn.release()

	for range maxVoidIntents {
		if report, err := e.try(ctx, job, turn); !errors.Is(err, journal.ErrVoid) {
			return report, err
		}
	}
	return Report{}, e.unusable(errors.New("other runners keep overtaking this one"))
}

// try is one pass from reading the journal to the outcome.
func (e *Engine) try(ctx context.Context, job Job, turn *turn) (Report, error) {
	start, err := e.catchUp(ctx, job)
	if err != nil {
		return Report{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()

	if start.work.Runs() {
		job.Progress(Checking{})
	}
	p, err := e.Prepare(ctx, job.Spec, start.past)
	if err != nil {
		return Report{}, err
	}
	if len(p.problems) > 0 {
		return Report{Problems: p.problems}, nil
	}
	if len(p.moves) > 0 {
		if err := e.begin(ctx, start.read, p); err != nil {
			return Report{}, err
		}
		job.Progress(Writing{p.moves})
	}
	report := e.Execute(ctx, p)
	report.Warnings = slices.Concat(report.Warnings, adoptions(p.work), turn.note(p.moves))
	// Whoever adopts an unsettled entry has not heard of it before.
	unheardOf := slices.DeleteFunc(slices.Clone(p.work.Held), func(entry history.Entry) bool { return !p.work.Adopted[entry.Key] })
	for _, held := range e.heldEntries(ctx, job.Spec.Group, unheardOf) {
		report.Failures = append(report.Failures, held)
	}
	return report, nil
}
