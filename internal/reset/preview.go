package reset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Preview says what applying spec would do now. It writes nothing. Problems are
// notes like any other, because they may be gone by the time of the apply.
func (e *Engine) Preview(ctx context.Context, spec Spec, prior Record) ([]Note, error) {
	if work := Decide(spec, prior); !work.Runs() {
		return e.notesOf(ctx, work), nil
	}
	c, err := e.check(ctx, spec, prior)
	if err != nil {
		return nil, err
	}
	var notes []Note
	if len(c.moves) > 0 {
		detail := c.table()
		if left := e.leftWithoutOffset(ctx, c); len(left) > 0 {
			detail += fmt.Sprintf("\n\nLeft with no offset: %s. Once other partitions of its topic are reset, Kafka may start "+
				"such a partition from 0, whatever share.auto.offset.reset says.", listKeys(left))
		}
		notes = append(notes, Note{Summary: c.summary(), Detail: detail})
	}
	for _, problem := range c.problems {
		notes = append(notes, problem.foreseen(spec))
	}
	return slices.Concat(notes, c.holds, c.warnings, e.notesOf(ctx, c.work)), nil
}

// foreseen rewords a problem for a plan. Terraform also shows a plan's warnings at
// the end of the apply, so members that are waited for must not read as a failure.
func (n Note) foreseen(spec Spec) Note {
	if n.Cause == hasMembers && spec.WaitForEmpty > 0 {
		n.Summary = strings.NewReplacer(" was not reset: it has ", " is waited for, as it has ", " was not copied: it has ", " is waited for, as it has ").Replace(n.Summary)
		return n
	}
	n.Summary = strings.Replace(n.Summary, " was not ", " cannot be ", 1)
	n.Detail += " If this still holds at apply, nothing will be written."
	return n
}

// siblingsTimeout is short: a partition that the reset does not touch must not
// hold up its plan.
const siblingsTimeout = 3 * time.Second

// leftWithoutOffset lists the partitions that the reset leaves unset in its topics.
func (e *Engine) leftWithoutOffset(ctx context.Context, c *checked) (left []Key) {
	var moved []shareoffsets.Partition
	for _, m := range c.moves {
		if !m.key.isTopic() {
			moved = append(moved, m.key.partition())
		}
	}
	var siblings []shareoffsets.Partition
	for _, topic := range shareoffsets.TopicsOf(moved) {
		for _, p := range c.metadata.PartitionsOf(topic) {
			if _, read := c.readings[p]; !read {
				siblings = append(siblings, p)
			}
		}
	}
	offsets, err := e.reader.QueryGroup(ctx, c.spec.Group, shareoffsets.Only(siblings...), siblingsTimeout)
	if err != nil || offsets.Err != nil {
		return nil
	}
	for _, p := range siblings {
		if offset := offsets.Partitions[p]; offset.Err == nil && offset.Start == none {
			left = append(left, keyOf(p))
		}
	}
	return left
}

func (c *checked) summary() string {
	total, unmeasured := measure(c.moves)
	summary := fmt.Sprintf("Reset of group %q: %d replayed, %d skipped", c.spec.Group, total.replayed, total.skipped)
	if len(unmeasured) > 0 {
		summary += fmt.Sprintf(", %d of %d entries not measured", len(unmeasured), len(c.moves))
	}
	if slices.ContainsFunc(c.moves, isEstimate) {
		summary += " (estimate)"
	}
	return summary
}

func isEstimate(m *move) bool { return m.estimate }

const maxTableRows = 20

// table is indented, as Terraform wraps lines that are not.
func (c *checked) table() string {
	shown := c.moves
	if len(shown) > maxTableRows {
		shown = slices.SortedStableFunc(slices.Values(shown), func(a, b *move) int { return cmp.Compare(b.size(), a.size()) })[:maxTableRows]
	}

	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "  PARTITION\tNOW\tTARGET\tREPLAYED\tSKIPPED\n")
	for _, m := range shown {
		now, target, replayed, skipped := m.stood[0].before.progress(), fmt.Sprint(m.offset), "?", "?"
		if m.key.isTopic() {
			now, target = "-", "delete"
		}
		if m.estimate {
			target = "~" + target
		}
		if d, ok := m.distance(); ok {
			replayed, skipped = fmt.Sprint(d.replayed), fmt.Sprint(d.skipped)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", m.key, now, target, replayed, skipped)
	}
	total, _ := measure(c.moves)
	fmt.Fprintf(table, "  total\t\t\t%d\t%d", total.replayed, total.skipped)
	table.Flush()

	if len(shown) < len(c.moves) {
		fmt.Fprintf(&text, "\n\nThese are the %d largest of %d moves. The totals count them all.", len(shown), len(c.moves))
	}
	if slices.ContainsFunc(c.moves, isEstimate) {
		text.WriteString("\n\n~ marks an estimate: the target is worked out when the reset is applied.")
	}
	return text.String()
}

// size ranks moves for a table that cannot show them all. Deletes come first.
func (m *move) size() uint64 {
	if m.key.isTopic() {
		return ^uint64(0)
	}
	d, _ := m.distance()
	return uint64(max(d.replayed, d.skipped))
}

// notesOf is [Work.Notes], with where each held partition stands now.
func (e *Engine) notesOf(ctx context.Context, work Work) []Note {
	var partitions []shareoffsets.Partition
	for _, key := range work.heldKeys() {
		if !key.isTopic() {
			partitions = append(partitions, key.partition())
		}
	}
	readings, _ := e.read(ctx, work.record.group, partitions) // Without them, the notes say "not read".
	return work.notesWith(readings)
}
