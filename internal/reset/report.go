package reset

import (
	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// report is what came of the work, once its moves have their outcomes.
func (p *Prepared) report() Report {
	attempts, moves := make([]history.Attempt, len(p.moves)), make(map[names.Key]*Move, len(p.moves))
	for i, m := range p.moves {
		attempts[i], moves[m.Key] = m.Attempt, m
	}
	changes, now := map[names.Key]history.Change{}, map[names.Key]*position.Position{}
	for _, held := range p.holds {
		changes[held.Entry.Key], now[held.Entry.Key] = held.Entry.Held, held.Now
	}

	report := Report{Log: p.work.Commit(attempts, changes), Warnings: p.warnings}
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
