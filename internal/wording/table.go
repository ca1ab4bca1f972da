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

// columns heads a table, so that a preview's cannot be taken for a result's.
type columns struct {
	from, to, replay, skip string
	// isPreview is true if a target can still change.
	isPreview bool
}

var (
	previewColumns = columns{"NOW", "TARGET", "TO REPLAY", "TO SKIP", true}
	doneColumns    = columns{"BEFORE", "RESET TO", "REPLAYED", "SKIPPED", false}
)

// table is indented, as Terraform wraps lines that are not.
func table(moves []*reset.Move, heads columns) string {
	shown := largest(moves, maxTableRows)
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "  PARTITION\t%s\t%s\t%s\t%s\n", heads.from, heads.to, heads.replay, heads.skip)
	for _, m := range shown {
		now, target, replayed, skipped := cells(m, heads)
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
		fmt.Fprintf(&text, "\n\nThese are the %d largest of %d partitions. The totals count them all.", len(shown), len(moves))
	}
	if heads.isPreview && slices.ContainsFunc(moves, func(m *reset.Move) bool { return len(m.Reject) > 0 }) {
		text.WriteString("\n\nFor a skip, TARGET is the group's first unfinished offset. Only the offsets that you name are skipped.")
	}
	if heads.isPreview && slices.ContainsFunc(moves, isEstimate) {
		text.WriteString("\n\n~ marks an estimate: the apply works the target out again, from where the group and the log stand by then.")
	}
	return text.String()
}

func cells(m *reset.Move, heads columns) (now, target, replayed, skipped string) {
	now, target, replayed, skipped = progress(m.Before[0].Position), fmt.Sprint(m.Offset), "?", "?"
	if m.Key.IsTopic() {
		now, target = "-", "delete"
	}
	if m.Estimate && heads.isPreview {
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
