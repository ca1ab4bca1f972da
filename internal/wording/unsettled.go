package wording

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func (v Voice) unsettled(h reset.Held) Note {
	e := h.Entry
	note := Note{Key: e.Key, Kind: kindOf(e.Err), IsOneOfMany: true, IsFailedWrite: true}
	if e.Outcome == run.Partial {
		note.Summary = fmt.Sprintf("%s was reset only in part: %s", subjectOf(e.Key), e.Err.Code)
		note.Detail = Explain(e.Err) + " Its offset is written, and is not sent again unless you ask.\n\n" + comparison(h) + v.howToResolve(e)
		return note
	}
	if e.Outcome == status.Unknown {
		note.Summary = fmt.Sprintf("%s may or may not have been reset: %s", subjectOf(e.Key), e.Err.Code)
		note.Detail = Explain(e.Err) + unconfirmedAcknowledgements(e) + v.readBackToCome(e) + " The write is not sent again unless you ask.\n\n" + comparison(h) + v.howToResolve(e)
		return note
	}
	note.Summary = fmt.Sprintf("%s was not reset: %s", subjectOf(e.Key), e.Err.Code)
	note.Detail = Explain(e.Err) + " Nothing was written for it."
	if e.Err.Code == status.NonEmptyGroup {
		note.Detail += " A member joined after the check: stop it."
	}
	if !v.Spec.Continue {
		note.Detail += " Apply again once the cause is gone."
	}
	return note
}

// readBackToCome is for a write whose read-back an interrupt has skipped.
func (v Voice) readBackToCome(e run.Entry) string {
	if !v.HasJournal || !v.remembers() || !reset.WasInterrupted(e.Attempt) || e.Acknowledges() {
		return ""
	}
	return " Apply again before you start the consumers: the apply checks the offset in Kafka, and needs no decision from you if the write has landed."
}

func (v Voice) lapsed(entries []run.Entry) Note {
	keys, first := make([]names.Key, len(entries)), entries[0]
	for i, e := range entries {
		keys[i] = e.Key
	}
	detail := fmt.Sprintf(`An apply with on_failure = "continue" went on without writing it %s. %s`, when(first.Hold.At), first.Hold.Cause)
	if v.remembers() {
		detail += " No later apply writes it until you decide. To run the whole reset now, change trigger. Or decide for each partition. " + v.howToResolve(first)
	}
	return Note{Kind: "not written, and held", IsFailedWrite: true, Key: first.Key, Summary: "Not written, and held: " + listKeys(keys), Detail: detail}
}

var changes = map[run.Reason]string{
	run.OtherCluster:   "the provider now talks to another cluster",
	run.TopicDeleted:   "the topic has been deleted",
	run.TopicRecreated: "the topic has been deleted and created again",
	run.GroupMoved:     "the group has moved since",
	run.Lapsed:         "an apply went on without it",
}

func (v Voice) held(h reset.Held) Note {
	e := h.Entry
	why, detail := changes[e.Hold.Reason], "It was not written, and no later apply writes it until you decide."
	if e.Outcome == status.Unknown {
		why, detail = "it may or may not have been reset", "The write is not sent again unless you ask."+unconfirmedAcknowledgements(e)
	}
	if e.Outcome == run.Partial {
		why, detail = "it was reset only in part", "Its offset is written, and is not sent again unless you ask."
	}
	return Note{
		Key:           e.Key,
		Kind:          "held",
		IsOneOfMany:   true,
		IsFailedWrite: true,
		Summary:       fmt.Sprintf("%s is held: %s", subjectOf(e.Key), why),
		Detail:        fmt.Sprintf("%s The last attempt ended with %s\n\n%s%s", detail, Explain(e.Err), comparison(h), v.howToResolve(e)),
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
	return "Add one of these lines to the reset, and apply again:" + offer(v.resolve(e.Key, retry).because("send it again"), v.resolve(e.Key, accept).because("leave it as it is"))
}
