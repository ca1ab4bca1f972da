package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

const maxTableRows = 20

// table is indented, as Terraform wraps lines that are not.
func table(moves []*reset.Move) string {
	shown := largest(moves, maxTableRows)
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "  PARTITION\tNOW\tTARGET\tREPLAYED\tSKIPPED\n")
	for _, m := range shown {
		now, target, replayed, skipped := cells(m)
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", m.Key, now, target, replayed, skipped)
	}
	total, unmeasured := reset.Measure(moves)
	replayed, skipped := span(total.Replayed), span(total.Skipped)
	if len(unmeasured) > 0 {
		replayed, skipped = "?", "?"
	}
	fmt.Fprintf(table, "  total\t\t\t%s\t%s", replayed, skipped)
	table.Flush()

	if len(shown) < len(moves) {
		fmt.Fprintf(&text, "\n\nThese are the %d largest of %d moves. The totals count them all.", len(shown), len(moves))
	}
	if slices.ContainsFunc(moves, isEstimate) {
		text.WriteString("\n\n~ marks an estimate: the target is worked out when the reset is applied.")
	}
	return text.String()
}

func cells(m *reset.Move) (now, target, replayed, skipped string) {
	now, target, replayed, skipped = progress(m.Before[0].Position), fmt.Sprint(m.Offset), "?", "?"
	if m.Key.IsTopic() {
		now, target = "-", "delete"
	}
	if m.Estimate {
		target = "~" + target
	}
	if m.Measured {
		replayed, skipped = span(m.Distance.Replayed), span(m.Distance.Skipped)
	}
	return now, target, replayed, skipped
}

// largest keeps the moves in order if they all fit.
func largest(moves []*reset.Move, rows int) []*reset.Move {
	if len(moves) <= rows {
		return moves
	}
	return slices.SortedStableFunc(slices.Values(moves), func(a, b *reset.Move) int { return cmp.Compare(size(b), size(a)) })[:rows]
}

// size ranks moves for a table that cannot show them all. Deletes come first.
func size(m *reset.Move) uint64 {
	if m.Key.IsTopic() {
		return ^uint64(0)
	}
	return uint64(max(m.Replayed, m.Skipped))
}
