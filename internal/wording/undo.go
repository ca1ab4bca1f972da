package wording

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

func (v Voice) nothingToUndo(p reset.NothingToUndo) Note {
	switch {
	case p.Unread != "":
		return v.groupProblem("", "the run to undo could not be read",
			fmt.Sprintf("undo takes its offsets from the journal: %s. Without the journal, give that run's rollback_csv to parse_offsets_csv.", p.Unread))
	case p.HasWritten && v.InFleet:
		return v.groupProblem("", "the run to undo has no earlier offsets",
			describeRun(p.Run)+" found the group without offsets. Leave the group out with exclude_pattern. To remove its offsets again, give it a reset of its own with delete = true.")
	case p.HasWritten:
		return v.groupProblem("", "the run to undo has no earlier offsets",
			describeRun(p.Run)+" found the group without offsets. To remove its offsets again, use delete = true.")
	}
	return v.groupProblem("", "there is nothing to undo",
		describeRun(p.Run)+" has written nothing to this group, as far as the journal knows. Check the spelling: share_group_resets lists the runs. "+mayHaveExpired)
}

// skipOfUndo keeps the figure of an undo that goes forward from reading as a loss.
func skipOfUndo(undoes []string, total reset.Tally) []string {
	if len(undoes) == 0 || total.Skipped.Most == 0 {
		return nil
	}
	return []string{"What the undo skips had already been finished, or skipped, before the run that it undoes."}
}
