package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Preview is what applying a reset would do.
type Preview struct {
	// MayWrite is true if anything is left to write, as far as the run says.
	MayWrite bool
	// Moves are to be written, and Unneeded are those that the direction leaves out.
	Moves, Unneeded []*Move
	// LeftWithoutOffset has the partitions that the moves leave unset in their topics.
	LeftWithoutOffset []names.Key
	// Problems may be gone by the time of the apply. Refusals are frozen in a pin, or
	// follow from the rules of a run.
	Problems, Refusals []Problem
	Notices            []Notice
}

func (p *prepared) preview() Preview {
	preview := Preview{MayWrite: p.work.MayWrite(), Moves: p.moves, Unneeded: p.unneeded, Notices: p.warnings}
	if p.spec.Pinned || p.work.IsForbidden() {
		preview.Refusals = p.problems
	} else {
		preview.Problems = p.problems
	}
	return preview
}

// Preview writes nothing. With a pin, its moves come from that alone.
func (e *Engine) Preview(ctx context.Context, job Job) (Preview, error) {
	read, unusable := e.recallForPlan(ctx, job)
	start, err := e.startFrom(ctx, job, read)
	if err != nil {
		return Preview{}, err
	}
	p, err := e.prepareForPlan(ctx, job, start)
	if err != nil {
		return Preview{}, err
	}

	preview := p.preview()
	preview.LeftWithoutOffset = e.leftWithoutOffset(ctx, p)
	if p.work.IsForbidden() {
		return preview, nil
	}
	if unusable != nil && p.work.MayWrite() {
		preview.Problems = append([]Problem{e.unusable(unusable)}, preview.Problems...)
	}
	// The apply settles an open intent before it holds anything.
	isOpen := func(entry run.Entry) bool { return read.IsOpen(entry.ID) }
	held := e.heldEntries(ctx, job.Spec.Group, slices.DeleteFunc(slices.Clone(p.work.Held), isOpen))
	preview.Notices = slices.Concat(
		e.journalNotices(job, start, unusable == nil), heldNotices(slices.Concat(p.holds, held)),
		adoptions(p.work), p.warnings, e.alreadyAtTarget(p), editNotices(p.work))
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
	p := &prepared{work: job.Decide()}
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

// siblingsTimeout is short: a partition that the reset does not touch must not
// hold up its plan.
const siblingsTimeout = 3 * time.Second

func (e *Engine) leftWithoutOffset(ctx context.Context, p *prepared) []names.Key {
	var siblings []names.Key
	for _, topic := range names.TopicsOf(keysOf(where(p.moves, isAlter))) {
		for _, key := range p.metadata.PartitionsOf(topic) {
			if _, read := p.readings[key]; !read {
				siblings = append(siblings, key)
			}
		}
	}
	offsets, _ := e.offsets.QueryGroup(ctx, p.spec.Group, shareoffsets.Only(siblings...), siblingsTimeout) // On any error it has no partitions.
	return offsets.Where(func(o shareoffsets.Offset) bool { return o.Err == nil && o.Start == none }).Partitions()
}
