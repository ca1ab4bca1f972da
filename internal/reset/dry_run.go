package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// DryRun is a pin as a first run would take it.
type DryRun struct {
	Preview
	// GroupExists is false if a reset would have to create the group.
	GroupExists bool
	// Members were in the group when the pin was read.
	Members []kafka.Member
	// Skip is no problem of the plan, as the reset can have a max_skip.
	Skip *UnaskedSkip
	// Rows has each partition of Moves and Unneeded, in order.
	Rows []Row
}

// Row is one partition of a dry run.
type Row struct {
	Key  names.Key
	Move *Move
	Now  place.Position
	// TargetTime is zero if no record is at the target, or it could not be found.
	TargetTime time.Time
	// RollbackRepeats is -1 if it cannot be measured.
	RollbackRepeats int64

	log kafka.Log
}

// DryRun lacks what [Engine.Annotate] finds.
func (p *Pin) DryRun() DryRun {
	spec := p.request
	spec.CreateGroup = true
	judged := p.judge(spec, run.Memory{})
	dry := DryRun{Preview: judged.frozenPreview(), GroupExists: p.survey.group.Type != kafka.NoGroup, Members: p.members}
	for _, problem := range judged.problems {
		if skip, is := problem.(UnaskedSkip); is {
			dry.Skip = &skip
		} else {
			dry.Problems = append(dry.Problems, problem)
		}
	}
	for _, key := range names.SortedKeys(judged.byKey) {
		m := judged.byKey[key]
		for _, partition := range m.Partitions() {
			r := p.survey.readings[partition]
			row := Row{Key: partition, Move: m, Now: r.Position(), RollbackRepeats: none, log: r.After}
			if back, measured := r.DistanceTo(r.ResumePoint()); measured {
				row.RollbackRepeats = back.Replayed.Most
			}
			dry.Rows = append(dry.Rows, row)
		}
	}
	return dry
}

// Annotate adds what a pin does not hold: the times of the records at the targets, what
// becomes of those that it rejects, the skips that an undo replays, and the open transactions that it skips.
func (e *Engine) Annotate(ctx context.Context, spec request.Spec, dry *DryRun) error {
	targets, logs := map[names.Key]int64{}, map[names.Key]kafka.Log{}
	for _, row := range dry.Rows {
		if isAlter(row.Move) && row.log.Start <= row.Move.Offset && row.Move.Offset < row.log.End {
			targets[row.Key], logs[row.Key] = row.Move.Offset, row.log
		}
	}
	times, err := e.positions.TimesAt(ctx, targets, logs)
	for i, row := range dry.Rows {
		dry.Rows[i].TargetTime = times[row.Key]
	}
	dry.Notices = slices.Concat(dry.Notices, e.foreseeRejection(ctx, spec.Group, dry.Moves),
		e.SkipsReplayedByUndo(ctx, spec, dry.Moves), e.skippedTransactions(ctx, dry.Moves))
	return err
}
