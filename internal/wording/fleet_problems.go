package wording

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// FleetVoice words what concerns a fleet reset, at one stage.
type FleetVoice struct {
	// Arguments has no group.
	Arguments request.Spec
	// Trigger is empty for a plan that no reset has been given yet.
	Trigger string
	Stage   Stage
	// Plan is nil where it is not known, or no advice needs it.
	Plan *fleet.Plan
}

// Of is the voice for one of the fleet's groups.
func (f FleetVoice) Of(group string) Voice {
	spec := f.Arguments
	spec.Group, spec.Pinned = group, true
	return Voice{Spec: spec, Stage: f.Stage, HasJournal: true, InFleet: true, fleetPlan: f.Plan}
}

// inGroup puts the group in each note. Each of thousands of groups can have the same one.
func inGroup(group string, notes []Note) []Note {
	for i, note := range notes {
		if !note.NamesGroup {
			notes[i].Summary = fmt.Sprintf("Group %q: %s", group, note.Summary)
		}
		if !note.IsOneOfMany {
			notes[i].Key = names.Key{} // It is only the first of those that the note lists.
		}
		notes[i].Group, notes[i].IsOneOfMany = group, true
	}
	return notes
}

func (f FleetVoice) problem(p fleet.Problem) Note {
	why, detail := "", ""
	switch p.Kind {
	case fleet.NoMatch:
		why, detail = noMatch(p.Name), "Check group_pattern and exclude_pattern, and that the principal may DESCRIBE the groups. "+patternAdvice
	case fleet.NoMatchInBackup:
		why, detail = noMatch(p.Name)+" in the backup", "A restore can pick only among the groups in its backup. Check group_ids, group_pattern and exclude_pattern. "+patternAdvice
	case fleet.NoReaders:
		why, detail = "none of its groups reads these topics", "Under group_pattern, a topic applies only to the groups that read it. "+newTopicAdvice
	case fleet.Unlisted:
		why, detail = "the groups of "+p.Name+" could not be listed", Explain(p.Err)+" Some of the fleet may be missing. Try again, or name the groups in group_ids."
	case fleet.BadID:
		why, detail = fmt.Sprintf("Terraform cannot hold the ID of group %+q", p.Name), Explain(p.Err)+" Or leave the group out with exclude_pattern."
	case fleet.OwnSource:
		why, detail = fmt.Sprintf("source group %q is one of the fleet", p.Name), "Leave it out with exclude_pattern."
	case fleet.NothingToUndo:
		why, detail = "there is nothing to undo", fmt.Sprintf("The run %q has written to none of these groups, as far as the journal knows. share_group_resets lists the runs.", p.Name)
	case fleet.UnreadableTopic:
		why, detail = unreadableTopic(p)
	case fleet.UnnamedMirror:
		why, detail = unnamedMirror(p)
	case fleet.SettingsRefused:
		why, detail = settingsRefused(p)
	case fleet.OtherLog:
		why = fmt.Sprintf("topic %q is not the one that was backed up", p.Name)
		detail = "The topic is in another cluster, or has been created again, so the backup's offsets could skip records there. Add one of these lines to the share_fleet_plan:" + offer(
			`match_by = "time"   # for any mirror that keeps timestamps; may deliver some records again`,
			`match_by = "offset" # only for a mirror that keeps offsets, which MirrorMaker does not`)
	case fleet.OtherPartitions:
		why = fmt.Sprintf("topic %q has %s, and the backup's had %d", p.Name, count(p.Have.Most, "partition"), p.Want)
		detail = "An offset in one partition says nothing of another partition. Mirror each partition to that of the same number."
	case fleet.SameName:
		why, detail = fmt.Sprintf("two of the backup's topics would be %q", p.Name), "Give each a name of its own in rename_topics."
	case fleet.BrokenGuard:
		why = fmt.Sprintf("it would %s %s offsets in all, and %s is %d", guardVerbs[reset.Guard(p.Name)], upTo(p.Have), p.Name, p.Want)
		detail = writtenPart(p.Written) + fmt.Sprintf("Check the target. If it is right, raise %s.", p.Name)
	case fleet.OtherTargets:
		why = fmt.Sprintf("its trigger was first used with other targets, in group %q", p.Name)
		detail = "A fleet's run keeps the targets, or the backup, that it began with. Put them back, or change trigger to reset all selected groups again."
	case fleet.OtherLogSince:
		why = fmt.Sprintf("topic %q is not the one that this run began in", p.Name)
		detail = "The topic is in another cluster, or has been created again, so the run's offsets mean nothing there. Leave its groups out with exclude_pattern, or change trigger to reset all selected groups again."
	case fleet.OnlyNewMatches:
		why, detail = "none of its groups was selected when this run began", "A group that matches only later is not reset under the same trigger. Name the groups in group_ids, or change trigger."
	case fleet.Forgotten:
		why, detail = "this run has written before, and the journal does not have it", "Without the journal's record of it, groups could be reset twice. Check journal_topic. "+mayHaveExpired+" To reset all groups again, change trigger."
	}
	return Note{Kind: Kind(p.Kind), IsOneOfMany: true, Summary: fmt.Sprintf("The fleet %s: %s", f.Of("").not("reset"), why), Detail: detail}
}

