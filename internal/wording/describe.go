package wording

import (
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

func progress(p place.Position) string {
	if !p.HasOffset() {
		return "none"
	}
	return span(place.Range{Least: p.Low, Most: p.High})
}

func span(r place.Range) string {
	if r.IsExact() {
		return fmt.Sprint(r.Most)
	}
	return fmt.Sprintf("%d to %d", r.Least, r.Most)
}

func upTo(r place.Range) string {
	if r.IsExact() {
		return fmt.Sprint(r.Most)
	}
	return fmt.Sprint("up to ", r.Most)
}

func describePosition(p place.Position) string {
	if !p.HasOffset() {
		return "no offset"
	}
	return fmt.Sprintf("position %s (start offset %d)", progress(p), p.Start)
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
		return string(textLine("to_datetime", time.UnixMilli(t.Number).UTC().Format(time.RFC3339Nano)))
	case request.ByDuration:
		return string(textLine("by_duration", (time.Duration(t.Number) * time.Millisecond).String()))
	case request.ShiftBy:
		return fmt.Sprintf("shift_by = %d", t.Number)
	case request.FromGroup:
		return string(textLine("from_group", t.Group))
	case request.Undo:
		return string(textLine("undo", t.Trigger))
	case request.Skip:
		return fmt.Sprintf("skip of %v", t.Spans())
	case request.Restore, request.RestoreByTime:
		return "a restore of a backup"
	case request.Delete:
		return "delete = true"
	default:
		return string(textLine("to", string(t.Kind)))
	}
}

func describeWrite(a run.Attempt) string {
	if a.Key.IsTopic() {
		return fmt.Sprintf("a delete of the offsets of %s", describeKey(a.Key))
	}
	return fmt.Sprintf("offset %d to %s (%s)", a.Offset, a.Key, describeTarget(a.Target))
}

// describeKey quotes a topic, whose bare name could be read as a word of the sentence.
func describeKey(key names.Key) string {
	if key.IsTopic() {
		return fmt.Sprintf("topic %q", key.Topic)
	}
	return key.String()
}

// subjectOf is describeKey at the start of a sentence.
func subjectOf(key names.Key) string {
	if key.IsTopic() {
		return capitalized(describeKey(key))
	}
	return key.String()
}

func describeRun(id run.ID) string {
	if id.HasTrigger {
		return fmt.Sprintf("Trigger %q", id.Trigger)
	}
	return "A reset without a trigger"
}

// nameOfRun is for the middle of a sentence.
func nameOfRun(id run.ID) string {
	if id.HasTrigger {
		return fmt.Sprintf("%q", id.Trigger)
	}
	return "a reset without a trigger"
}
