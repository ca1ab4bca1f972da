package reset

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Job is one apply.
type Job struct {
	Spec  request.Spec
	Prior history.Log
	// Pin is nil unless the spec comes from a plan.
	Pin *Pin
	// KeepsResults is true if the plan has promised the prior results, so that nothing
	// may be adopted.
	KeepsResults bool
	// Budget covers the check, the write and the read-back. It starts after waiting
	// for the group, and for any other runner.
	Budget   time.Duration
	Progress func(Step)
	// Explain words the problems for which entries lapse, to be stored with them.
	Explain func([]Problem) string

	// bounced has the IDs of this apply's attempts that a returning member made Kafka refuse.
	bounced []string
}

// Report is what came of a job.
type Report struct {
	// Problems stopped the job at its check, so that nothing was written. There is then
	// no Log, and the prior one stands, unless the spec continues.
	Problems []Problem
	Log      history.Log
	// Failures has a [Held], [Unsettled] or [Lapsed] for the entries that the job left so.
	Failures []Notice
	Warnings []Notice
	// Journal is zero without one.
	Journal JournalMark

	// refused is the work that Problems stopped, if it got that far.
	refused *history.Work
	sent    []*Move
}

// Apply waits for the group, prepares a job and executes it. An error means that
// nothing was written. Once a write may have happened there is always a report, even
// if ctx has ended.
func (e *Engine) Apply(ctx context.Context, job Job) (Report, error) {
	report, err := e.apply(ctx, job)
	unusable, isJournal := errors.AsType[UnusableJournal](err)
	switch {
	case err == nil:
	case ctx.Err() == nil && isJournal:
		report.Problems = []Problem{unusable}
	case ctx.Err() == nil && job.Spec.Continue:
		report.Problems = []Problem{Unanswered{err, job.Budget}}
	default:
		return Report{}, err
	}
	if job.Spec.Continue {
		e.lapse(job, &report)
	} else if len(report.Problems) > 0 {
		return report, nil
	}
	e.finishJournal(ctx, &report)
	return report, nil
}

func (e *Engine) apply(ctx context.Context, job Job) (report Report, err error) {
	if job.KeepsResults {
		return Report{Log: Decide(job.Spec, job.Prior, job.Pin).Commit(nil, nil)}, nil
	}
	wait, stopWaiting := e.newWait(ctx, job.Spec)
	defer stopWaiting()
	// A member can come back between the wait and the write.
	for range kafka.Poll(membersPollInterval).Tries(wait.over) {
		report = Report{}
		if report.Problems, err = e.awaitQuiet(ctx, job, wait); err == nil && report.Problems == nil {
			report, err = e.takeTurn(ctx, job)
		}
		if err != nil || !report.wasStoppedByConsumers() {
			break
		}
		if len(report.sent) > 0 {
			job.bounced = append(job.bounced, report.sent[0].ID)
		}
	}
	if slices.ContainsFunc(report.sent, (*Move).MayHaveWritten) {
		report.Warnings = append(report.Warnings, wait.departures()...)
	}
	return report, err
}

// maxVoidIntents is far more than runners race: each void intent is another's progress.
const maxVoidIntents = 100

func (e *Engine) takeTurn(ctx context.Context, job Job) (Report, error) {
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
		if e.journal != nil {
			e.journal.ExpectAppend()
		}
	}
	start.past.Bounced = job.bounced
	p, err := e.Prepare(ctx, job.Spec, start.past, job.Pin)
	if err != nil {
		return Report{refused: &start.work}, err
	}
	if len(p.problems) > 0 {
		return Report{Problems: p.problems, refused: p.lapsable(start.past)}, nil
	}
	if len(p.moves) > 0 {
		if err := e.begin(ctx, start.read, p); err != nil {
			return Report{refused: &p.work}, err
		}
		job.Progress(Writing{p.moves})
	}
	report := e.Execute(ctx, p)
	report.Warnings, report.sent = slices.Concat(report.Warnings, e.alreadyAtTarget(p), adoptions(p.work), turn.note(p.moves)), p.moves
	// Whoever adopts an unsettled entry has not heard of it before.
	unheardOf := slices.DeleteFunc(slices.Clone(p.work.Held), func(entry history.Entry) bool { return !p.work.Adopted[entry.Key] })
	report.Failures = append(report.Failures, heldNotices(e.heldEntries(ctx, job.Spec.Group, unheardOf))...)
	return report, nil
}