func noMatch(pattern string) string {
	if pattern == "" {
		return "no group matches"
	}
	return fmt.Sprintf("no group matches %q", pattern)
}

const newTopicAdvice = "To give a group a new topic, name the group in group_ids."

// FleetClusterChanged is the one kind of drift that a fleet's refresh looks for.
func FleetClusterChanged(trigger string) Note {
	return Note{
		Summary: fmt.Sprintf("Drift in the fleet reset %q: %s", trigger, position.ClusterChanged),
		Detail:  findingMeanings[position.ClusterChanged],
	}
}

// FleetJournalCopy explains an update that only fills the journal.
func FleetJournalCopy(topic, trigger string) Note {
	note := JournalCopy(topic, "")
	note.Summary = fmt.Sprintf("The fleet reset %q is copied to the journal", trigger)
	return note
}

// Journal words a journal that a fleet cannot do without.
func (f FleetVoice) Journal(unusable reset.UnusableJournal) Note {
	why, fix := explainJournal(unusable)
	return Note{Summary: fmt.Sprintf("The fleet %s: %s", f.Of("").not("reset"), why), Detail: fix}
}

// Refusals words the problems that are frozen in a plan.
func (f FleetVoice) Refusals(preview fleet.Preview) []Note {
	notes := each(preview.Problems, f.problem)
	var stuck []string
	for _, g := range preview.Groups {
		notes = append(notes, inGroup(g.ID, each(causes(g.Refusals), f.Of(g.ID).problem))...)
		if isStuck(g.Refusals) {
			stuck = append(stuck, g.ID)
		}
	}
	for i := range notes {
		notes[i].Detail = joinSentences(notes[i].Detail, blocksDestroy)
	}
	return append(notes, f.goOnWithout(stuck)...)
}

// PlanProblems has a plan's problems by group, with "*" for those of the whole fleet.
func (f FleetVoice) PlanProblems(preview fleet.Preview) map[string]string {
	texts := map[string]string{}
	add := func(key string, notes []Note) {
		for _, note := range notes {
			texts[key] = strings.TrimSpace(texts[key] + " " + inOneText(note.Summary, note.Detail))
		}
	}
	add("*", each(preview.Problems, f.problem))
	for _, g := range preview.Groups {
		add(g.ID, each(g.Refusals[:min(1, len(g.Refusals))], f.Of(g.ID).problem))
	}
	return texts
}

// Failures words what stopped an apply, or what it left unsettled.
func (f FleetVoice) Failures(report fleet.Report) []Note {
	notes := each(report.Problems, f.problem)
	if report.Unjournaled != nil {
		notes = append(notes, f.Journal(*report.Unjournaled))
	}
	var stuck []string
	for _, g := range report.Groups {
		notes = append(notes, inGroup(g.ID, each(causes(g.Problems), f.Of(g.ID).problem))...)
		if isStuck(g.Problems) {
			stuck = append(stuck, g.ID)
		}
	}
	ending := "Nothing was written for this group."
	if report.IsRefused {
		ending = "Nothing was written, in any group."
	}
	for i := range notes {
		notes[i].Detail = joinSentences(notes[i].Detail, ending)
	}
	notes = append(notes, f.goOnWithout(stuck)...)
	for _, g := range report.Groups {
		notes = append(notes, inGroup(g.ID, f.Of(g.ID).Notices(g.Failures))...)
	}
	return append(notes, f.Incomplete(report.State)...)
}

// Incomplete is empty for a complete state.
func (f FleetVoice) Incomplete(state fleet.State) []Note {
	var left []string
	for _, group := range slices.Sorted(maps.Keys(state.Groups)) {
		if !state.Groups[group].IsSettled() {
			left = append(left, strconv.Quote(group))
		}
	}
	if left == nil {
		return nil
	}
	detail := fmt.Sprintf("They are %s. The next apply writes only the rest, at the same offsets.", List(left))
	if f.Arguments.Continue {
		detail = fmt.Sprintf("They are %s. No later apply writes them until you decide, with resolve or a new trigger.", List(left))
	}
	if state.HasWritten() {
		detail += " " + f.howToUndo()
	}
	return []Note{{Summary: fmt.Sprintf("The fleet is incomplete: %d of its %d groups are not done", len(left), len(state.Groups)), Detail: detail}}
}

// Errors is an unsettled group's value in `errors`.
func Errors(result fleet.GroupResult) map[string]string {
	texts := map[string]string{}
	if result.Refusal != "" || result.Record == nil {
		texts["*"] = cmp.Or(result.Refusal, "The apply was interrupted before it got to this group.")
	}
	if result.Record == nil {
		return texts
	}
	for _, entry := range result.Record.Results().Entries {
		if !entry.IsSettled() {
			texts[entry.Key.String()] = Error(entry)
		}
	}
	return texts
}
