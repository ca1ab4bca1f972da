package wording

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/redrive"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// RedriveFailure words the error of a whole call that had this budget.
func RedriveFailure(err error, budget time.Duration) string {
	if unusable, isJournal := errors.AsType[redrive.UnusableJournal](err); isJournal {
		why, fix := explainJournal(reset.UnusableJournal(unusable))
		return inOneText(capitalized(why), fix)
	}
	return Failure(err, budget)
}

// RedriveRefusals words what stops a redrive before it copies anything.
func RedriveRefusals(job redrive.Job, problems []redrive.Problem) []Note {
	return each(problems, func(p redrive.Problem) Note {
		why, detail := redriveProblem(job, p)
		return Note{Kind: Kind(p.Kind), IsOneOfMany: true, Summary: "The redrive is refused: " + why, Detail: joinSentences(detail, "Nothing was copied.")}
	})
}

// RedriveProblems has the first of a plan's problems of each kind.
func RedriveProblems(plan *redrive.Plan) map[string]string {
	texts := map[string]string{}
	for _, p := range slices.Backward(slices.Concat(plan.Problems, plan.AtDestination)) {
		why, detail := redriveProblem(redrive.Job{Plan: plan}, p)
		texts[string(p.Kind)] = inOneText(capitalized(why), detail)
	}
	return texts
}

func quoteAll(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = strconv.Quote(text)
	}
	return quoted
}

var leaveMissing = "To go on without them, set this on the plan:" + offer(`missing = "leave"`)

func redriveProblem(job redrive.Job, p redrive.Problem) (why, detail string) {
	group := job.Plan.Group
	switch p.Kind {
	case redrive.UnreadableGroup:
		return fmt.Sprintf("share group %q cannot be read", group), Explain(p.Err) + " Check group_id."
	case redrive.NoDeadLetterTopic:
		detail = "If its dead letters are in a topic that it no longer names, set dead_letter_topic. To replay a window of time instead, set from = \"log\", topics and since."
		if p.Err != nil {
			return fmt.Sprintf("the settings of group %q, which name its dead-letter topic, cannot be read", group), Explain(p.Err) + " Or set dead_letter_topic."
		}
		return fmt.Sprintf("group %q has no dead-letter topic", group), detail
	case redrive.UnreadableTopic:
		return fmt.Sprintf("it cannot read %q", p.Name), Explain(p.Err)
	case redrive.UnreadableJournal:
		return fmt.Sprintf("the journal %q could not be read", p.Name), Explain(p.Err) + " Only the journal tells which records have been redriven or skipped."
	case redrive.NotItsTopic:
		return fmt.Sprintf("group %q does not read topic %q", group, p.Name), fmt.Sprintf("It reads %s. Check the name. A new topic can be given to the group with start_at on share_group.", cmp.Or(List(quoteAll(p.Names)), "none"))
	case redrive.TooMany:
		return fmt.Sprintf("it has over %d records, which is the limit", redrive.MaxRecords), "Split it with since, until or topics, and give each part a trigger of its own."
	case redrive.MissingRecords:
		return missingRecords(p)
	case redrive.OtherReaders:
		allowed := slices.Compact(slices.Sorted(slices.Values(slices.Concat(job.AlsoDeliversTo, p.Names))))
		return fmt.Sprintf("%s would be given the copies too", count(len(p.Names), "other group")),
			fmt.Sprintf("These groups read topic %q: %s. Send the copies to a topic that only this group reads, with to_topics on the plan. "+
				"Or, if those groups may process the records again, set this on the redrive:", p.Name, List(quoteAll(p.Names))) + offer(listLine("also_delivers_to", allowed))
	case redrive.UnknownReaders:
		return "it is not known who else reads the destination", fmt.Sprintf("No answer came for %s: %s Try again.", p.Name, Explain(p.Err))
	case redrive.Compacted:
		return fmt.Sprintf("topic %q is compacted", p.Name), "A copy would replace a newer value of its key there. " + otherDestination(p.Name)
	case redrive.UnreadableSettings:
		return fmt.Sprintf("it is not known whether topic %q is compacted", p.Name), Explain(p.Err) + " In a compacted topic, a copy would replace a newer value of its key."
	case redrive.MayMissCopies:
		return fmt.Sprintf("group %q could miss the copies in %s", group, List(p.Names)),
			"It has no offset there, so each time that its consumers start, it begins at the log's end. First give the group an offset, on its share_group:" + offer(mapLine("start_at", p.Name, "earliest"))
	case redrive.MissingRight:
		return "the principal lacks " + p.Err.ACL.String(), "Grant it, and apply again."
	case redrive.OverMaxRecords:
		return fmt.Sprintf("it has %s, and max_records is %d", count(p.Count, "record"), *job.MaxRecords), "Narrow the plan. Or, if that many are right, set:" + offer(numberLine("max_records", p.Count))
	case redrive.TooLate:
		return "it is past not_after", fmt.Sprintf("The time was up %s. If the records should still be processed again, move or remove not_after.", when(job.NotAfter))
	case redrive.OtherArguments:
		return fmt.Sprintf("trigger %q was first used for other records", job.Trigger), "A run keeps the records that it began with. Put the plan's arguments back, or change trigger."
	case redrive.OtherLog:
		return fmt.Sprintf("topic %q is not the one that the records were found in", p.Name), "The topic is in another cluster, or has been created again. Change trigger, and plan again."
	case redrive.Forgotten:
		return "this run has copied before, and the journal does not have it", "Without the journal's record of it, records could be copied twice. Put journal_topic back, or remove the block. " + mayHaveExpired
	}
	return string(p.Kind), "A later release of the provider made this plan."
}

func otherDestination(topic string) string {
	return "Send the copies to another topic that the group reads, on the plan:" + offer(mapLine("to_topics", topic, topic+".retry"))
}

func missingRecords(p redrive.Problem) (why, detail string) {
	records, where := count(p.Offsets.Count(), "record"), "This concerns "+listOffsets(p.Offsets)
	switch redrive.Reason(p.Name) {
	case redrive.OtherRecord:
		return records + " cannot be what the dead letters name",
			fmt.Sprintf("%s. The log has no such offset, or its record is younger than the dead letter or has other contents, as in a topic that was created again. "+
				"If only a producer's clock is ahead, name the records in offsets. %s", where, leaveMissing)
	case redrive.NoLetter:
		return "no dead letter was found for " + records + " in offsets", fmt.Sprintf("%s. To copy them all the same, set from = \"log\". %s", where, leaveMissing)
	default:
		return "the log no longer has " + records, fmt.Sprintf("%s. Retention or compaction has removed them. %s", where, leaveMissing)
	}
}

// listOffsets gives a text such as "offsets 137, 140 to 149 of orders:0; offset 7 of orders:1".
func listOffsets(offsets redrive.Offsets) string {
	const shown = 10
	var texts []string
	for _, p := range names.SortedKeys(offsets)[:min(len(offsets), shown)] {
		noun := "offsets"
		if offsets[p].Count() == 1 {
			noun = "offset"
		}
		texts = append(texts, fmt.Sprintf("%s %v of %s", noun, offsets[p], p))
	}
	if len(offsets) > shown {
		texts = append(texts, "and "+count(len(offsets)-shown, "more partition"))
	}
	return strings.Join(texts, "; ")
}
