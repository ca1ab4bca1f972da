package wording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/redrive"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// reasons each follow a count of records.
var reasons = map[redrive.Reason]string{
	redrive.AlreadyRedriven:  "redriven before",
	redrive.Skipped:          "skipped on purpose. To redrive such a record, name it in the argument offsets of the share_redrive_plan",
	redrive.Unfinished:       "not finished by the group, and so still to be delivered anyway",
	redrive.MayBeUnfinished:  "not known to be finished (READ on __share_group_state would tell)",
	redrive.Aborted:          "in a transaction that is aborted or still open",
	redrive.CopyOfSelected:   "an earlier redrive's copy of a record that is selected too",
	redrive.BeforeRestore:    "from before the group's failover, so the offsets are those of another cluster",
	redrive.OlderThanJournal: "older than journal_retention, and so perhaps redriven already. To redrive such a record, name it in the argument offsets of the share_redrive_plan",
	redrive.Gone:             "no longer in the log",
	redrive.OtherRecord:      "not the record that its dead letter names",
	redrive.NoLetter:         "named in offsets, but without a dead letter",
	redrive.NotALetter:       "in the dead-letter topic, but not a dead letter",
	redrive.DamagedLetter:    "a dead letter that does not name its record",
	redrive.ForeignTopic:     "a dead letter of a topic that the group does not read",
}

const cannotBeUndone = "A redrive cannot be undone, and every reader of the topic gets the copies."

func leftOutLines(leftOut map[redrive.Reason]int64) (lines []string) {
	for _, reason := range slices.Sorted(maps.Keys(leftOut)) {
		lines = append(lines, fmt.Sprintf("%s: %s", count(leftOut[reason], "record"), reasons[reason]))
	}
	return lines
}

func redriveSubject(trigger, group string) string {
	return fmt.Sprintf("redrive %q for group %q", trigger, group)
}

// RedrivePreview words a plan, but for its refusals. What would stop the apply comes first.
func RedrivePreview(job redrive.Job, preview redrive.Preview) (notes []Note) {
	left, later := preview.Left(), preview.Standing.Outside(job.Plan.Offsets)
	if preview.HasBegun && len(left) == 0 {
		return []Note{alreadyRedriven(job, "Nothing to copy", preview.Standing, later)}
	}
	var paragraphs []string
	if len(preview.Lacking) > 0 {
		notes = append(notes, missingRights(redriveSubject(job.Trigger, job.Plan.Group), preview.Lacking))
	}
	if len(left) > 0 {
		paragraphs = append(paragraphs, redriveTable(preview.Selection, left))
	}
	leftOut := job.Plan.LeftOut
	if preview.HasBegun {
		leftOut = nil
		paragraphs = append(paragraphs, fmt.Sprintf("An earlier apply began this run, with %s confirmed as copied. This apply takes the records of that first plan from the journal, and ignores those in the diff.",
			count(preview.Standing.Copied().Count(), "record")), notInTheRun(later))
	}
	if len(leftOut) > 0 {
		paragraphs = append(paragraphs, "Left out:\n  "+strings.Join(leftOutLines(leftOut), "\n  "))
	}
	if len(left) > 0 {
		paragraphs = append(paragraphs, undescribedReaders(job.Plan, strconv.Quote)...)
		paragraphs = append(paragraphs, cannotBeUndone)
	} else {
		paragraphs = append(paragraphs, "There is nothing to copy, and the apply uses up this trigger. To redrive later dead letters, change trigger.")
	}
	return append(notes, previewOf(redriveSubject(job.Trigger, job.Plan.Group), count(left.Count(), "record")+" to copy", paragraphs...))
}

// alreadyRedriven is for a trigger whose run has nothing left to copy. It must not read as a redrive of the plan's records.
func alreadyRedriven(job redrive.Job, verdict string, standing redrive.Standing, later redrive.Offsets, more ...string) Note {
	earlier := fmt.Sprintf("An earlier apply with this trigger copied %s.", count(standing.Copied().Count(), "record"))
	advice := cmp.Or(notInTheRun(later), "To redrive later dead letters, change trigger.")
	return Note{
		NamesGroup: true,
		Summary:    fmt.Sprintf("%s: %s is already done", verdict, redriveSubject(job.Trigger, job.Plan.Group)),
		Detail:     joinParagraphs(slices.Concat([]string{earlier}, more, []string{advice})),
	}
}

// notInTheRun is empty unless the plan has records that the trigger's run did not begin with.
func notInTheRun(later redrive.Offsets) string {
	if len(later) == 0 {
		return ""
	}
	return fmt.Sprintf("This trigger does not copy %s that its first plan did not have: %s. To redrive what is left, change trigger.",
		count(later.Count(), "record"), listOffsets(later))
}

