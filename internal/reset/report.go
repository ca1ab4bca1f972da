package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Report is what came of a job.
type Report struct {
	// Problems stopped the job at its check, so that nothing was written. There is then
	// no State, and the prior one stands, unless the spec continues.
	Problems []Problem
	State    run.State
	// Failures accounts for each entry that is not settled.
	Failures []Notice
	Warnings []Notice
	// Journal is zero without one.
	Journal JournalMark

	// refused is the work that Problems stopped, if it got that far.
	refused *run.Work
	// checked has the moves of a check that led to no write.
	checked, sent []*Move
}

// report is what came of the work, once its moves have their outcomes.
func (p *prepared) report() Report {
	report := Report{State: p.work.Commit(p.attempts()), Warnings: p.warnings, sent: p.moves}
	noRollback := where(p.moves, func(m *Move) bool {
		return isAlter(m) && m.MayHaveWritten() && m.Before[0].Rollback == none
	})
	report.Warnings = append(report.Warnings, caution(NoRollback, keysOf(noRollback))...)
	return report
}

// attempts has all that the work adds to its run. A move that has not been sent is intended.
func (p *prepared) attempts() run.Attempts {
	attempts := attemptsOf(slices.Concat(p.moves, p.unneeded))
	for _, held := range p.holds {
		attempts = append(attempts, p.work.Hold(held.Entry.Key, held.Entry.Hold))
	}
	return attempts
}

func (e *Engine) failures(ctx context.Context, job Job, report Report) (failures []Notice) {
	sent := map[names.Key]*Move{}
	for _, m := range report.sent {
		sent[m.Key] = m
	}
	var held []run.Entry
	for _, entry := range report.State.Results().Entries {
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
	ctx, cancel := context.WithTimeout(ctx, min(job.Budget, glanceTimeout))
	defer cancel()
	return append(failures, heldNotices(e.heldEntries(ctx, job.Spec.Group, held))...)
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

// adoptions has one notice for each apply whose attempts have settled some of the work.
func adoptions(work run.Work) (notices []Notice) {
	var stamps []run.Stamp
	keys := map[string][]names.Key{}
	for _, key := range names.SortedKeys(work.Adopted) {
		entry := work.Entry(key)
		if !entry.IsSettled() {
			continue // It has a notice of its own, or is tried again.
		}
		if keys[entry.ID] == nil {
			stamps = append(stamps, entry.Stamp)
		}
		keys[entry.ID] = append(keys[entry.ID], key)
	}
	for _, stamp := range stamps {
		notices = append(notices, Adopted{stamp, keys[stamp.ID]})
	}
	return notices
}
