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
	if work := history.Decide(spec, prior); !work.Runs() {
		return Preview{Notices: e.noticesOf(ctx, spec.Group, work)}, nil
	}
	p, err := e.Prepare(ctx, spec, prior)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Moves: p.moves, LeftWithoutOffset: e.leftWithoutOffset(ctx, p), Problems: p.problems}
	for _, held := range p.holds {
		preview.Notices = append(preview.Notices, held)
	}
	preview.Notices = slices.Concat(preview.Notices, p.warnings, e.noticesOf(ctx, spec.Group, p.work))
	return preview, nil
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

// noticesOf is [NoticesOf], with where each held partition stands now.
func (e *Engine) noticesOf(ctx context.Context, group string, work history.Work) []Notice {
	var partitions []names.Key
	for _, entry := range work.Held {
		if !entry.Key.IsTopic() {
			partitions = append(partitions, entry.Key)
		}
	}
	readings, _ := e.positions.Read(ctx, group, partitions) // Without them, the notices say "not read".
	return noticesOf(work, readings)
}
