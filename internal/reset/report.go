package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/drift"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Report is what came of a job.
type Report struct {
	// Problems stopped the job at its check, so that nothing was written. There is then
	// no State, and the prior one stands, unless what was left has lapsed.
	Problems []Problem
	State    run.State
	Done     Done
	// Failures accounts for each entry that is not settled.
	Failures []Notice
	Warnings []Notice
	Journal  JournalMark
	// Epochs is nil unless some were learned.
	Epochs drift.Epochs
}

// HasState is false if the prior state stands.
func (r Report) HasState() bool { return r.State.ID != run.ID{} }

// Applied has what decides on the exit code, and on saving the state.
func (r Report) Applied(spec request.Spec) run.Applied {
	return run.Applied{
		HasState:   r.HasState(),
		HasFailed:  len(r.Problems)+len(r.Failures) > 0,
		HasWritten: r.State.Run.HasWritten(),
		Continues:  spec.Continue,
	}
}

// attempts has all that the work adds to its run. A move that has not been sent is intended.
func (v *verdict) attempts() run.Attempts {
	attempts := attemptsOf(slices.Concat(v.moves, v.unneeded))
	for _, held := range v.holds {
		attempts = append(attempts, v.work.Hold(held.Entry.Key, held.Entry.Hold))
	}
	return attempts
}

func (s *Session) failures(ctx context.Context) (failures []Notice) {
	sent := map[names.Key]*Move{}
	for _, m := range s.sent {
		sent[m.Key] = m
	}
	var held []run.Entry
	for _, entry := range s.state.Results().Entries {
		m := sent[entry.Key]
		if entry.IsSettled() {
			continue
		}
		if m != nil {
			failures = append(failures, Unsettled{entry, m.now})
		}
		if m == nil || entry.HasLapsed() {
			held = append(held, entry)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, min(s.job.Budget, briefReadTimeout))
	defer cancel()
	return append(failures, heldNotices(s.engine.heldEntries(ctx, s.job.Spec.Group, held))...)
}

// heldEntries reads where each held partition stands now.
func (e *Engine) heldEntries(ctx context.Context, group string, entries []run.Entry) []Held {
	var partitions []names.Key
	for _, entry := range entries {
		if !entry.Key.IsTopic() && !entry.HasLapsed() {
			partitions = append(partitions, entry.Key)
		}
	}
	readings, _ := e.positions.Bounds(ctx, group, partitions) // Without them, the notices say "not read".
	held := make([]Held, len(entries))
	for i, entry := range entries {
		held[i].Entry = entry
		if r, isRead := readings[entry.Key]; isRead && r.Err() == nil {
			held[i].Now = new(r.Position())
		}
	}
	return held
}
