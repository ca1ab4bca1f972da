package wording

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Accepted is shown in place of the outcome of an entry that a person has left as it is.
const Accepted = "accepted"

// Outcome is an entry's value in `outcomes`.
func Outcome(e run.Entry) string {
	if e.Accepted {
		return Accepted
	}
	if e.NotNeeded {
		return string(run.NotNeeded)
	}
	return string(e.Outcome)
}

// Error is an unsettled entry's value in `errors`. Unlike a message it is never reworded, as a released state must keep its results.
func Error(e run.Entry) string {
	if e.HasLapsed() {
		return fmt.Sprintf("%s (Held: it has lapsed.)", e.Err)
	}
	if e.Hold.Reason != run.NotHeld {
		return fmt.Sprintf("%s (Held: %s.)", e.Err, changes[e.Hold.Reason])
	}
	return e.Err.Error()
}

// maxRollbackRows keeps a rollback from burying the failures beside it.
const maxRollbackRows = 1000

// Failures words what a run left unsettled. If it has written, the rollback follows:
// an output would still have an earlier run's, as it keeps its value when its resource fails.
func (v Voice) Failures(report reset.Report) []Note {
	notes := v.Notices(report.Failures)
	for i := range notes {
		if !v.remembers() {
			notes[i].Detail += "\n\nAn action keeps no record: invoking it again writes every partition, also those that succeeded."
		}
	}
	if len(notes) == 0 || v.Stage == Action {
		return notes
	}
	results := report.State.Results()
	if len(results.Rollback) == 0 {
		return notes
	}
	detail := "Some of it was or may have been written. "
	if v.HasJournal {
		detail += v.howToUndo(report.State) + "Or reset "
	} else {
		detail += "To undo that, reset "
	}
	detail += "the group to the offsets of rollback_csv in state. " +
		"Do not take them from terraform output, which keeps its old value when a resource fails."
	if len(results.Rollback) <= maxRollbackRows {
		detail += " They are:" + offerCSV(results.Rollback)
	}
	return append(notes, Note{NamesGroup: true, Summary: fmt.Sprintf("The reset of group %q is incomplete, and can be undone", v.Spec.Group), Detail: detail})
}

// Tainted says how to go on from a first apply that saves its state and fails.
func (v Voice) Tainted(report reset.Report) []Note {
	if len(report.Failures) == 0 || v.Spec.Continue {
		return nil
	}
	detail := "The next apply replaces it, finds the run in the journal, and writes only the rest."
	if !report.Journal.HasAll {
		detail = "Run terraform untaint on it. The next apply then writes only the rest."
	}
	return []Note{{NamesGroup: true, Summary: fmt.Sprintf("Terraform marks the reset of group %q as tainted", v.Spec.Group), Detail: detail}}
}
