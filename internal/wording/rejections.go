package wording

import (
	"errors"
	"fmt"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const saveFirst = "To keep a record, save it first with share_group_records."

// rejection says what would become of the records that a skip rejects. Each case has a kind of its own, so that a fleet shows them all.
func rejection(n reset.Rejection) Note {
	var summary, detail string
	switch {
	case n.Unread != nil:
		summary = "It is not known whether the skipped records would reach a dead-letter topic"
		detail = joinSentences(whyUnread(n.Unread), saveFirst)
	case n.Topic == "":
		summary = "The skipped records would be dropped, as the group has no dead-letter topic"
		detail = "They stay in their topic until retention removes them. " + saveFirst
	case len(n.Verdict.Faults) > 0:
		summary = fmt.Sprintf("The skipped records would be dropped, as Kafka cannot write to dead-letter topic %q", n.Topic)
		detail = saveFirst + " Or mend this first:\n" + listFaults(n.Verdict)
	case n.Verdict.Unread != nil:
		summary = fmt.Sprintf("It is not known whether the skipped records would reach dead-letter topic %q", n.Topic)
		detail = joinSentences(Explain(n.Verdict.Unread), saveFirst)
	case !n.CopiesRecords:
		summary = fmt.Sprintf("The skipped records would get dead letters in %q, without their contents", n.Topic)
		detail = fmt.Sprintf("A dead letter has only the record's topic, partition and offset, unless the group has %s=true. "+
			"A redrive can deliver the record until retention removes it from its own topic. %s", deadletter.CopySetting, saveFirst)
	default:
		summary = fmt.Sprintf("The skipped records would get dead letters in %q, with their keys and values", n.Topic)
		detail = "Kafka leaves out a record's headers and timestamp, and can fail to copy the rest."
		if n.Verdict.CompactsLetters {
			detail += " " + compactionAdvice
		}
	}
	return Note{Kind: Kind(summary), Summary: summary, Detail: strings.TrimSpace(detail)}
}

func whyUnread(err error) string {
	if refusal, ok := errors.AsType[*status.Error](err); ok {
		return Explain(refusal)
	}
	return fmt.Sprintf("The settings could not be read: %v.", err)
}

func replayedSkip(n reset.ReplayedSkip) Note {
	return Note{
		Key:     n.Key,
		Kind:    Kind(fmt.Sprintf("a replay of skipped %v of %s", n.Offsets, n.Key)),
		Summary: fmt.Sprintf("What was skipped on purpose would be delivered again: %v of %s", n.Offsets, n.Key),
		Detail: describeRun(n.Run) + " skipped those records. If the consumers still cannot process them, choose a later target, " +
			"or skip them again under a new trigger before you start the consumers.",
	}
}
