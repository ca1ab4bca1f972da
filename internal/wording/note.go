package wording

import (
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Note is one diagnostic's text.
type Note struct {
	// Key is the entry that the note is about, if it is about one.
	Key names.Key
	// Group is set for one of a fleet.
	Group string
	// Subject names what it is about, if that is neither of those.
	Subject string
	// Argument is the top-level argument at fault, if one is.
	Argument string
	// Kind is set for each problem, notice and finding.
	Kind Kind
	// IsOneOfMany is true if there can be thousands like it, which are then summed up by their kind.
	IsOneOfMany bool
	// IsFailedWrite is true for a write that is not done. It keeps a diagnostic of its own, also as a warning.
	IsFailedWrite bool
	Summary       string
	Detail        string
	// NamesGroup is true if the summary says which group is reset.
	NamesGroup bool
}

// Kind is what notes have in common that say the same of different entries or groups. It names
// none of those and has no figure, so that it can head their sum, as in "12 more: out of range".
type Kind string

// kindOf is that of a note about an answer of Kafka's.
func kindOf(err *status.Error) Kind { return Kind(err.Code.String()) }

// SummedUpAs is the heading under which the note can be counted in place of being shown. It is empty for one that must be shown.
func (n Note) SummedUpAs() string {
	if !n.IsOneOfMany {
		return ""
	}
	return string(n.Kind)
}

func each[T any](items []T, word func(T) Note) []Note {
	notes := make([]Note, len(items))
	for i, item := range items {
		notes[i] = word(item)
	}
	return notes
}
