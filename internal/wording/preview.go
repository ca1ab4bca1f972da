package wording

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// Preview words a plan, but for its refusals.
func (v Voice) Preview(preview reset.Preview) (notes []Note) {
	if len(preview.Moves)+len(preview.Unneeded) > 0 {
		var paragraphs []string
		if len(preview.Moves) > 0 {
			paragraphs = []string{"It resets " + scope(preview.Moves, plain) + ".", table(preview.Moves)}
		}
		if len(preview.Unneeded) > 0 {
			paragraphs = append(paragraphs, fmt.Sprintf("Not needed, as direction is %s: %s. The apply judges that again, and writes "+
				"where it is needed by then.", v.Spec.Direction, listKeys(keysOf(preview.Unneeded))))
		}
		paragraphs = append(paragraphs, v.caveats(preview, plain)...)
		notes = []Note{{NamesGroup: true, Summary: v.summary(preview.Moves), Detail: strings.Join(paragraphs, "\n\n")}}
	}
	return slices.Concat(notes, v.Problems(preview.Problems), v.Notices(preview.Notices))
}

// caveats has what the table cannot show.
func (v Voice) caveats(preview reset.Preview, spell func(name string) string) (paragraphs []string) {
	if len(preview.FoundTopics) > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("all_topics found %s. Kafka hides the topics that the principal may not DESCRIBE, "+
			"so name any that is missing in topics.", spell(List(preview.FoundTopics))))
	}
	paragraphs = append(paragraphs, acknowledgements(preview.Moves, spell)...)
	var repeats position.Range
	for _, m := range preview.Moves {
		if v.HasJournal {
			repeats = repeats.Plus(m.UndoRepeats)
		} else {
			repeats = repeats.Plus(m.RollbackRepeats)
		}
	}
	if repeats.Most > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("An undo would repeat %s of the offsets that are finished now: "+
			"it goes back to the first that may be unfinished.", upTo(repeats)))
	}
	return paragraphs
}

func keysOf(moves []*reset.Move) []names.Key {
	keys := make([]names.Key, len(moves))
	for i, m := range moves {
		keys[i] = m.Key
	}
	return keys
}

func plain(name string) string { return name }

// scope says how much of each topic moves take, so that a whole one is not overlooked.
func scope(moves []*reset.Move, spell func(name string) string) string {
	taken, size := map[string]int32{}, map[string]int32{}
	for _, m := range moves {
		taken[m.Key.Topic] += int32(len(m.Before))
		size[m.Key.Topic] = m.Origin.Partitions
	}
	var parts []string
	for _, topic := range slices.Sorted(maps.Keys(taken)) {
		part := fmt.Sprintf("%d of the %d partitions", taken[topic], size[topic])
		if size[topic] == 1 {
			part = "the only partition"
		} else if taken[topic] >= size[topic] {
			part = fmt.Sprintf("all %d partitions", taken[topic])
		}
		parts = append(parts, part+" of "+spell(topic))
	}
	return List(parts)
}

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
		return v.summary(s.Moves) + "\n" + table(s.Moves)
	}
	return "" // The linter checks that each type has a case.
}

func (v Voice) summary(moves []*reset.Move) string {
	return fmt.Sprintf("Reset of group %q: %s", v.Spec.Group, totals(moves))
}

// tallied claims nothing as done: Terraform prints a plan's warnings again after an apply that was refused.
func tallied(total reset.Tally) string {
	summary := fmt.Sprintf("%s to replay, %s to skip", upTo(total.Replayed), upTo(total.Skipped))
	switch total.Unmeasured {
	case 0:
		return summary
	case total.Entries:
		return "no entry can be measured"
	}
	return summary + fmt.Sprintf(", %d of %d entries not measured", total.Unmeasured, total.Entries)
}

func totals(moves []*reset.Move) string {
	if slices.ContainsFunc(moves, isEstimate) {
		return tallied(reset.TallyOf(moves)) + " (estimate)"
	}
	return tallied(reset.TallyOf(moves))
}

func isEstimate(m *reset.Move) bool { return m.Estimate }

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
