package reset

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// report is what came of the work, once its moves have their outcomes.
func (p *Prepared) report() Report {
	changes, now := p.changes(), map[names.Key]*position.Position{}
	for _, held := range p.holds {
		now[held.Entry.Key] = held.Now
	}

	report := Report{Log: p.work.Commit(p.attempts(), changes), Warnings: p.warnings}
	results := report.Log.Results()
	var noRollback []names.Key
	for _, entry := range results.Entries {
		m := p.byKey[entry.Key]
		switch {
		case changes[entry.Key] != history.Unchanged:
			report.Failures = append(report.Failures, Held{entry, now[entry.Key]})
		case m != nil && !entry.IsSettled():
			report.Failures = append(report.Failures, Unsettled{entry, m.now})
		case !entry.IsSettled() && p.work.Step(entry.Key).Earlier != nil:
			report.Failures = append(report.Failures, Unsettled{Entry: entry}) // The plan lacks its retry.
		}
		if _, has := results.Rollback[entry.Key]; !has && m != nil && isAlter(m) && entry.MayHaveWritten() {
			noRollback = append(noRollback, entry.Key)
		}
	}
	report.Warnings = append(report.Warnings, caution(NoRollback, noRollback)...)
	return report
}

func (p *Prepared) attempts() []history.Attempt {
	return attemptsOf(slices.Concat(p.moves, p.unneeded))
}

// changes says why each retry was held.
func (p *Prepared) changes() map[names.Key]history.Change {
	changes := make(map[names.Key]history.Change, len(p.holds))
	for _, held := range p.holds {
		changes[held.Entry.Key] = held.Entry.Held
	}
	return changes
}
