package wording

import (
	"fmt"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// PlanProblems has a dry run's problems by key, with "*" for those of the whole group.
func (v Voice) PlanProblems(dry reset.DryRun) map[string]string {
	texts := map[string]string{}
	for _, note := range each(causes(dry.Problems), v.problem) {
		key := position.WholeGroup
		if note.Key.Topic != "" {
			key = note.Key.String()
		}
		texts[key] = strings.TrimSpace(texts[key] + " " + inOneText(note.Summary, note.Detail))
	}
	return texts
}

// Markdown is a dry run for a pull request.
func (v Voice) Markdown(dry reset.DryRun) string {
	blocks := []string{fmt.Sprintf("**Reset of group** %s: %s", code(v.Spec.Group), totals(dry.Moves))}
	blocks = append(blocks, markdownProblems(v.PlanProblems(dry))...)
	if len(dry.Problems) == 0 && !dry.GroupExists {
		blocks = append(blocks, "The group does not exist, so the reset needs `create_group = true`.")
	}
	if len(dry.Members) > 0 && len(dry.Moves) > 0 {
		blocks = append(blocks, fmt.Sprintf("**The group has %s**, which must leave before it is reset.", count(len(dry.Members), "member")))
	}
	if dry.Skip != nil {
		blocks = append(blocks, fmt.Sprintf("**It can skip unfinished records** in %s, and is refused unless the reset allows that, as with `max_skip`.", code(listKeys(dry.Skip.Keys))))
	}
	if len(dry.Moves) > 0 {
		blocks = append(blocks, "The apply would reset "+scope(dry.Moves, code)+".", markdownTable(dry))
	}
	if len(dry.Moves) > maxMarkdownRows {
		blocks = append(blocks, fmt.Sprintf("These are the %d largest of %d partitions. The totals count them all.", maxMarkdownRows, len(dry.Moves)))
	}
	if len(dry.Unneeded) > 0 {
		blocks = append(blocks, fmt.Sprintf("Not needed for now, as `direction` is `%s`: %s.", v.Spec.Direction, code(listKeys(keysOf(dry.Unneeded)))))
	}
	blocks = append(blocks, v.caveats(dry.Preview, code)...)
	blocks = append(blocks, markdownWarnings(v.Notices(dry.Notices))...)
	return strings.Join(blocks, "\n\n") + "\n"
}

func markdownTable(dry reset.DryRun) string {
	times := map[names.Key]string{}
	for _, row := range dry.Rows {
		if !row.TargetTime.IsZero() {
			times[row.Key] = Timestamp(row.TargetTime)
		}
	}
	table := "| Partition | Now | Target | Time of the target | To replay | To skip |\n|---|--:|--:|---|--:|--:|"
	for _, m := range largest(dry.Moves, maxMarkdownRows) {
		now, target, replayed, skipped := cells(m, previewColumns)
		table += fmt.Sprintf("\n| %s | %s | %s | %s | %s | %s |", code(m.Key.String()), now, target, times[m.Key], replayed, skipped)
	}
	return table
}

// Timestamp spells the time of a record.
func Timestamp(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }
