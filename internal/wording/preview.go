package wording

import (
	"fmt"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// Preview words a plan, but for its refusals. What would stop the apply comes first.
func (v Voice) Preview(preview reset.Preview) []Note {
	stopping, others := byUrgency(preview.Notices)
	return slices.Concat(v.Problems(preview.Problems), v.Notices(stopping), v.moves(preview), v.Notices(others))
}

// byUrgency sets apart the notices of what an apply would fail on.
func byUrgency(notices []reset.Notice) (stopping, others []reset.Notice) {
	for _, notice := range notices {
		switch notice.(type) {
		case reset.Held, reset.Lapsed, reset.MissingRights:
			stopping = append(stopping, notice)
		default:
			others = append(others, notice)
		}
	}
	return stopping, others
}

// previewOf is the heading of what a plan would write, in any form. Terraform prints it again at apply, so it claims nothing as done.
func previewOf(subject, figures string, paragraphs ...string) Note {
	return Note{NamesGroup: true, Summary: fmt.Sprintf("Preview of %s: %s", subject, figures), Detail: joinParagraphs(paragraphs)}
}

func (v Voice) moves(preview reset.Preview) []Note {
	if len(preview.Moves)+len(preview.Unneeded) == 0 {
		return nil
	}
	var paragraphs []string
	if len(preview.Moves) > 0 {
		paragraphs = []string{"The apply would reset " + scope(preview.Moves, plain) + ".", table(preview.Moves, previewColumns)}
	}
	if len(preview.Unneeded) > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("Not needed, as direction is %s: %s. The apply checks that again, and resets "+
			"each that needs it by then.", v.Spec.Direction, listKeys(keysOf(preview.Unneeded))))
	}
	return []Note{previewOf(v.subject(), totals(preview.Moves), append(paragraphs, v.caveats(preview, plain)...)...)}
}

// subject has the trigger too, as Terraform folds warnings with the same summary into one.
func (v Voice) subject() string {
	if v.Spec.Trigger == nil {
		return fmt.Sprintf("reset of group %q", v.Spec.Group)
	}
	return fmt.Sprintf("reset %q of group %q", *v.Spec.Trigger, v.Spec.Group)
}

// caveats has what the table cannot show.
func (v Voice) caveats(preview reset.Preview, spell func(name string) string) (paragraphs []string) {
	paragraphs = slices.Concat(skipOfUndo(v.Spec.Undoes(), reset.TallyOf(preview.Moves)), acknowledgements(preview.Moves, spell))
	var repeats place.Range
	for _, m := range preview.Moves {
		if v.HasJournal {
			repeats = repeats.Plus(m.UndoRepeats)
		} else {
			repeats = repeats.Plus(m.RollbackRepeats)
		}
	}
	if repeats.Most > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("An undo would deliver %s of the finished records again: "+
			"it goes back to the first record that may be unfinished now.", upTo(repeats)))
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
		} else if size[topic] == 2 && taken[topic] >= 2 {
			part = "both partitions"
		} else if taken[topic] >= size[topic] {
			part = fmt.Sprintf("all %d partitions", taken[topic])
		}
		parts = append(parts, part+" of "+spell(topic))
	}
	return List(parts)
}

func tallied(total reset.Tally) string { return figures(total, "to replay", "to skip") }

// figures claims no more than was measured.
func figures(total reset.Tally, replay, skip string) string {
	summary := fmt.Sprintf("%s %s, %s %s", upTo(total.Replayed), replay, upTo(total.Skipped), skip)
	switch total.Unmeasured {
	case 0:
		return summary
	case total.Entries:
		return "the records cannot be counted"
	}
	return summary + fmt.Sprintf(", with %d of %d partitions not counted", total.Unmeasured, total.Entries)
}

func totals(moves []*reset.Move) string {
	if slices.ContainsFunc(moves, isEstimate) {
		return tallied(reset.TallyOf(moves)) + " (estimate)"
	}
	return tallied(reset.TallyOf(moves))
}

func isEstimate(m *reset.Move) bool { return m.Estimate }
