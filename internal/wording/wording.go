// Package wording puts a reset's problems, previews and findings into words. They
// are written for someone in an incident: what happened, to what, and what to do next.
package wording

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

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
