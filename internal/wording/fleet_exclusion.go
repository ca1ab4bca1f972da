package wording

import (
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// maxExcluded keeps the line short enough to paste.
const maxExcluded = 100

// isStuck reports whether a group has a problem that neither waiting nor another apply cures.
func isStuck(problems []reset.Problem) bool {
	return slices.ContainsFunc(problems, func(problem reset.Problem) bool {
		switch p := problem.(type) {
		case reset.StalePlan:
			return p.Reason == reset.LeftTheLog
		case reset.NothingToUndo:
			return p.HasWritten
		case reset.NoRollbackThere:
			return true
		default:
			return false
		}
	})
}

// goOnWithout gives the line that leaves out some groups, and those that are left out already. It is
// empty if no group would be left.
func (f FleetVoice) goOnWithout(groups []string) []Note {
	if f.Plan == nil || len(groups) == 0 || len(groups) >= f.Plan.Groups || len(groups) > maxExcluded {
		return nil
	}
	return []Note{{
		Summary: fmt.Sprintf("The rest of the fleet can go on without %s", count(len(groups), "group")),
		Detail: "Set this in the share_fleet_plan, keep the trigger, and apply again:" + offer(excludeGroupsLine(groups, f.Plan.Selection.Exclude)) +
			"A group that is left out stays as it is. To move it, give it a reset of its own.",
	}}
}