func redriveTable(s redrive.Selection, offsets redrive.Offsets) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "  PARTITION\tRECORDS\tFIRST\tLAST\tDESTINATION")
	for _, p := range names.SortedKeys(offsets)[:min(len(offsets), maxTableRows)] {
		spans := offsets[p]
		fmt.Fprintf(table, "\n  %s\t%d\t%d\t%d\t%s", p, spans.Count(), spans[0].First, spans[len(spans)-1].Last, s.DestinationOf(p.Topic))
	}
	table.Flush()
	if len(offsets) > maxTableRows {
		fmt.Fprintf(&text, "\n\nThese are the first %d of %d partitions. The total counts them all.", maxTableRows, len(offsets))
	}
	return text.String()
}

// RedriveMarkdown is a plan for a person or a pull request.
func RedriveMarkdown(plan *redrive.Plan, view redrive.View) string {
	blocks := []string{fmt.Sprintf("**Redrive for group %s: %s**", code(plan.Group), count(plan.Offsets.Count(), "record"))}
	problems := RedriveProblems(plan)
	otherReaders, hasOtherReaders := problems[string(redrive.OtherReaders)]
	delete(problems, string(redrive.OtherReaders)) // The plan cannot tell whether its redrive allows them.
	blocks = append(blocks, markdownProblems(problems)...)
	if hasOtherReaders {
		blocks = append(blocks, "**It runs only if `also_delivers_to` allows this:**\n\n- "+markdownItem(otherReaders))
	}
	if len(plan.Offsets) > 0 {
		blocks = append(blocks, redriveOrigin(view), redriveMarkdownTable(plan.Selection))
	}
	if len(view.CutByRetention) > 0 {
		blocks = append(blocks, fmt.Sprintf("**Retention may have removed the window's first records** in %s: the log starts inside it.", listKeys(view.CutByRetention)))
	}
	if len(plan.LeftOut) > 0 {
		blocks = append(blocks, "Left out:\n\n- "+strings.ReplaceAll(strings.Join(leftOutLines(plan.LeftOut), "\n- "), "__share_group_state", "`__share_group_state`"))
	}
	if len(plan.Offsets) > 0 {
		blocks = append(blocks, undescribedReaders(plan, code)...)
		blocks = append(blocks, cannotBeUndone)
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

func redriveOrigin(view redrive.View) string {
	period := fmt.Sprintf("from %s to %s", Timestamp(view.First), Timestamp(view.Last))
	if view.DeadLetterTopic == "" {
		return "The window's records are dated " + period + "."
	}
	var causes []string
	for _, cause := range slices.Sorted(maps.Keys(view.Causes)) {
		causes = append(causes, fmt.Sprintf("%d %s", view.Causes[cause], strings.ReplaceAll(cause, "_", " ")))
	}
	return fmt.Sprintf("The selected dead letters are in %s, and were written %s. Their causes: %s.", code(view.DeadLetterTopic), period, strings.Join(causes, ", "))
}

func redriveMarkdownTable(s redrive.Selection) string {
	table := "| Partition | Records | Offsets | Destination |\n|---|--:|---|---|"
	for _, p := range names.SortedKeys(s.Offsets)[:min(len(s.Offsets), maxMarkdownRows)] {
		table += fmt.Sprintf("\n| %s | %d | %v | %s |", code(p.String()), s.Offsets[p].Count(), s.Offsets[p], code(s.DestinationOf(p.Topic)))
	}
	if len(s.Offsets) > maxMarkdownRows {
		table += fmt.Sprintf("\n\nThese are the first %d of %d partitions. The total counts them all.", maxMarkdownRows, len(s.Offsets))
	}
	return table
}

// RedriveResult says what an apply did. Its summary counts only that apply's copies.
func RedriveResult(job redrive.Job, report redrive.Report) []Note {
	copied, leftOut := report.Standing.Copied(), leftOutOfRun(report)
	var later redrive.Offsets
	if len(report.Unfinished) == 0 { // Only a run's first apply has those, and its plan is the run's own.
		later = report.Standing.Outside(job.Plan.Offsets)
	}
	hasRunBefore := copied.Count() > report.CopiedNow || len(later) > 0
	if hasRunBefore && report.State.IsComplete && report.CopiedNow == 0 {
		return []Note{alreadyRedriven(job, "Nothing was copied", report.Standing, later, leftOut...)}
	}

	var paragraphs []string
	if len(copied) > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("This run has copied the records at %s. Each copy is at a new offset, and has the header %s, which names its original and this run.",
			listOffsets(copied), redrive.HeaderName))
	}
	if planned := job.Plan.Offsets.Count(); report.State.IsComplete && !hasRunBefore && copied.Count() != planned {
		paragraphs = append(paragraphs, fmt.Sprintf("The pinned plan had %s.", count(planned, "record")))
	}
	if earlier := copied.Count() - report.CopiedNow; earlier > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("Another apply of this run had copied %d of those records.", earlier))
	}
	paragraphs = append(paragraphs, leftOut...)
	if paragraphs == nil {
		return nil
	}
	paragraphs = append(paragraphs, notInTheRun(later))
	if len(copied) > 0 {
		paragraphs = append(paragraphs, cannotBeUndone)
	}
	return []Note{result(redriveSubject(job.Trigger, job.Plan.Group), report.State.IsComplete, count(report.CopiedNow, "record")+" copied", paragraphs...)}
}

