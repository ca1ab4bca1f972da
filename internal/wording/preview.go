package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// Preview words a plan.
func (v Voice) Preview(preview reset.Preview) (notes []Note) {
	if len(preview.Moves) > 0 {
		detail := table(preview.Moves)
		if left := preview.LeftWithoutOffset; len(left) > 0 {
			detail += fmt.Sprintf("\n\nLeft with no offset: %s. Once other partitions of its topic are reset, Kafka may start "+
				"such a partition from 0, whatever share.auto.offset.reset says.", listKeys(left))
		}
		notes = []Note{{NamesGroup: true, Summary: v.summary(preview.Moves), Detail: detail}}
	}
	return slices.Concat(notes, v.Problems(preview.Problems), v.Notices(preview.Notices))
}

// Step words a run's progress.
func (v Voice) Step(step reset.Step) string {
	switch s := step.(type) {
	case reset.WaitingForMembers:
		return fmt.Sprintf("Waiting up to %s more for %s to leave group %q: %s", s.Left.Round(time.Second), count(len(s.Members), "member"), s.Group, listMembers(s.Members))
	case reset.WaitingForRunner:
		return fmt.Sprintf("Waiting up to %s more for the outcome of %s in group %q, which %s started", s.Left.Round(time.Second), listKeys(s.Intent.Keys), v.Spec.Group, s.Intent.Actor)
	case reset.Checking:
		return fmt.Sprintf("Checking group %q", v.Spec.Group)
	case reset.Writing:
		return v.summary(s.Moves) + "\n" + table(s.Moves)
	}
	return "" // The linter checks that each type has a case.
}

func (v Voice) summary(moves []*reset.Move) string {
	total, unmeasured := reset.Measure(moves)
	summary := fmt.Sprintf("Reset of group %q: %d replayed, %d skipped", v.Spec.Group, total.Replayed, total.Skipped)
	if len(unmeasured) > 0 {
		summary += fmt.Sprintf(", %d of %d entries not measured", len(unmeasured), len(moves))
	}
	if slices.ContainsFunc(moves, isEstimate) {
		summary += " (estimate)"
	}
	return summary
}

func isEstimate(m *reset.Move) bool { return m.Estimate }

const maxTableRows = 20

// table is indented, as Terraform wraps lines that are not.
func table(moves []*reset.Move) string {
	shown := moves
	if len(shown) > maxTableRows {
		shown = slices.SortedStableFunc(slices.Values(shown), func(a, b *reset.Move) int { return cmp.Compare(size(b), size(a)) })[:maxTableRows]
	}

	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "  PARTITION\tNOW\tTARGET\tREPLAYED\tSKIPPED\n")
	for _, m := range shown {
		now, target, replayed, skipped := progress(m.Before[0].Position), fmt.Sprint(m.Offset), "?", "?"
		if m.Key.IsTopic() {
			now, target = "-", "delete"
		}
		if m.Estimate {
			target = "~" + target
		}
		if d, ok := m.Distance(); ok {
			replayed, skipped = fmt.Sprint(d.Replayed), fmt.Sprint(d.Skipped)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", m.Key, now, target, replayed, skipped)
	}
	total, _ := reset.Measure(moves)
	fmt.Fprintf(table, "  total\t\t\t%d\t%d", total.Replayed, total.Skipped)
	table.Flush()

	if len(shown) < len(moves) {
		fmt.Fprintf(&text, "\n\nThese are the %d largest of %d moves. The totals count them all.", len(shown), len(moves))
	}
	if slices.ContainsFunc(moves, isEstimate) {
		text.WriteString("\n\n~ marks an estimate: the target is worked out when the reset is applied.")
	}
	return text.String()
}

// size ranks moves for a table that cannot show them all. Deletes come first.
func size(m *reset.Move) uint64 {
	if m.Key.IsTopic() {
		return ^uint64(0)
	}
	d, _ := m.Distance()
	return uint64(max(d.Replayed, d.Skipped))
}
