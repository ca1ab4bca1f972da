// Package wording puts a reset's problems, previews and findings into words. They
// are written for someone in an incident: what happened, to what, and what to do next.
package wording

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Note is one diagnostic's text.
type Note struct {
	// Key is the entry that the note is about, if it is about one.
	Key names.Key
	// Group is set for one of a fleet.
	Group string
	// Argument is the top-level argument at fault, if one is.
	Argument string
	// Kind is set for each problem, notice and finding.
	Kind Kind
	// IsOneOfMany is true if there can be thousands like it, which are then summed up by their kind.
	IsOneOfMany bool
	Summary     string
	Detail      string
	// NamesGroup is true if the summary says which group is reset.
	NamesGroup bool
}

// Kind is what notes have in common that say the same of different entries or groups. It names
// none of those and has no figure, so that it can head their sum, as in "12 more: out of range".
type Kind string

// kindOf is that of a note about an answer of Kafka's.
func kindOf(err *kafka.Error) Kind { return Kind(err.Code.String()) }

// SummedUpAs is the heading under which the note can be counted in place of being shown. It is empty for one that must be shown.
func (n Note) SummedUpAs() string {
	if !n.IsOneOfMany {
		return ""
	}
	return string(n.Kind)
}

// Stage is when the words are read.
type Stage int

// The stages.
const (
	Plan Stage = iota
	Apply
	// Action is an apply that keeps no state.
	Action
)

// Voice words what concerns one reset, at one stage.
type Voice struct {
	Spec  request.Spec
	Stage Stage
	// HasJournal is false if the journal is off.
	HasJournal bool
	// InFleet is true for one group of a fleet reset.
	InFleet bool
}

// resolveLine is the argument that answers for an entry.
func (v Voice) resolveLine(key names.Key, decision request.Decision) string {
	answer := fmt.Sprintf("{ %q = %q }", key, decision)
	if v.InFleet {
		answer = fmt.Sprintf("{ %q = %s }", v.Spec.Group, answer)
	}
	return "resolve = " + answer
}

// remembers reports whether the next run will know what this one did.
func (v Voice) remembers() bool {
	isJournaled := v.HasJournal && v.Spec.Trigger != nil
	return v.Stage != Action || isJournaled
}

func each[T any](items []T, word func(T) Note) []Note {
	notes := make([]Note, len(items))
	for i, item := range items {
		notes[i] = word(item)
	}
	return notes
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few items, and counts the rest.
func List(items []string) string {
	const shown = 10
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

func listKeys(keys []names.Key) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = key.String()
	}
	return List(texts)
}

func listMembers(members []kafka.Member) string {
	texts := make([]string, len(members))
	for i, member := range members {
		texts[i] = fmt.Sprintf("client %q at %s", member.ClientID, strings.TrimPrefix(member.Host, "/"))
	}
	return List(texts)
}

// Explain gives Kafka's code and message, and the ACL to grant if one is missing.
func Explain(err *kafka.Error) string {
	text := strings.TrimRight(err.Error(), ". ") + "."
	if err.ACL != (kafka.ACL{}) {
		text += fmt.Sprintf(" Grant the provider's principal %s.", err.ACL)
	}
	return text
}

// Failure words the error of a whole call that had this budget.
func Failure(err error, budget time.Duration) string {
	if kafkaErr, ok := errors.AsType[*kafka.Error](err); ok {
		return Explain(kafkaErr)
	}
	if starved, ok := errors.AsType[kafka.Starved](err); ok {
		return Sentence(starved)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return "Terraform was interrupted."
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("Kafka did not answer within %s. If the cluster is healthy, raise timeout in the provider block, or set a timeouts block.", budget)
	}
	return Sentence(err)
}

// Sentence turns an error into the start of a diagnostic's detail.
func Sentence(err error) string {
	text := strings.TrimSuffix(err.Error(), ".")
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// joinSentences goes on after a text that may end in a paragraph of its own.
func joinSentences(first, second string) string {
	if strings.HasSuffix(first, "\n") {
		return first + second
	}
	return first + " " + second
}

// explainForReset names the ACL that the write will need, which implies the one
// that the check lacked, so that one grant is enough.
func explainForReset(err *kafka.Error) string {
	text, acl := Explain(err), err.ACL
	if acl.Operation != "DESCRIBE" || acl.Name == "" {
		return text
	}
	acl.Operation = "READ"
	text += fmt.Sprintf(" The write needs %s, which includes DESCRIBE.", acl)
	if acl.Operation = "DELETE"; err.Code == kafka.GroupAuthorizationFailed {
		text += fmt.Sprintf(" A delete needs %s.", acl)
	}
	return text
}

func progress(p position.Position) string {
	if !p.HasOffset() {
		return "none"
	}
	return span(position.Range{Least: p.Low, Most: p.High})
}

func span(r position.Range) string {
	if r.IsExact() {
		return fmt.Sprint(r.Most)
	}
	return fmt.Sprintf("%d to %d", r.Least, r.Most)
}

func upTo(r position.Range) string {
	if r.IsExact() {
		return fmt.Sprint(r.Most)
	}
	return fmt.Sprint("up to ", r.Most)
}

func describePosition(p position.Position) string {
	if !p.HasOffset() {
		return "no offset"
	}
	return fmt.Sprintf("progress %s (start offset %d)", progress(p), p.Start)
}

func when(at time.Time) string {
	if at.IsZero() {
		return "under an earlier release of the provider"
	}
	return "at " + at.UTC().Format(time.RFC3339)
}

// describeTarget spells a target as a configuration would.
func describeTarget(t request.Target) string {
	switch t.Kind {
	case request.ToOffset:
		return fmt.Sprintf("to_offset = %d", t.Number)
	case request.ToTime:
		return fmt.Sprintf("to_datetime = %q", time.UnixMilli(t.Number).UTC().Format(time.RFC3339Nano))
	case request.ByDuration:
		return fmt.Sprintf("by_duration = %q", time.Duration(t.Number)*time.Millisecond)
	case request.ShiftBy:
		return fmt.Sprintf("shift_by = %d", t.Number)
	case request.FromGroup:
		return fmt.Sprintf("from_group = %q", t.Group)
	case request.Undo:
		return fmt.Sprintf("undo = %q", t.Trigger)
	case request.Skip:
		return fmt.Sprintf("skip of %v", t.Spans())
	case request.Restore, request.RestoreByTime:
		return "a restore of a backup"
	case request.Delete:
		return "delete = true"
	default:
		return fmt.Sprintf("to = %q", t.Kind)
	}
}

func describeWrite(a run.Attempt) string {
	if a.Key.IsTopic() {
		return fmt.Sprintf("a delete of the offsets of %s", a.Key)
	}
	return fmt.Sprintf("offset %d to %s (%s)", a.Offset, a.Key, describeTarget(a.Target))
}

func describeRun(id run.ID) string {
	if id.HasTrigger {
		return fmt.Sprintf("Trigger %q", id.Trigger)
	}
	return "A reset without a trigger"
}
