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

// Preview is what applying a reset would do now. Its problems may be gone by the
// time of the apply.
type Preview struct {
	Moves []*Move
	// LeftWithoutOffset has the partitions that the moves leave unset in their topics.
	LeftWithoutOffset []names.Key
	Problems          []Problem
	Notices           []Notice
}

// Preview writes nothing.
func (e *Engine) Preview(ctx context.Context, spec request.Spec, prior history.Log) (Preview, error) {
	var preview Preview
	p, err := e.Prepare(ctx, spec, e.previewJournal(ctx, spec, prior, &preview))
	if err != nil {
		return Preview{}, err
	}
	preview.Moves, preview.LeftWithoutOffset, preview.Problems = p.moves, e.leftWithoutOffset(ctx, p), append(preview.Problems, p.problems...)
	for _, held := range slices.Concat(p.holds, e.heldEntries(ctx, spec.Group, p.work.Held)) {
		preview.Notices = append(preview.Notices, held)
	}
	preview.Notices = slices.Concat(preview.Notices, adoptions(p.work), p.warnings, editNotices(p.work))
	return preview, nil
}

// previewJournal returns what the apply would start from, as far as that can be told.
func (e *Engine) previewJournal(ctx context.Context, spec request.Spec, prior history.Log, preview *Preview) history.Past {
	if e.journal == nil {
		return history.Past{Log: prior}
	}
	work := history.Decide(spec, prior)
	read, err := e.journal.Recall(ctx, work.Run)
	if err != nil {
		if work.Runs() { // Otherwise the refresh has warned.
			preview.Problems = append(preview.Problems, e.unusable(err))
		}
		return history.Past{Log: prior}
	}

	s := newStart(spec, prior, read)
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
		if !entry.Key.IsTopic() {
			partitions = append(partitions, entry.Key)
		}
	}
	readings, _ := e.positions.Read(ctx, group, partitions) // Without them, the notices say "not read".
	held := make([]Held, len(entries))
	for i, entry := range entries {
		held[i].Entry = entry
		if r, read := readings[entry.Key]; read && r.Err() == nil {
			held[i].Now = new(r.Position())
		}
	}
	return held
}
