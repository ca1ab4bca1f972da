package wording

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"terraform.local/kafka/terraform-provider-share/internal/fleet"
)

// Preview words a plan, but for its refusals. What would stop the apply comes first.
func (f FleetVoice) Preview(preview fleet.Preview) []Note {
	var problems, stopping, others []Note
	for _, g := range preview.Groups {
		voice := f.Of(g.ID)
		urgent, rest := byUrgency(g.Notices)
		problems = append(problems, inGroup(g.ID, voice.Problems(g.Problems))...)
		stopping = append(stopping, inGroup(g.ID, voice.Notices(urgent))...)
		others = append(others, inGroup(g.ID, voice.Notices(rest))...)
	}
	return slices.Concat(problems, stopping, f.moves(preview), others)
}

func (f FleetVoice) moves(preview fleet.Preview) []Note {
	moving := largestGroups(preview.Groups)
	if len(moving) == 0 {
		return nil
	}
	paragraphs := slices.Concat([]string{groupTable(moving, previewColumns)}, skipOfUndo(f.undoes(), preview.Total()), unreadTopics(preview), restoreParagraphs(preview, plain))
	if preview.Resumed > 0 {
		paragraphs = append(paragraphs, "An earlier apply began this run. This apply takes the groups and offsets of that first plan from the journal, and ignores those in the diff.")
	}
	return []Note{previewOf(f.subject(len(moving)), tallied(preview.Total()), paragraphs...)}
}

// undoes has the triggers of the runs that the fleet undoes.
func (f FleetVoice) undoes() []string {
	if f.Plan == nil {
		return nil
	}
	return f.Plan.Undoes
}

func (f FleetVoice) subject(groups int) string {
	return fmt.Sprintf("reset %q of %s", f.Trigger, count(groups, "group"))
}

// Warnings has those of an apply, and then its result.
func (f FleetVoice) Warnings(report fleet.Report) (notes []Note) {
	for _, g := range report.Groups {
		notes = append(notes, inGroup(g.ID, f.Of(g.ID).Notices(g.Warnings))...)
	}
	return append(notes, f.Result(report)...)
}

// unreadTopics has a paragraph if a pattern matches groups that do not read some of the topics.
func unreadTopics(preview fleet.Preview) []string {
	var topics []string
	for _, topic := range slices.Sorted(maps.Keys(preview.Unread)) {
		topics = append(topics, fmt.Sprintf("topic %q: %s", topic, count(preview.Unread[topic], "group")))
	}
	if topics == nil {
		return nil
	}
	return []string{fmt.Sprintf("Left out of %s. Under group_pattern, a topic applies only to the groups that read it. %s", List(topics), newTopicAdvice)}
}

// largestGroups has those with something to write, the largest moves first.
func largestGroups(groups []fleet.GroupPreview) []fleet.GroupPreview {
	moving := slices.DeleteFunc(slices.Clone(groups), func(g fleet.GroupPreview) bool { return g.Entries == 0 })
	size := func(g fleet.GroupPreview) int64 { return max(g.Replayed.Most, g.Skipped.Most) }
	slices.SortFunc(moving, func(a, b fleet.GroupPreview) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a.ID, b.ID))
	})
	return moving
}

func groupCells(g fleet.GroupPreview) (replayed, skipped string) {
	if g.Unmeasured > 0 {
		return "?", "?"
	}
	return span(g.Replayed), span(g.Skipped)
}

func groupTable(moving []fleet.GroupPreview, heads columns) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "  GROUP\tPARTITIONS\t%s\t%s", heads.replay, heads.skip)
	for _, g := range moving[:min(len(moving), maxTableRows)] {
		replayed, skipped := groupCells(g)
		fmt.Fprintf(table, "\n  %q\t%d\t%s\t%s", g.ID, g.Entries, replayed, skipped)
	}
	table.Flush()
	if len(moving) > maxTableRows {
		fmt.Fprintf(&text, "\n\nThese are the %d largest of %d groups. The totals count them all.", maxTableRows, len(moving))
	}
	return text.String()
}

// Markdown is a fleet's plan for a pull request. What would stop the apply comes first.
func (f FleetVoice) Markdown(preview fleet.Preview) string {
	moving := largestGroups(preview.Groups)
	blocks := []string{fmt.Sprintf("**Reset of %s: %s**", count(len(moving), "group"), tallied(preview.Total()))}
	blocks = append(blocks, markdownProblems(f.PlanProblems(preview))...)
	listWhere := func(format string, is func(fleet.GroupPreview) bool) {
		var groups []string
		for _, g := range preview.Groups {
			if is(g) {
				groups = append(groups, code(g.ID))
			}
		}
		if groups != nil {
			blocks = append(blocks, fmt.Sprintf(format, List(groups)))
		}
	}
	listWhere("**These groups have members**, which must leave before any group is written: %s.", func(g fleet.GroupPreview) bool { return g.Members > 0 && g.Entries > 0 })
	listWhere("**These groups can skip unfinished records**, and are refused unless the reset allows that, as with `max_skip`: %s.", func(g fleet.GroupPreview) bool { return g.NeedsConsent })
	blocks = slices.Concat(blocks, markdownGroups(moving), unreadTopics(preview), restoreParagraphs(preview, code))
	listWhere("Nothing to write for now: %s.", func(g fleet.GroupPreview) bool { return g.Entries == 0 && g.Refusals == nil })

	var warnings []Note
	for _, g := range preview.Groups {
		warnings = append(warnings, inGroup(g.ID, f.Of(g.ID).Notices(g.Notices))...)
	}
	return strings.Join(append(blocks, markdownWarnings(warnings)...), "\n\n") + "\n"
}

func markdownGroups(moving []fleet.GroupPreview) []string {
	if len(moving) == 0 {
		return nil
	}
	table := "| Group | Partitions | To replay | To skip |\n|---|--:|--:|--:|"
	for _, g := range moving[:min(len(moving), maxMarkdownRows)] {
		replayed, skipped := groupCells(g)
		table += fmt.Sprintf("\n| %s | %d | %s | %s |", strings.ReplaceAll(code(g.ID), "|", `\|`), g.Entries, replayed, skipped)
	}
	if len(moving) > maxMarkdownRows {
		return []string{table, fmt.Sprintf("These are the %d largest of %d groups. The totals count them all.", maxMarkdownRows, len(moving))}
	}
	return []string{table}
}