func leftOutOfRun(report redrive.Report) (paragraphs []string) {
	for _, part := range []struct {
		offsets redrive.Offsets
		why     string
	}{
		{report.Standing.ByOthers(), "Left out, as another run has copied them"},
		{report.Unfinished, "Left out, as the group has been moved back and will be given them anyway"},
		{report.Standing.GivenUp(), "Not copied, as resolve has accepted that"},
	} {
		if len(part.offsets) > 0 {
			paragraphs = append(paragraphs, fmt.Sprintf("%s: %s (%s).", part.why, count(part.offsets.Count(), "record"), listOffsets(part.offsets)))
		}
	}
	return paragraphs
}

// RedriveTroubles has one note for each partition that is not complete.
func RedriveTroubles(job redrive.Job, report redrive.Report) (notes []Note) {
	for _, p := range names.SortedKeys(report.Standing) {
		progress, trouble := report.Standing[p], report.Troubles[p]
		if left := progress.Left(); len(left) > 0 {
			notes = append(notes, Note{
				Key: p, Kind: Kind(progress.Outcome()), IsOneOfMany: true, IsFailedWrite: true,
				Summary: fmt.Sprintf("%s was not redriven in full: %s left", p, count(left.Count(), "record")),
				Detail:  joinParagraphs(troubleParagraphs(job, p, progress, trouble)),
			})
		}
	}
	return notes
}

func troubleParagraphs(job redrive.Job, p names.Key, progress redrive.Progress, trouble redrive.Trouble) (paragraphs []string) {
	retry, accept := trouble.Spent.Next()
	if errors.Is(trouble.Stopped, context.Canceled) {
		paragraphs = append(paragraphs, "Terraform was interrupted.")
	} else if trouble.Stopped != nil {
		paragraphs = append(paragraphs, strings.TrimSpace(RedriveFailure(trouble.Stopped, job.Budget)))
	}
	if len(progress.Untried) > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("Offsets not copied: %v. The next apply goes on with them.", progress.Untried))
	}
	if len(progress.Failed) > 0 {
		for _, refusal := range trouble.Refused {
			paragraphs = append(paragraphs, fmt.Sprintf("Offsets not copied: %v. %s", refusal.Offsets, Explain(refusal.Err)))
		}
		if slices.ContainsFunc(trouble.Refused, func(r redrive.Refusal) bool { return r.Err.HasCode(status.MessageTooLarge) }) {
			paragraphs = append(paragraphs, "Raise the topic's max.message.bytes: a copy has one more header than its source.")
		}
		paragraphs = append(paragraphs, fmt.Sprintf("The next apply tries offsets %v again. To give them up:", progress.Failed)+offer(resolveLine(p, accept)))
	}
	switch {
	case len(progress.InDoubt) == 0:
	case trouble.Held == nil:
		paragraphs = append(paragraphs, fmt.Sprintf("Offsets not confirmed: %v. The next apply looks for their copies in the topic, and sends the missing ones in a way that cannot make a second copy.", progress.InDoubt))
	default:
		paragraphs = append(paragraphs,
			fmt.Sprintf("These offsets are held, as they may or may not have been copied: %v. %s To copy them, perhaps a second time:", progress.InDoubt, trouble.Held.Message)+
				offer(resolveLine(p, retry))+"To leave them:"+offer(resolveLine(p, accept)))
	}
	return paragraphs
}

// RedriveClusterChanged is for a state that is of another cluster.
func RedriveClusterChanged(state redrive.State) Note {
	return Note{
		Summary: fmt.Sprintf("The redrive %q ran in another cluster", state.Trigger),
		Detail:  "Its results say nothing of the cluster that the provider now reaches. To redrive here, change trigger. Otherwise remove the block.",
	}
}

// RedriveJournalCopy explains an update that only fills the journal.
func RedriveJournalCopy(state redrive.State) Note {
	return Note{
		Summary: fmt.Sprintf("The finished redrive %q is copied to the journal", state.Trigger),
		Detail:  "The journal may lack this run. This update copies no record.",
	}
}
