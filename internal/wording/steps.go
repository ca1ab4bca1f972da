package wording

import (
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// Step words a run's progress.
func (v Voice) Step(step reset.Step) string {
	switch s := step.(type) {
	case reset.WaitingForMembers:
		return fmt.Sprintf("Waiting up to %s more for %s to leave group %q: %s", s.Left.Round(time.Second), count(len(s.Members), "member"), s.Group, listMembers(s.Members))
	case reset.WaitingForRunner:
		return fmt.Sprintf("Waiting up to %s more for the outcome of %s in group %q, which %s started", s.Left.Round(time.Second), listKeys(s.Intent.Keys), v.Spec.Group, s.Intent.Actor)
	case reset.WatchingCommits:
		return fmt.Sprintf("Watching the commits of %q for %s, in case a consumer is running outside its group", s.Groups, reset.CommitWatch)
	case reset.Checking:
		return fmt.Sprintf("Checking group %q", v.Spec.Group)
	case reset.Writing:
		return fmt.Sprintf("Writing %s: %s\n%s", v.subject(), totals(s.Moves), table(s.Moves, previewColumns))
	}
	return "" // The linter checks that each type has a case.
}
