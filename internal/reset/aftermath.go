package reset

import (
	"fmt"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// This file words what runs leave behind: failures, holds, and what will not run.

func failureNote(m *move, decisions map[string]Decision) Note {
	note := Note{Key: m.key, Cause: m.err.Code.String()}
	if m.outcome == shareoffsets.Unknown {
		note.Summary = fmt.Sprintf("%s may or may not have been reset: %s", m.key, m.err.Code)
		note.Detail = Explain(m.err) + " The write is not sent again unless you ask.\n\n" + comparison(m.key, m.entry, m.now) + howToResolve(m.key, decisions)
		return note
	}
	note.Summary = fmt.Sprintf("%s was not reset: %s", m.key, m.err.Code)
	note.Detail = Explain(m.err) + " Nothing was written for it."
	if m.err.Code == shareoffsets.NonEmptyGroup {
		note.Detail += " A member joined after the check: stop it."
	}
	note.Detail += " Apply again once the cause is gone."
	return note
}

func newHoldNote(m *move, reason string, decisions map[string]Decision) Note {
	var now *Position
	if len(m.stood) > 0 {
		now = &m.stood[0].before
	}
	held := m.earlier
	held.held = reason
	return holdNote(m.key, held, now, decisions)
}

func holdNote(key Key, e entry, now *Position, decisions map[string]Decision) Note {
	why, detail := e.held, "It was not written, and is no longer retried by itself."
	if e.outcome == shareoffsets.Unknown {
		why, detail = "it may or may not have been reset", "The write is not sent again unless you ask."
	}
	return Note{
		Key:     key,
		Cause:   "held",
		Summary: fmt.Sprintf("%s is held: %s", key, why),
		Detail:  fmt.Sprintf("%s The last attempt ended in %s\n\n%s%s", detail, Explain(e.err), comparison(key, e, now), howToResolve(key, decisions)),
	}
}

func comparison(key Key, e entry, now *Position) string {
	if key.isTopic() {
		return "  target  no offsets in this topic\n\n"
	}
	current := "not read"
	if now != nil {
		current = now.String()
	}
	return fmt.Sprintf("  before  %s\n  target  %d\n  now     %s\n\n", e.stood[0].before, e.offset, current)
}

const resolveAdvice = "Decide with one of these lines."

func howToResolve(key Key, decisions map[string]Decision) string {
	last := decisions[key.String()]
	return fmt.Sprintf("%s\n\n  resolve = { %q = %q } # send it again\n  resolve = { %[2]q = %[4]q } # leave it as it is",
		resolveAdvice, key.String(), last.next(retry), last.next(accept))
}

// WithoutResolve rewords a failure for a run that leaves no record to resolve.
func (n Note) WithoutResolve() Note {
	if before, _, found := strings.Cut(n.Detail, resolveAdvice); found {
		n.Detail = before + "Read the group's offsets to see whether the write has landed."
	}
	return n
}

func (w Work) heldKeys() (keys []Key) {
	for _, key := range w.record.active() {
		_, fresh := w.fresh[key]
		if _, retried := w.retries[key]; w.record.entries[key].isHeld() && !fresh && !retried {
			keys = append(keys, key)
		}
	}
	return keys
}

// Notes warns of whatever is configured and will not be written, though a person
// might expect it to be. [Engine.Preview] has them too, and says more.
func (w Work) Notes() []Note { return w.notesWith(nil) }

func (w Work) notesWith(readings map[shareoffsets.Partition]reading) (notes []Note) {
	for _, key := range w.heldKeys() {
		var now *Position
		if r, read := readings[key.partition()]; read && r.err() == nil {
			now = new(r.position())
		}
		notes = append(notes, holdNote(key, w.record.entries[key], now, w.record.decisions))
	}
	return append(notes, w.notes...)
}

func noRollbackNotes(moves []*move) []Note {
	var keys []Key
	for _, m := range moves {
		if !m.key.isTopic() && m.mayBeWritten() && m.stood[0].resume == none {
			keys = append(keys, m.key)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return []Note{{
		Key:     keys[0],
		Summary: "No rollback for " + listKeys(keys),
		Detail:  "The group had no offset there before this reset, so previous_offsets and rollback_csv leave it out.",
	}}
}

func putBackNote(keys []Key) Note {
	return Note{
		Key:     keys[0],
		Summary: "Not reset again: " + listKeys(keys),
		Detail:  "This reset has already written the same target there, and nothing else since. To run it again, change trigger.",
	}
}

func backedOutNote(group string) Note {
	return Note{
		Summary: fmt.Sprintf("The pending reset of group %q is cancelled", group),
		Detail:  "It had written nothing, and the configuration is back at the run before it, which is not repeated. To run that again, change trigger.",
	}
}

func idleDecisionNote(key string) Note {
	return Note{
		Argument: "resolve",
		Cause:    "nothing to resolve",
		Summary:  fmt.Sprintf("The decision for %s does nothing", key),
		Detail:   "No entry with that key is waiting for one. To run an entry again that has succeeded or been accepted, change trigger.",
	}
}
