package wording

import (
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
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
			Detail: fmt.Sprintf("The group had %s, and their sessions could not be ended. %s One that hung, or that unsubscribed and was not closed, keeps the broker's "+
				"old state alive, and new consumers then see none of a replay. Its process must exit before you start them.", listMembers(n.Members), Sentence(n.Err)),
		}
	case reset.MissingRights:
		acls := make([]string, len(n.ACLs))
		for i, acl := range n.ACLs {
			acls[i] = acl.String()
		}
		return Note{
			Kind:    "missing rights",
			Summary: "The plan's principal may not apply this reset",
			Detail:  fmt.Sprintf("It lacks %s. Grant that, or apply as a principal who has it.", List(acls)),
		}
	case reset.EarlierSkip:
		return Note{
			Kind:    "an earlier skip",
			Key:     n.Keys[0],
			Summary: "Records that were skipped before stay skipped in " + listKeys(n.Keys),
			Detail:  describeRun(n.Run) + " skipped records below the offset that the undo goes back to. Any of them that has not been delivered since never will be.",
		}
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
			Detail: fmt.Sprintf("Another reset wrote %s, and this one then wrote %s. Which of them comes last can vary, and both report success. "+
				"Leave the partition to one of them, or order them with depends_on.", describeWrite(n.Theirs), describeWrite(n.Ours)),
		}
	case reset.IdleDecision:
		return Note{
			Kind:     "a decision that does nothing",
			Argument: "resolve",
			Summary:  fmt.Sprintf("The decision for %s does nothing", n.Key),
			Detail:   "No entry with that key is waiting for one. To run an entry again that has succeeded or been accepted, change trigger.",
		}
	case reset.LateWrite:
		return Note{
			Kind:    "an earlier write in doubt",
			Key:     n.Keys[0],
			Summary: "An earlier write may still land in " + listKeys(n.Keys),
			Detail: fmt.Sprintf("%s sent %s %s, and Kafka never confirmed it. Kafka can apply such a write late, as when a share coordinator "+
				"comes back, and it would then replace this one. Before you start the consumers, check drift with terraform plan -refresh-only.",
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
				"What a read-back does not find written is then held as unknown.", n.Actor, when(n.Appended), n.Budget.Round(time.Second)),
		}
	case reset.Unprotected:
		return Note{
			Kind:    "the journal is off",
			Summary: "The journal is off, so only the state will remember this reset",
			Detail:  "A kill, lost state or a rename would run it again. To prevent that, remove journal_enabled = false from the provider block.",
		}
	case reset.MissingJournal:
		return journalNote(n.Topic, "does not exist", "The apply creates it, which needs CREATE on the topic. If it should exist, check "+
			"journal_topic and the cluster: a new journal knows of no earlier reset.")
	case reset.ReplacedJournal:
		return journalNote(n.Topic, "has been deleted since the last apply", "The next apply refills it from this state, and writes no offset. "+
			"Runs that no state has any more are no longer protected.")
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
		Detail:  Explain(n.Err) + " The bounds from Kafka's describe are used, as with exact_positions = false.",
	}
}

// Each summary takes a list of keys.
//
//exhaustive:enforce
var concerns = map[reset.Concern]struct {
	kind            Kind
	summary, detail string
}{
	reset.NoLaterRecord:    {"no later record", "No record is that late in %s", "The target is the end of the log, so the group will receive only new records."},
	reset.OlderRecordsGone: {"older records are gone", "Older records are gone from %s", "The time is before the oldest record that Kafka still has, so the target is the start of the log."},
	reset.Clamped:          {"clamped", "The target is clamped in %s", `The target lies outside the log, and out_of_range = "clamp" moves it to the nearer end.`},
	reset.MayDropUnfinished: {"unfinished records may be skipped", "Unfinished records may be skipped in %s", "The target lies above the group's start offset, and records below it may " +
		"not have been acknowledged yet. READ on topic __share_group_state tells which."},
	reset.NoCommit: {"no offset to copy", "The source group has no offset in %s", "The target is the end of the log that missing names."},
	reset.MayHideFinished: {"finished records may not be replayed", "Finished records may not be replayed in %s", `direction = "back_only" leaves it, as its progress is not past the target. ` +
		"But progress is a count: where records are unfinished, finished ones can lie above it."},
	reset.NotUndone:  {"not undone", "Not undone: %s", "The group had no offset there before that run. Kafka can remove offsets only for a whole topic, with delete = true."},
	reset.NoRollback: {"no rollback", "No rollback for %s", "The group had no offset there before this reset, so an undo, previous_offsets and rollback_csv leave it out."},
	reset.AlreadyAtTarget: {"already at the target", "Already at the target: %s", "If an earlier apply was killed or its state was lost, it may have written this already. " +
		"The rollback then leads to the target, not to where the group stood before that apply."},
	reset.InAbortedBatch: {"inside a transaction", "The target is inside an aborted or open transaction in %s", "It is moved to the start of its batch, or past it if the log starts there. From inside an aborted one, " +
		"Kafka would fail each fetch of a group that reads only what is committed, and give up the records that follow."},
	reset.PutBack: {"not reset again", "Not reset again: %s", "This reset has already written the same target there. To run it again, change trigger."},
}

