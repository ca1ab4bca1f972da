package wording

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func journalNote(topic string, what Kind, detail string) Note {
	return Note{Kind: "the journal " + what, Summary: fmt.Sprintf("The journal %q %s", topic, what), Detail: detail}
}

func (v Voice) adopted(n reset.Adopted) Note {
	who := "an apply"
	if n.Actor != "" {
		who = n.Actor
	}
	note := Note{Kind: "already done", Key: n.Keys[0], Summary: "Not written again: this reset is already done in " + listKeys(n.Keys)}
	since := ""
	switch {
	case n.IsUndone:
		note.Kind = "already undone"
		note.Summary = fmt.Sprintf("Not written again: this reset has been undone by %s in %s", nameOfRun(n.Later.Run), listKeys(n.Keys))
		since = fmt.Sprintf("%s undid that run %s, so the reset is no longer in effect. ", describeRun(n.Later.Run), when(n.Later.At))
	case n.Later != nil:
		since = fmt.Sprintf("%s has reset the group since, %s. ", describeRun(n.Later.Run), when(n.Later.At))
	}
	if n.Later != nil {
		note.Kind += Kind(", and then " + nameOfRun(n.Later.Run)) // A fleet must not merge it with groups that the later run has left alone.
	}
	note.Detail = fmt.Sprintf("The journal shows that %s ran this %s, with the same group, trigger and target. This resource takes its results from that run. "+
		"%sTo run this reset again, change trigger.", who, when(n.At), since)
	return note
}

func (v Voice) unjournaledAdvice() string {
	if v.Stage == Action {
		return "The next invocation checks the offsets in Kafka, and asks you about each write that it cannot confirm."
	}
	return "Terraform's state has the results, and the next apply copies them to the journal. Keep the state until then."
}

// Journal says why a journal cannot be used, and what to do.
func Journal(topic string, err error) Note {
	why, fix := explainJournal(reset.UnusableJournal{Topic: topic, Err: err})
	return Note{Summary: "The resets could not be read: " + why, Detail: fix}
}

func explainJournal(p reset.UnusableJournal) (why, fix string) {
	subject := fmt.Sprintf("the journal %q", p.Topic)
	if flaw, ok := errors.AsType[journal.Flaw](p.Err); ok {
		return fmt.Sprintf("%s cannot be used, as %s", subject, flaw), flawAdvice(p.Topic, flaw)
	}
	if refusal, ok := errors.AsType[*status.Error](p.Err); ok {
		fix = Explain(refusal)
		if refusal.ACL.Name != "" {
			fix += " An apply needs all of these, and CREATE only until the topic exists:" + offer(grantJournalCommand(p.Topic))
		}
		if uncreated, ok := errors.AsType[journal.NotCreated](p.Err); ok {
			fix = strings.TrimRight(fix, "\n") + "\n\n" + offerRetentionAfter(refusal) +
				"Someone else can create the topic:" + offer(createTopicCommand(p.Topic, journal.RequiredSettings(uncreated.Retention)))
		}
		return fmt.Sprintf("%s cannot be used: %s", subject, refusal.Code), fix
	}
	if starved, ok := errors.AsType[kafka.Starved](p.Err); ok {
		return subject + " could not be read to its end", Sentence(starved)
	}
	if errors.Is(p.Err, context.DeadlineExceeded) {
		return subject + " did not answer in time", "Check the broker that leads its partition."
	}
	return subject + " could not be reached", fmt.Sprintf("The cause: %v.", p.Err)
}

// offerToDoWithoutJournal adds that way out, but for a fleet and an undo, which need the journal.
func (v Voice) offerToDoWithoutJournal(fix string) string {
	if v.InFleet || len(v.Spec.Undoes()) > 0 {
		return fix
	}
	return joinSentences(fix, "To reset without a journal, so that only the state remembers, set journal_enabled = false in the provider block.")
}

// UnrepeatablePlan is for a pin whose part of the journal cannot be read again.
func UnrepeatablePlan(p reset.UnusableJournal) Note {
	why, fix := explainJournal(p)
	return Note{
		Argument: "plan",
		Summary:  "The offsets to write cannot be planned: " + why,
		Detail:   joinSentences("The offsets depend on what the journal had when share_group_offset_plan was read. "+fix, "Then plan again. Nothing was written."),
	}
}

// Replaced refuses to replace a reset whose writes nothing else is known to remember.
func Replaced(written []names.Key, cause error) Note {
	why := Sentence(cause)
	if unusable, ok := errors.AsType[reset.UnusableJournal](cause); ok {
		reason, fix := explainJournal(unusable)
		why = inOneText(capitalized(reason), fix)
	}
	return Note{
		Summary: "The reset has accepted or already written " + listKeys(written) + ", and cannot be replaced",
		Detail: joinSentences("A replacement starts without state, and would write the same offsets again unless it finds the run in the journal. "+why,
			"To go on from the state, run terraform untaint on this resource if it is tainted, and do not replace it. To write everything again, change trigger."),
	}
}

func flawAdvice(topic string, flaw journal.Flaw) string {
	const moveOn = "Give journal_topic a new name. The next apply of each configuration copies its run there, and writes no offset."
	switch f := flaw.(type) {
	case journal.ManyPartitions:
		return "The journal needs exactly one partition, so that all applies see its records in the same order. " + moveOn
	case journal.WrongSettings:
		return "Kafka must keep every record, and date it by its own clock. Change the topic's settings:" + offer(alterTopicCommand(topic, f.Needs)) + offerRetention(f.Retention) +
			"On a standby, the likely cause is a mirror that has copied the primary's journal under the same name. " +
			"Then give journal_topic another name here, and leave the journal out of the mirror.\n\n"
	case journal.LostRecords:
		return "A reset whose records are gone would run again. " + moveOn + " If the cluster limits the topic's retention, set journal_retention to that limit instead."
	case journal.FewReplicas:
		return "Kafka could lose the record of a write. Bring the topic's other brokers back."
	case journal.NewerFormat:
		return "A later release of the provider wrote it. Upgrade the provider."
	case journal.DamagedRecord:
		return moveOn
	}
	return "" // The linter checks that each type has a case.
}

// JournalCopy explains an update that only fills the journal.
func JournalCopy(topic, group string) Note {
	return Note{
		Summary: fmt.Sprintf("The finished reset of group %q is copied to the journal", group),
		Detail:  fmt.Sprintf("The journal %q may lack this run. This update writes no offset.", topic),
	}
}
