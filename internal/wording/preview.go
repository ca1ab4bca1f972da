package wording

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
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
	var repeats place.Range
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
