package reset

import (
	"context"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// DryRun is a pin as a first run would take it.
type DryRun struct {
	Preview
	// GroupExists is false if a reset would have to create the group.
	GroupExists bool
	// Skip is no problem of the plan, as the reset can have a max_skip.
	Skip *UnaskedSkip
	// Rows has each partition of Moves and Unneeded, in order.
	Rows []Row
}

// Row is one partition of a dry run.
type Row struct {
	Key  names.Key
	Move *Move
	Now  position.Position
	// TargetTime is zero if no record is at the target, or it could not be found.
	TargetTime time.Time
	// RollbackRepeats is -1 if it cannot be measured.
	RollbackRepeats int64

	hasRecord bool
}

// DryRun lacks the times, which [Engine.AddTimes] finds.
func (p *Pin) DryRun() DryRun {
	spec := p.request
	spec.CreateGroup = true
	judged := p.judge(spec, run.Memory{})
	dry := DryRun{Preview: judged.preview(), GroupExists: p.survey.group.Type != kafka.NoGroup}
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
			row := Row{Key: partition, Move: m, Now: r.Position(), RollbackRepeats: none, hasRecord: isAlter(m) && m.Offset < r.After.End}
			if back, measured := r.DistanceTo(r.ResumePoint()); measured {
				row.RollbackRepeats = back.Replayed.Most
			}
			dry.Rows = append(dry.Rows, row)
		}
	}
	return dry
}

// AddTimes gives the rows the times of the records at their targets.
func (e *Engine) AddTimes(ctx context.Context, rows []Row) error {
	targets := map[names.Key][]int64{}
	for _, row := range rows {
		if row.hasRecord {
			targets[row.Key] = []int64{row.Move.Offset}
		}
	}
	timelines, err := position.SearchTimes(ctx, e.cluster, targets, position.Exactly)
	for i, row := range rows {
		rows[i].TargetTime, _ = timelines[row.Key].At(row.Move.Offset)
	}
	return err
}
