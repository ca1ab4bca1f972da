package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Preview is what applying a reset would do.
type Preview struct {
	// MayWrite is true if anything is left to write, as far as the run says.
	MayWrite bool
	// Moves are to be written, and Unneeded are those that the direction leaves out.
	Moves, Unneeded []*Move
	Count           Count
	// Problems may be gone by the time of the apply. Refusals are frozen in a pin, or
	// follow from the rules of a run.
	Problems, Refusals []Problem
	Notices            []Notice
}

func (v *verdict) preview() Preview {
	preview := Preview{MayWrite: v.work.MayWrite(), Moves: v.moves, Unneeded: v.unneeded, Count: countOf(v.work, v.moves), Notices: v.warnings}
	if v.work.IsForbidden() {
		preview.Refusals = v.problems
	} else {
		preview.Problems = v.problems
	}
	return preview
}

// frozenPreview is for a pin's own survey, whose problems no change in the cluster cures.
func (v *verdict) frozenPreview() Preview {
	preview := v.preview()
	preview.Problems, preview.Refusals = nil, v.problems
	return preview
}

// Preview writes nothing. With a pin, its moves come from that alone, unless it is an old one.
func (e *Engine) Preview(ctx context.Context, job Job) (Preview, error) {
	work := job.Decide()
	surveyed := e.surveyAhead(ctx, job, work)
	if surveyed != nil {
		defer surveyed() //nolint:errcheck // To cancel it would cut the connections that other resets share.
	}
	read, unusable := e.readForPlan(ctx, work)
	start, err := e.startFrom(ctx, job, read, nil)
	if err != nil {
		return Preview{}, err
	}
	if read.Run.IsEmpty() {
		start.surveyed = surveyed
	}
	if start.isUndone() {
		return Preview{Problems: []Problem{Undone{start.work.ID}}}, nil
	}
	v, preview, err := e.judgeForPlan(ctx, job, start)
	if err != nil || v.work.IsForbidden() {
		return preview, err
	}
	vanished, err := e.checkAdoption(ctx, v.work)
	if err != nil || vanished != nil {
		preview.Problems = slices.Concat(vanished, preview.Problems)
		return preview, err
	}

	members, rights := e.lookAhead(ctx, v)
	preview.Problems = append(preview.Problems, members...)
	if unusable != nil && v.work.MayWrite() {
		preview.Problems = append([]Problem{e.unusable(unusable)}, preview.Problems...)
	}
	// The apply settles an open intent before it holds anything.
	isOpen := func(entry run.Entry) bool { return read.IsOpen(entry.ID) }
	held := e.heldEntries(ctx, job.Spec.Group, slices.DeleteFunc(slices.Clone(v.work.Held), isOpen))
	preview.Notices = slices.Concat(
		rights, e.journalNotices(job, start), heldNotices(slices.Concat(v.holds, held)),
		e.foreseeRejection(ctx, job.Spec.Group, v.moves), replayedSkips(start, v.moves),
		adoptions(v.work), v.warnings, e.skippedTransactions(ctx, v.moves), e.alreadyAtTarget(v), editNotices(v.work))
	return preview, nil
}

// surveyAhead does not wait for the history, which has nothing of most runs that are planned. It
// returns nil if there is nothing to survey.
func (e *Engine) surveyAhead(ctx context.Context, job Job, work run.Work) func() (Judge, error) {
	if job.Pin != nil || work.IsForbidden() || !needsCheck(work) || work.HasWritten() {
		return nil
	}
	return kafka.Async(func() (Judge, error) {
		return e.surveyOne(ctx, question{spec: job.Spec, memory: run.Memory{State: job.Prior}, work: work})
	})
}

// readForPlan can return a read beside the reason why an apply could not add to it.
func (e *Engine) readForPlan(ctx context.Context, work run.Work) (journal.Snapshot, error) {
	if work.IsSettled() {
		return journal.Snapshot{}, nil
	}
	read, err := e.history.ReadRecent(ctx, work.ID)
	if err != nil {
		return journal.Snapshot{}, err
	}
	return read, e.history.Check(ctx)
}

