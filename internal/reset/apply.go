package reset

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Job is one reset, to preview or to apply.
type Job struct {
	Spec  request.Spec
	Prior run.State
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
	// Journal is what the prior state remembers of its journal.
	Journal JournalMark

	// Written, if set, hears of the record once the writes have their outcomes, before the journal does.
	Written func(run.State)
	// Guard, if set, has the last word on the moves of a check that has found no problem.
	Guard func(moves []*Move) []Problem

	// clock, if set, is the time that a pin is read for.
	clock time.Time
	// pass is zero unless the job is one of a fleet's.
	pass pass
	// turnedAway is as in [run.Memory].
	turnedAway []string
	// formerMembers is the wait's seen.
	formerMembers map[string]kafka.Member
}

// Decide says what the job has to do, as far as its state and its pin tell.
func (job Job) Decide() run.Work {
	return run.Decide(job.Spec, run.Memory{State: job.Prior}, job.Pin.cluster())
}

// Apply waits for the group, checks a job and writes it. An error means that nothing
// was written. Once a write may have happened there is always a report, even if ctx has ended.
func (e *Engine) Apply(ctx context.Context, job Job) (Report, error) {
	report, err := e.attempt(ctx, job)
	if err != nil || len(report.Problems) > 0 && !job.Spec.Continue {
		return report, err
	}
	return e.conclude(ctx, job, report), nil
}

// attempt has as problems the errors that a job can go on from.
func (e *Engine) attempt(ctx context.Context, job Job) (Report, error) {
	report, err := e.applyOnceQuiet(ctx, job)
	unusable, isJournal := errors.AsType[UnusableJournal](err)
	switch {
	case err == nil:
	case ctx.Err() == nil && isJournal:
		report.Problems = []Problem{unusable}
	case ctx.Err() == nil && (job.Spec.Continue || job.pass != 0):
		report.Problems = []Problem{Unanswered{err, job.Budget}}
	default:
		return Report{}, err
	}
	return report, nil
}

func (e *Engine) conclude(ctx context.Context, job Job, report Report) Report {
	if job.Spec.Continue {
		report.State = e.lapse(job, report)
	}
	report.Failures = e.failures(ctx, job, report)
	e.finishJournal(ctx, job, &report)
	return report
}

func (e *Engine) applyOnceQuiet(ctx context.Context, job Job) (report Report, err error) {
	work := job.Decide()
	if job.KeepsResults || work.IsSettled() {
		return Report{State: work.Commit(nil)}, nil
	}
	if err := e.endUndoneRuns(ctx, job, work.Undoes()); err != nil {
		return Report{}, err
	}
	wait, stopWaiting := e.newWait(ctx, job)
	defer stopWaiting()
	job.formerMembers = wait.seen
	// A member can come back between the wait and the write.
	for range kafka.Poll(membersPollInterval).Tries(wait.over) {
		report, err = e.awaitQuiet(ctx, job, wait)
		if err == nil && report.Problems == nil {
			report, err = e.takeTurn(ctx, job)
		}
		if err != nil || !report.wasStoppedByConsumers() {
			break
		}
		if len(report.sent) > 0 {
			job.turnedAway = append(job.turnedAway, report.sent[0].ID)
		}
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
		report, err := e.try(ctx, job)
		if errors.Is(err, journal.ErrVoid) {
			continue
		}
		// A fleet has the journal, and too many groups to remember.
		if job.pass == 0 {
			report.Warnings = append(report.Warnings, turn.note(report)...)
		}
		return report, err
	}
	return Report{}, e.unusable(errors.New("other runners keep overtaking this one"))
}

// try is one pass from reading the journal to the outcome.
func (e *Engine) try(ctx context.Context, job Job) (Report, error) {
	start, p, err := e.catchUpAndGuess(ctx, job)
	if err != nil && start.work.ID == (run.ID{}) {
		return Report{}, err
	}
	if err != nil {
		return Report{refused: &start.work}, err
	}
	if start.isUndone() {
		return Report{Problems: []Problem{Undone{start.work.ID}}, refused: &start.work}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()

	if p == nil {
		if start.work.MayWrite() {
			job.Progress(Checking{})
		}
		if p, err = e.prepare(ctx, job, start); err != nil {
			return Report{refused: &start.work}, err
		}
	}
	if len(p.problems) == 0 && job.Guard != nil {
		p.problems = job.Guard(p.moves)
	}
	if len(p.problems) > 0 || job.pass == checking {
		return Report{Problems: p.problems, refused: p.lapsable(start.memory), checked: p.moves}, nil
	}
	report := Report{}
	if len(p.moves) == 0 {
		report = p.report()
	} else {
		if err := e.storeIntent(ctx, start.read, p); err != nil {
			return Report{refused: &p.work}, err
		}
		job.Progress(Writing{p.moves})
		e.writerFor(p).write(ctx, p.moves)
		p.warnings = append(p.warnings, e.endSessions(ctx, job, p.moves)...)
		e.acknowledge(ctx, p)
		report = p.report()
		if job.Written != nil {
			job.Written(report.State)
		}
		e.storeOutcome(ctx, p)
	}
	report.Warnings = slices.Concat(report.Warnings, e.alreadyAtTarget(p), adoptions(p.work))
	return report, nil
}
