package wording

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

var guardVerbs = map[reset.Guard]string{reset.MaxReplay: "replay", reset.MaxSkip: "skip"}

func (v Voice) brokenGuard(p reset.BrokenGuard) Note {
	why, detail := "it would %s %s, and %s is %d", fmt.Sprintf("Check the target. If it is right, raise %s.", p.Guard)
	if !p.Actual.IsExact() {
		why = "it would %s up to %s, and %s is %d"
		detail = fmt.Sprintf("The true figure lies in the range %s: Kafka tells how many records above the start offset are finished, and not which. "+
			"The limit applies to the worst case. Grant READ on topic __share_group_state for an exact count, or raise %s.", span(p.Actual), p.Guard)
	}
	return v.groupProblemOf(Kind(p.Guard)+" is exceeded", string(p.Guard), fmt.Sprintf(why, guardVerbs[p.Guard], count(p.Actual.Most, "offset"), p.Guard, p.Limit), writtenPart(p.Written)+detail)
}

// writtenPart opens the detail of a broken guard, if the run has written some of its count.
func writtenPart(written int64) string {
	if written == 0 {
		return ""
	}
	return fmt.Sprintf("The limit is for the whole run, and %d of those offsets are from what it has already written. ", written)
}
