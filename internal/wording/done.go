package wording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// account is what an apply has written, in the terms that one reset and a fleet share.
type account struct {
	// subject is as in "reset "INC-1" of 3 groups".
	subject    string
	isComplete bool
	written    reset.Tally
	// previewed is nil if it is not known. ofRun also counts what earlier applies of the run wrote.
	previewed *reset.Tally
	ofRun     place.Distance
	// paragraphs say what was written.
	paragraphs []string
	// undo is empty for a run that is incomplete, if its error says how.
	undo string
}

func (a account) note() Note {
	paragraphs := a.paragraphs
	if a.isComplete && a.previewed != nil && tallied(*a.previewed) != tallied(a.written) {
		paragraphs = slices.Insert(paragraphs, 0, fmt.Sprintf("The preview showed %s. The offsets are those of the pinned plan, but consumers or producers have gone on since.", tallied(*a.previewed)))
	}
	if a.ofRun.Replayed.Most > a.written.Replayed.Most || a.ofRun.Skipped.Most > a.written.Skipped.Most {
		paragraphs = append(paragraphs, fmt.Sprintf("Another apply wrote part of this run. In all: %d replayed, %d skipped.", a.ofRun.Replayed.Most, a.ofRun.Skipped.Most))
	}
	paragraphs = append(paragraphs, a.undo)
	return result(a.subject, a.isComplete, figures(a.written, "replayed", "skipped"), paragraphs...)
}

// result is the last word of an apply that has written, in any form.
func result(subject string, isComplete bool, figures string, paragraphs ...string) Note {
	verdict := "is done"
	if !isComplete {
		verdict = "is done only in part"
	}
	return Note{NamesGroup: true, Summary: fmt.Sprintf("%s %s: %s", capitalized(subject), verdict, figures), Detail: joinParagraphs(paragraphs)}
}

// Result says what an apply has written, and how to undo that. It is empty if Kafka has confirmed nothing.
func (v Voice) Result(report reset.Report) []Note {
	moves := report.Done.Moves
	if len(moves) == 0 {
		return nil
	}
	results := report.State.Results()
	paragraphs := []string{"The apply has reset " + scope(moves, plain) + ".", table(moves, doneColumns)}
	paragraphs = append(paragraphs, skipOfUndo(v.Spec.Undoes(), reset.TallyOf(moves))...)
	if rejected := listSpans(moves, plain, func(m *reset.Move) place.Spans { return m.Reject }); rejected != nil {
		paragraphs = append(paragraphs, "The apply has rejected these offsets: "+List(rejected)+".")
	}
	if keys := report.Done.WithoutUndo(); len(keys) > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("There is no undo for %s, where the group had no offset before.", listKeys(keys)))
	}
	a := account{
		subject:    v.subject(),
		isComplete: results.Complete(),
		written:    reset.TallyOf(moves),
		previewed:  report.Done.Previewed,
		ofRun:      place.Exactly(results.Replayed, results.Skipped),
		paragraphs: paragraphs,
	}
	if a.isComplete || v.Stage == Action {
		a.undo = v.howToUndo(report.State)
	}
	return []Note{a.note()}
}

// howToUndo is empty if there is nothing to go back to.
func (v Voice) howToUndo(state run.State) string {
	rollback := state.Results().Rollback
	if len(rollback) == 0 {
		return ""
	}
	if v.HasJournal && v.remembers() {
		return "To undo it, stop the consumers and apply another reset with:" +
			offer(textLine("group_id  ", v.Spec.Group), undoLine(state.ID.Trigger), textLine("trigger   ", undoTrigger(state.ID.Trigger)))
	}
	if v.Stage == Action {
		return "To undo it, give these offsets to parse_offsets_csv. Nothing else keeps them:" + offerCSV(rollback)
	}
	return "To undo it, save the rollback_csv of this reset, and give it to parse_offsets_csv in another reset."
}

func offerCSV(offsets map[names.Key]int64) string {
	return offer(line(strings.TrimSpace(offsetcsv.Format(offsets))))
}

func undoTrigger(trigger string) string { return strings.TrimPrefix(trigger+"-undo", "-") }

// Result says what an apply has written, and how to undo that. It is empty if Kafka has confirmed nothing.
func (f FleetVoice) Result(report fleet.Report) []Note {
	done := report.Done.Groups
	if len(done) == 0 {
		return nil
	}
	a := account{subject: f.subject(len(done)), isComplete: report.State.IsComplete(), previewed: report.Done.Previewed}
	var rows []fleet.GroupPreview
	var newGroups, partlyNew []string
	for _, g := range done {
		a.written = a.written.Plus(g.Tally)
		rows = append(rows, fleet.GroupPreview{ID: g.ID, Tally: g.Tally})
		if g.WithoutUndo > 0 && g.CanBeUndone {
			partlyNew = append(partlyNew, strconv.Quote(g.ID))
		} else if g.WithoutUndo > 0 {
			newGroups = append(newGroups, strconv.Quote(g.ID))
		}
		if g.CanBeUndone && a.isComplete {
			a.undo = f.howToUndo()
		}
	}
	for _, g := range report.State.Groups {
		a.ofRun = a.ofRun.Plus(place.Exactly(g.Replayed, g.Skipped))
	}
	a.paragraphs = append([]string{groupTable(largestGroups(rows), doneColumns)}, skipOfUndo(f.undoes(), a.written)...)
	if slices.Sort(newGroups); newGroups != nil {
		a.paragraphs = append(a.paragraphs, fmt.Sprintf("These groups had no offsets here before, so an undo has nothing to go back to: %s.", List(newGroups)))
	}
	if slices.Sort(partlyNew); partlyNew != nil {
		a.paragraphs = append(a.paragraphs, fmt.Sprintf("These groups had no offset in some partitions before, and an undo would leave those partitions as they are: %s.", List(partlyNew)))
	}
	return []Note{a.note()}
}

func (f FleetVoice) howToUndo() string {
	return "To undo it, stop the consumers and apply another fleet reset of the same groups with:" +
		offer(undoLine(f.Trigger).because("in its share_fleet_plan"), textLine("trigger   ", undoTrigger(f.Trigger)).because("in its share_fleet_reset"))
}
