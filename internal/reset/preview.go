package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Preview is what applying a reset would do.
type Preview struct {
	// Runs is true if anything is left to write, as far as the history says.
	Runs bool
	// Moves are to be written, and Unneeded are those that the direction leaves out.
	Moves, Unneeded []*Move
	// LeftWithoutOffset has the partitions that the moves leave unset in their topics.
	LeftWithoutOffset []names.Key
	// Problems may be gone by the time of the apply. Refusals are frozen in a pin.
	Problems, Refusals []Problem
	Notices            []Notice
}

func (p *Prepared) preview() Preview {
	return Preview{Runs: p.work.Runs(), Moves: p.moves, Unneeded: p.unneeded, Notices: p.warnings}
}

// Preview writes nothing. With a pin, which may be nil, its moves and refusals come from
// that alone, and there is no error.
func (e *Engine) Preview(ctx context.Context, spec request.Spec, prior history.Log, pin *Pin) (Preview, error) {
	var ofJournal Preview
	past := e.previewJournal(ctx, spec, prior, pin, &ofJournal)
	var p *Prepared
	var preview Preview
	if pin != nil {
		p = pin.review(spec, past)
		preview = p.preview()
		preview.Refusals = p.problems
	} else {
		var err error
		if p, err = e.Prepare(ctx, spec, past, nil); err != nil {
			return Preview{}, err
		}
		preview = p.preview()
		preview.Problems = p.problems
	}
	preview.Problems, preview.LeftWithoutOffset = append(ofJournal.Problems, preview.Problems...), e.leftWithoutOffset(ctx, p)
	preview.Notices = slices.Concat(ofJournal.Notices, heldNotices(slices.Concat(p.holds, e.heldEntries(ctx, spec.Group, p.work.Held))),
		adoptions(p.work), p.warnings, e.alreadyAtTarget(p), editNotices(p.work))
	return preview, nil
}

// Forecast is as much of a preview as needs no cluster. The pin may be nil.
func Forecast(spec request.Spec, prior history.Log, pin *Pin) Preview {
	p := &Prepared{work: Decide(spec, prior, pin)}
	if pin != nil {
		p = pin.judge(spec, prior)
	}
	held := slices.Clone(p.holds)
	for _, entry := range p.work.Held {
		held = append(held, Held{Entry: entry})
	}
	preview := p.preview()
	preview.Refusals, preview.Notices = p.problems, slices.Concat(heldNotices(held), p.warnings, editNotices(p.work))
	return preview
}

// alreadyAtTarget is not needed with a journal and a trigger, which would have an
// earlier apply's attempt.
func (e *Engine) alreadyAtTarget(p *Prepared) []Notice {
	if e.journal != nil && p.work.Run.HasTrigger {
		return nil
	}
	return caution(AlreadyAtTarget, keysOf(where(p.moves, (*Move).findsItsTarget)))
}

// previewJournal returns what the apply would start from, as far as that can be told.
func (e *Engine) previewJournal(ctx context.Context, spec request.Spec, prior history.Log, pin *Pin, preview *Preview) history.Past {
	if e.journal == nil {
		return history.Past{Log: prior}
	}
	work := Decide(spec, prior, pin)
	read, err := e.journal.Recall(ctx, work.Run)
	if err != nil {
		if work.Runs() { // Otherwise the refresh has warned.
			preview.Problems = append(preview.Problems, e.unusable(err))
		}
		return history.Past{Log: prior}
	}

	s := newStart(spec, prior, pin, read)
	runs, copies := s.work.Runs(), prior.Unrecorded(work.Run, read.Recorded) != nil
	tell := func(condition bool, notice Notice) {
		if condition {
			preview.Notices = append(preview.Notices, notice)
		}
	}
	intent, blocked := s.blocker()
	tell(blocked, OpenIntent(intent))
	tell(runs && spec.Trigger == nil, Unprotected{})
	tell(copies, UncopiedHistory{e.journal.Topic})
	tell((runs || copies) && read.TopicID == "", MissingJournal{e.journal.Topic})
	if work.Runs() || copies {
		if err := e.journal.Check(ctx); err != nil {
			preview.Problems = append(preview.Problems, e.unusable(err))
		}
	}
	return s.past
}

// siblingsTimeout is short: a partition that the reset does not touch must not
// hold up its plan.
const siblingsTimeout = 3 * time.Second

func (e *Engine) leftWithoutOffset(ctx context.Context, p *Prepared) []names.Key {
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

// heldEntries reads where each held partition stands now.
func (e *Engine) heldEntries(ctx context.Context, group string, entries []history.Entry) []Held {
	var partitions []names.Key
	for _, entry := range entries {
		if !entry.Key.IsTopic() && entry.Lapse == nil {
			partitions = append(partitions, entry.Key)
		}
	}
	readings, _ := e.positions.Bounds(ctx, group, partitions) // Without them, the notices say "not read".
	held := make([]Held, len(entries))
	for i, entry := range entries {
		held[i].Entry = entry
		if r, read := readings[entry.Key]; read && r.Err() == nil {
			held[i].Now = new(r.Position())
		}
	}
	return held
}
