// Package wording puts a reset's problems, previews and findings into words. They
// are written for someone in an incident: what happened, to what, and what to do next.
package wording

import (
	"terraform.local/kafka/terraform-provider-share/internal/fleet"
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
	// fleetPlan is that fleet's, where it is known.
	fleetPlan *fleet.Plan
}

// resolve is the argument that answers for an entry.
func (v Voice) resolve(key names.Key, decision request.Decision) line {
	if v.InFleet {
		return fleetResolveLine(v.Spec.Group, key, decision)
	}
	return resolveLine(key, decision)
}

// remembers reports whether the next run will know what this one did.
func (v Voice) remembers() bool {
	isJournaled := v.HasJournal && v.Spec.Trigger != nil
	return v.Stage != Action || isJournaled
}
