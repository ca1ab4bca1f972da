package reset

import (
	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// report is what came of the work, once its moves have their outcomes.
func (p *Prepared) report() Report {
	moves := make(map[names.Key]*Move, len(p.moves))
	for _, m := range p.moves {
		moves[m.Key] = m
	}
	changes, now := p.changes(), map[names.Key]*position.Position{}
	for _, held := range p.holds {
		now[held.Entry.Key] = held.Now
	}

	report := Report{Log: p.work.Commit(attemptsOf(p.moves), changes), Warnings: p.warnings}
	results := report.Log.Results()
	var noRollback []names.Key
	for _, entry := range results.Entries {
		m := moves[entry.Key]
		switch {
		case changes[entry.Key] != history.Unchanged:
			report.Failures = append(report.Failures, Held{entry, now[entry.Key]})
		case m != nil && !entry.IsSettled():
			report.Failures = append(report.Failures, Unsettled{entry, m.now})
		}
		if _, has := results.Rollback[entry.Key]; !has && m != nil && isAlter(m) && entry.MayHaveWritten() {
			noRollback = append(noRollback, entry.Key)
		}
	}
	report.Warnings = append(report.Warnings, caution(NoRollback, noRollback)...)
	return report
}

// changes says why each retry was held.
func (p *Prepared) changes() map[names.Key]history.Change {
	changes := make(map[names.Key]history.Change, len(p.holds))
	for _, held := range p.holds {
		changes[held.Entry.Key] = held.Entry.Held
	}
	return changes
}