func (v Voice) unsettled(h reset.Held) Note {
	e := h.Entry
	note := Note{Key: e.Key, Kind: kindOf(e.Err), IsOneOfMany: true}
	if e.Outcome == run.Partial {
		note.Summary = fmt.Sprintf("%s was reset only in part: %s", e.Key, e.Err.Code)
		note.Detail = Explain(e.Err) + " Its offset is written, and is not sent again unless you ask.\n\n" + comparison(h) + v.howToResolve(e)
		return note
	}
	if e.Outcome == kafka.Unknown {
		note.Summary = fmt.Sprintf("%s may or may not have been reset: %s", e.Key, e.Err.Code)
		note.Detail = Explain(e.Err) + unconfirmedAcknowledgements(e) + v.readBackToCome(e) + " The write is not sent again unless you ask.\n\n" + comparison(h) + v.howToResolve(e)
		return note
	}
	note.Summary = fmt.Sprintf("%s was not reset: %s", e.Key, e.Err.Code)
	note.Detail = Explain(e.Err) + " Nothing was written for it."
	if e.Err.Code == kafka.NonEmptyGroup {
		note.Detail += " A member joined after the check: stop it."
	}
	if !v.Spec.Continue {
		note.Detail += " Apply again once the cause is gone."
	}
	return note
}

// readBackToCome is for a write whose read-back an interrupt has skipped.
func (v Voice) readBackToCome(e run.Entry) string {
	if !v.HasJournal || !v.remembers() || !reset.WasInterrupted(e.Attempt) || !e.Wish().IsEmpty() {
		return ""
	}
	return " Apply again before you start the consumers: that reads it back, and needs no answer if it has landed."
}

func (v Voice) lapsed(entries []run.Entry) Note {
	keys, first := make([]names.Key, len(entries)), entries[0]
	for i, e := range entries {
		keys[i] = e.Key
	}
	detail := fmt.Sprintf(`An apply with on_failure = "continue" went on without it %s. %s`, when(first.Hold.At), first.Hold.Cause)
	if v.remembers() {
		detail += " It is not tried again by itself. To run the whole reset now, change trigger. Or take each entry by itself. " + v.howToResolve(first)
	}
	return Note{Kind: "lapsed", Key: first.Key, Summary: "The reset has lapsed for " + listKeys(keys), Detail: detail}
}

var changes = map[run.Reason]string{
	run.OtherCluster:   "the provider now talks to another cluster",
	run.TopicDeleted:   "the topic has been deleted",
	run.TopicRecreated: "the topic has been deleted and created again",
	run.GroupMoved:     "the group has moved since",
	run.Lapsed:         "it has lapsed",
}

func (v Voice) held(h reset.Held) Note {
	e := h.Entry
	why, detail := changes[e.Hold.Reason], "It was not written, and is no longer retried by itself."
	if e.Outcome == kafka.Unknown {
		why, detail = "it may or may not have been reset", "The write is not sent again unless you ask."+unconfirmedAcknowledgements(e)
	}
	if e.Outcome == run.Partial {
		why, detail = "it was reset only in part", "Its offset is written, and is not sent again unless you ask."
	}
	return Note{
		Key:         e.Key,
		Kind:        "held",
		IsOneOfMany: true,
		Summary:     fmt.Sprintf("%s is held: %s", e.Key, why),
		Detail:      fmt.Sprintf("%s The last attempt ended in %s\n\n%s%s", detail, Explain(e.Err), comparison(h), v.howToResolve(e)),
	}
}

func comparison(h reset.Held) string {
	if h.Entry.Key.IsTopic() {
		return "  target  no offsets in this topic\n\n"
	}
	now := "not read"
	if h.Now != nil {
		now = describePosition(*h.Now)
	}
	return fmt.Sprintf("  before  %s\n  target  %d\n  now     %s\n\n", describePosition(h.Entry.Before[0].Position), h.Entry.Offset, now)
}

func (v Voice) howToResolve(e run.Entry) string {
	if !v.remembers() {
		return "Read the group's offsets to see whether the write has landed."
	}
	retry, accept := e.Spent.With(v.Spec.Resolve[e.Key]).Next()
	return fmt.Sprintf("Decide with one of these lines.\n\n  %s # send it again\n  %s # leave it as it is", v.resolveLine(e.Key, retry), v.resolveLine(e.Key, accept))
}
