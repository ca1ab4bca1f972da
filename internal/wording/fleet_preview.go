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

// Preview is the one warning of a plan. It has none if there is nothing to write or to say.
func (f FleetVoice) Preview(preview fleet.Preview) []Note {
	moving := largestGroups(preview)
	var paragraphs []string
	if len(moving) > 0 {
		paragraphs = append(paragraphs, groupTable(moving))
		paragraphs = append(paragraphs, unreadTopics(preview)...)
	}
	if len(moving) > 0 {
		paragraphs = append(paragraphs, restoreParagraphs(preview, plain)...)
	}
	if preview.Resumed > 0 && len(moving) > 0 {
		paragraphs = append(paragraphs, "This run has begun. Its groups and offsets are those of its first plan, from the journal, and not those in the diff.")
	}
	var remarks remarks
	for _, g := range preview.Groups {
		remarks.add(g.ID, each(g.Problems, f.Of(g.ID).problem))
		remarks.add(g.ID, f.Of(g.ID).Notices(g.Notices))
	}
	if paragraphs = append(paragraphs, remarks.paragraphs()...); paragraphs == nil {
		return nil
	}
	return []Note{{Summary: "Reset of " + fleetTotals(preview), Detail: strings.Join(paragraphs, "\n\n")}}
}

// Warnings is the one warning of an apply, if it has any.
func (f FleetVoice) Warnings(report fleet.Report) []Note {
	var remarks remarks
	for _, g := range report.Groups {
		remarks.add(g.ID, f.Of(g.ID).Notices(g.Warnings))
	}
	if remarks == nil {
		return nil
	}
	return []Note{{Summary: "The reset of the fleet has " + count(len(remarks), "remark"), Detail: strings.Join(remarks.paragraphs(), "\n\n")}}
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

func fleetTotals(preview fleet.Preview) string {
	return fmt.Sprintf("%s: %s", count(len(largestGroups(preview)), "group"), tallied(preview.Total()))
}

// largestGroups has those with something to write, the largest moves first.
func largestGroups(preview fleet.Preview) []fleet.GroupPreview {
	moving := slices.DeleteFunc(slices.Clone(preview.Groups), func(g fleet.GroupPreview) bool { return g.Entries == 0 })
	size := func(g fleet.GroupPreview) int64 { return max(g.Replayed.Most, g.Skipped.Most) }
	slices.SortStableFunc(moving, func(a, b fleet.GroupPreview) int { return cmp.Compare(size(b), size(a)) })
	return moving
}

func groupCells(g fleet.GroupPreview) (replayed, skipped string) {
	if g.Unmeasured > 0 {
		return "?", "?"
	}
	return span(g.Replayed), span(g.Skipped)
}

func groupTable(moving []fleet.GroupPreview) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "  GROUP\tENTRIES\tREPLAYED\tSKIPPED")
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

// Markdown is a fleet's plan for a pull request.
func (f FleetVoice) Markdown(preview fleet.Preview) string {
	blocks := append([]string{"**Reset of " + fleetTotals(preview) + "**"}, markdownProblems(f.PlanProblems(preview))...)
	if moving := largestGroups(preview); len(moving) > 0 {
		table := "| Group | Entries | Replayed | Skipped |\n|---|--:|--:|--:|"
		for _, g := range moving[:min(len(moving), maxMarkdownRows)] {
			replayed, skipped := groupCells(g)
			table += fmt.Sprintf("\n| %s | %d | %s | %s |", strings.ReplaceAll(code(g.ID), "|", `\|`), g.Entries, replayed, skipped)
		}
		blocks = append(blocks, table)
		if len(moving) > maxMarkdownRows {
			blocks = append(blocks, fmt.Sprintf("These are the %d largest of %d groups. The totals count them all.", maxMarkdownRows, len(moving)))
		}
	}
	blocks = append(blocks, unreadTopics(preview)...)
	blocks = append(blocks, restoreParagraphs(preview, code)...)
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
	listWhere("**These have members**, which must leave before any group is written: %s.", func(g fleet.GroupPreview) bool { return g.Members > 0 && g.Entries > 0 })
	listWhere("**These can skip unfinished records**, and are refused without consent, such as `max_skip`: %s.", func(g fleet.GroupPreview) bool { return g.NeedsConsent })
	listWhere("Nothing to write for now: %s.", func(g fleet.GroupPreview) bool { return g.Entries == 0 && g.Refusals == nil })
	return strings.Join(blocks, "\n\n") + "\n"
}
