package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Preview is what applying a reset would do.
type Preview struct {
	// MayWrite is true if anything is left to write, as far as the run says.
	MayWrite bool
	// Moves are to be written, and Unneeded are those that the direction leaves out.
	Moves, Unneeded []*Move
	// FoundTopics has those that all_topics has just found in a group.
	FoundTopics []string
	// Problems may be gone by the time of the apply. Refusals are frozen in a pin, or
	// follow from the rules of a run.
	Problems, Refusals []Problem
	Notices            []Notice
}

func (p *prepared) preview() Preview {
	preview := Preview{MayWrite: p.work.MayWrite(), Moves: p.moves, Unneeded: p.unneeded, Notices: p.warnings}
	if p.work.ExpandsAllTopics && p.spec.AllTopics.Target.Kind != request.Undo {
		preview.FoundTopics = p.cluster.AllTopics
	}
	if p.spec.Pinned || p.work.IsForbidden() {
		preview.Refusals = p.problems
	} else {
		preview.Problems = p.problems
	}
	return preview
}

// Preview writes nothing. With a pin, its moves come from that alone.
func (e *Engine) Preview(ctx context.Context, job Job) (Preview, error) {
	surveyed := e.surveyAhead(ctx, job)
	if surveyed != nil {
		defer surveyed() //nolint:errcheck // To cancel it would cut the connections that other resets share.
	}
	read, unusable := e.recallForPlan(ctx, job)
	start, err := e.startFrom(ctx, job, read)
	if err != nil {
		return Preview{}, err
	}
	if read.Run.IsEmpty() {
		start.surveyed = surveyed
	}
	if start.isUndone() {
		return Preview{Problems: []Problem{Undone{start.work.ID}}}, nil
	}
	p, err := e.prepareForPlan(ctx, job, start)
	if err != nil {
		return Preview{}, err
	}

	preview := p.preview()
	if p.work.IsForbidden() {
		return preview, nil
	}
	members, rights := e.lookAhead(ctx, p)
	preview.Problems = append(preview.Problems, members...)
	if unusable != nil && p.work.MayWrite() {
		preview.Problems = append([]Problem{e.unusable(unusable)}, preview.Problems...)
	}
	// The apply settles an open intent before it holds anything.
	isOpen := func(entry run.Entry) bool { return read.IsOpen(entry.ID) }
	held := e.heldEntries(ctx, job.Spec.Group, slices.DeleteFunc(slices.Clone(p.work.Held), isOpen))
	preview.Notices = slices.Concat(
		rights, e.journalNotices(job, start, unusable == nil), heldNotices(slices.Concat(p.holds, held)),
		adoptions(p.work), p.warnings, e.skippedTransactions(ctx, p.moves), e.alreadyAtTarget(p), editNotices(p.work))
	return preview, nil
}

// recallForPlan can return a read beside the reason why an apply could not add to it.
func (e *Engine) recallForPlan(ctx context.Context, job Job) (journal.Snapshot, error) {
	work := job.Decide()
	if e.journal == nil || work.IsSettled() {
		return journal.Snapshot{}, nil
	}
	read, err := e.journal.Recall(ctx, work.ID)
	if err != nil {
		return journal.Snapshot{}, err
	}
	return read, e.journal.Check(ctx)
}

func (e *Engine) prepareForPlan(ctx context.Context, job Job, start start) (*prepared, error) {
	if job.Pin == nil {
		return e.prepare(ctx, job, start)
	}
	reviewed, err := e.reviewed(ctx, job)
	if err != nil {
		return nil, err
	}
	return judge(job.Spec, start.work, job.Pin.survey, reviewed), nil
}

func (e *Engine) journalNotices(job Job, start start, isUsable bool) []Notice {
	intent, isBlocked := start.blocker()
	switch {
	case isBlocked:
		return []Notice{OpenIntent(intent)}
	case !start.work.MayWrite():
	case e.journal == nil && job.Spec.Invocation == "":
		return []Notice{Unprotected{}}
	case e.journal != nil && isUsable && start.read.TopicID == "":
		return []Notice{MissingJournal{e.journal.Topic}}
	}
	return nil
}

// Forecast is as much of a preview as needs no cluster.
func Forecast(job Job) Preview {
	p := &prepared{spec: job.Spec, work: job.Decide()}
	if p.work.IsForbidden() {
		// The journal may know better.
		return Preview{Problems: forbidden(p.work)}
	}
	if job.Pin != nil {
		p = job.Pin.judge(job.Spec, run.Memory{State: job.Prior})
	}
	held := slices.Clone(p.holds)
	for _, entry := range p.work.Held {
		held = append(held, Held{Entry: entry})
	}
	preview := p.preview()
	preview.Notices = slices.Concat(heldNotices(held), p.warnings, editNotices(p.work))
	return preview
}

// alreadyAtTarget is not needed with a journal, which would have an earlier apply's attempt.
func (e *Engine) alreadyAtTarget(p *prepared) []Notice {
	if e.journal != nil {
		return nil
	}
	return caution(AlreadyAtTarget, keysOf(where(p.moves, (*Move).findsItsTarget)))
}

// lookAhead finds what would stop the apply, and the check has not: missing rights, and the
// members that a pin leaves out. What it cannot read, the apply reports.
func (e *Engine) lookAhead(ctx context.Context, p *prepared) (problems []Problem, notices []Notice) {
	if len(p.moves) == 0 {
		return nil, nil
	}
	group := p.group
	if p.spec.Pinned {
		group, _ = e.cluster.Inspect(ctx, p.spec.Group)
	}
	if p.spec.Pinned && len(group.Members) > 0 {
		problems = []Problem{ActiveGroup{group.Members}}
	}
	if lacking, _ := e.cluster.Lacking(ctx, e.rightsFor(p), group); len(lacking) > 0 {
		notices = []Notice{MissingRights{lacking}}
	}
	return problems, notices
}

// skippedTransactions finds the moves that go forward past the start of an open transaction.
func (e *Engine) skippedTransactions(ctx context.Context, moves []*Move) (notices []Notice) {
	targets := map[names.Key]int64{}
	for _, m := range where(moves, isAlter) {
		if len(m.Before) > 0 && m.Offset > m.Before[0].Rollback {
			targets[m.Key] = m.Offset
		}
	}
	open, _ := e.cluster.OpenTransactions(ctx, targets) // It stops nothing.
	for _, key := range names.SortedKeys(open) {
		notices = append(notices, SkippedTransaction{key, open[key]})
	}
	return notices
}

func (e *Engine) rightsFor(p *prepared) (needed []kafka.ACL) {
	if slices.ContainsFunc(p.moves, isAlter) {
		needed = append(needed, kafka.ACL{Operation: "READ", Resource: "group", Name: p.spec.Group})
	}
	if slices.ContainsFunc(p.moves, isDelete) {
		needed = append(needed, kafka.ACL{Operation: "DELETE", Resource: "group", Name: p.spec.Group})
	}
	for _, topic := range names.TopicsOf(keysOf(p.moves)) {
		needed = append(needed, kafka.ACL{Operation: "READ", Resource: "topic", Name: topic})
	}
	if e.journal != nil {
		needed = append(needed, kafka.ACL{Operation: "WRITE", Resource: "topic", Name: e.journal.Topic})
	}
	return needed
}
