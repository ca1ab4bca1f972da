package wording

import (
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Notices words failures, holds and warnings.
func (v Voice) Notices(notices []reset.Notice) []Note { return each(notices, v.notice) }

func (v Voice) notice(notice reset.Notice) Note {
	switch n := notice.(type) {
	case reset.Caution:
		words := concerns[n.Concern]
		return Note{Kind: words.kind, Key: n.Keys[0], Summary: fmt.Sprintf(words.summary, listKeys(n.Keys)), Detail: words.detail}
	case reset.Held:
		return v.held(n)
	case reset.Unsettled:
		return v.unsettled(reset.Held(n))
	case reset.Lapsed:
		return v.lapsed(n.Entries)
	case reset.Departed:
		return Note{
			Kind:    "sessions that were not ended",
			Summary: "Make sure that the consumers which left have exited",
			Detail: fmt.Sprintf("The group had %s, and their sessions could not be ended. %s A consumer that hung, or that unsubscribed and was not closed, keeps the broker's "+
				"old state alive, and new consumers then get none of the replayed records. Make sure that its process has exited before you start new ones.", listMembers(n.Members), Sentence(n.Err)),
		}
	case reset.MissingRights:
		return missingRights(v.subject(), n.ACLs)
	case reset.EarlierSkip:
		return Note{
			Kind:    "an earlier skip",
			Key:     n.Keys[0],
			Summary: "Records that were skipped before stay skipped in " + listKeys(n.Keys),
			Detail:  describeRun(n.Run) + " skipped records below the offset that the undo goes back to. Unless a replay has delivered those records since, the group never gets them.",
		}
	case reset.Rejection:
		return rejection(n)
	case reset.ReplayedSkip:
		return replayedSkip(n)
	case reset.SkippedTransaction:
		return Note{
			Key:         n.Key,
			Kind:        "open transaction",
			IsOneOfMany: true,
			Summary:     fmt.Sprintf("%s skips an open transaction", n.Key),
			Detail: fmt.Sprintf("From offset %d on, the log has records of %s. Those below the target are not delivered, even if it commits later. "+
				"To keep them, wait until it ends, or reset to offset %[1]d.", n.FirstOffset, n.Name),
		}
	case reset.Overwritten:
		return Note{
			Key:         n.Ours.Key,
			Kind:        "reset twice",
			IsOneOfMany: true,
			Summary:     fmt.Sprintf("%s was reset twice in this apply", n.Ours.Key),
			Detail: fmt.Sprintf("Another reset wrote %s, and this reset then wrote %s. Which reset comes last can vary, and both report success. "+
				"Leave the partition to one reset, or order the two with depends_on.", describeWrite(n.Theirs), describeWrite(n.Ours)),
		}
	case reset.IdleDecision:
		return Note{
			Kind:     "a decision that does nothing",
			Argument: "resolve",
			Summary:  fmt.Sprintf("The decision for %s does nothing", n.Key),
			Detail:   "Nothing with that key is held, so the line in resolve can go. To write again what has succeeded or been accepted, change trigger.",
		}
	case reset.LateWrite:
		return Note{
			Kind:    "an earlier write that Kafka has not confirmed",
			Key:     n.Keys[0],
			Summary: "An earlier write may still land in " + listKeys(n.Keys),
			Detail: fmt.Sprintf("%s sent %s %s, and Kafka never confirmed it. Kafka can apply such a write late, as when a share coordinator "+
				"comes back, and it would then replace this reset's offset. Before you start the consumers, check drift with terraform plan -refresh-only.",
				describeRun(n.First.Run), describeWrite(n.First.Attempt), when(n.First.At)),
		}
	case reset.Inexact:
		return Inexact(position.Inexact(n))
	case reset.Adopted:
		return v.adopted(n)
	case reset.OpenIntent:
		return Note{
			Kind:    "another apply",
			Summary: "Another apply may be resetting " + listKeys(n.Keys),
			Detail: fmt.Sprintf("%s started %s, and has recorded no outcome. The apply waits for it, for at most %s from then. "+
				"The apply then checks the offsets in Kafka, and holds each write that it cannot confirm, for you to decide.", n.Actor, when(n.Appended), n.Budget.Round(time.Second)),
		}
	case reset.Unprotected:
		return Note{
			Kind:    "the journal is off",
			Summary: "The journal is off, so only the state will remember this reset",
			Detail:  "If the apply is killed, the state is lost or the resource is renamed, the reset runs again. To prevent that, remove journal_enabled = false from the provider block.",
		}
	case reset.ReplacedJournal:
		return journalNote(n.Topic, "has been deleted since the last apply", "The next apply copies this run from the state to the new journal, and writes no offset. "+
			"A run that is in no state any more is forgotten, and its trigger could write again.")
	case reset.Unjournaled:
		why, fix := explainJournal(reset.UnusableJournal(n))
		return Note{Kind: "results that were not recorded", Summary: "The results were not recorded: " + why, Detail: fix + " " + v.unjournaledAdvice()}
	case reset.NoTopics:
		return v.noTopics(n.Group)
	}
	return Note{} // The linter checks that each type has a case.
}

// Inexact words partitions for which the bounds stand in.
func Inexact(n position.Inexact) Note {
	return Note{
		Kind:    "no exact position",
		Summary: "No exact position in " + listKeys(n.Keys),
		Detail:  Explain(n.Err) + " Counts are ranges instead, from the start offset and the lag, as with exact_positions = false.",
	}
}

func missingRights(subject string, lacking []status.ACL) Note {
	acls := make([]string, len(lacking))
	for i, acl := range lacking {
		acls[i] = acl.String()
	}
	return Note{
		Kind:       "missing rights",
		NamesGroup: true,
		Summary:    "The plan's principal may not apply the " + subject,
		Detail:     fmt.Sprintf("It lacks %s. Grant that, or apply as a principal who has it.", List(acls)),
	}
}