// judgeForPlan reads the cluster unless a pin has just done so. Only what is frozen in the pin is a refusal.
func (e *Engine) judgeForPlan(ctx context.Context, job Job, start start) (*verdict, Preview, error) {
	if job.Pin != nil {
		reviewed, err := e.review(ctx, job)
		if err != nil {
			return nil, Preview{}, err
		}
		frozen := Judge{job.Spec, start.work, job.Pin.survey, reviewed}.decide()
		if !job.IsPinOld || slices.ContainsFunc(frozen.problems, outlastsAReading) {
			return frozen, frozen.frozenPreview(), nil
		}
	}
	v, err := e.check(ctx, job, start)
	if err != nil {
		return nil, Preview{}, err
	}
	return v, v.preview(), nil
}

// outlastsAReading is false for a problem that a new reading of the group judges afresh.
func outlastsAReading(problem Problem) bool {
	_, isGuard := problem.(BrokenGuard)
	return !isGuard
}

func (e *Engine) journalNotices(job Job, start start) []Notice {
	intent, isBlocked := start.blocker()
	switch {
	case isBlocked:
		return []Notice{OpenIntent(intent)}
	case !start.work.MayWrite():
	case !e.history.IsDurable() && job.Spec.Invocation == "":
		return []Notice{Unprotected{}}
	}
	return nil
}

// Forecast is as much of a preview as needs no cluster.
func Forecast(job Job) Preview {
	v := &verdict{spec: job.Spec, work: job.Decide()}
	if v.work.IsForbidden() {
		// The journal may know better.
		return Preview{Problems: forbidden(v.work)}
	}
	if job.Pin != nil {
		v = job.Pin.judge(job.Spec, run.Memory{State: job.Prior})
	}
	held := slices.Clone(v.holds)
	for _, entry := range v.work.Held {
		held = append(held, Held{Entry: entry})
	}
	preview := v.frozenPreview()
	preview.Notices = slices.Concat(heldNotices(held), v.warnings, editNotices(v.work))
	return preview
}

// alreadyAtTarget is not needed with a journal, which would have an earlier apply's attempt.
func (e *Engine) alreadyAtTarget(v *verdict) []Notice {
	if e.history.IsDurable() {
		return nil
	}
	return caution(AlreadyAtTarget, keysOf(where(v.moves, (*Move).findsItsTarget)))
}

// lookAhead finds what would stop the apply, and the check has not: missing rights, and the
// members that a pin leaves out. What it cannot read, the apply reports.
func (e *Engine) lookAhead(ctx context.Context, v *verdict) (problems []Problem, notices []Notice) {
	if len(v.moves) == 0 {
		return nil, nil
	}
	group := v.group
	if v.spec.Pinned {
		group, _ = e.inspect(ctx, v.spec.Group)
	}
	if len(group.Members) > 0 && len(v.group.Members) == 0 {
		problems = []Problem{ActiveGroup{group.Members}}
	}
	if lacking, _ := e.cluster.Lacking(ctx, e.rightsFor(v), group); len(lacking) > 0 {
		notices = []Notice{MissingRights{lacking}}
	}
	return problems, notices
}

// skippedTransactions finds the moves that go forward past the start of an open transaction.
func (e *Engine) skippedTransactions(ctx context.Context, moves []*Move) []Notice {
	open, _ := e.waves.transactions.Ask(ctx, ForwardTargets(moves)) // It stops nothing.
	return transactionNotices(open)
}

// SkippedTransactions has those of many groups' [ForwardTargets], in their order and from one read.
func (e *Engine) SkippedTransactions(ctx context.Context, targets []map[names.Key]int64) [][]Notice {
	open, _ := e.findOpenTransactions(ctx, targets) // It stops nothing.
	notices := make([][]Notice, len(targets))
	for i := range open {
		notices[i] = transactionNotices(open[i])
	}
	return notices
}

// ForwardTargets has the offsets of the moves that pass records.
func ForwardTargets(moves []*Move) map[names.Key]int64 {
	targets := map[names.Key]int64{}
	for _, m := range where(moves, isAlter) {
		if len(m.Before) > 0 && m.Offset > m.Before[0].Rollback {
			targets[m.Key] = m.Offset
		}
	}
	return targets
}

func transactionNotices(open map[names.Key]kafka.OpenTransaction) (notices []Notice) {
	for _, key := range names.SortedKeys(open) {
		notices = append(notices, SkippedTransaction{key, open[key]})
	}
	return notices
}
