package run

import (
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// State is all that one resource remembers. The zero value has never been applied.
type State struct {
	ID ID `json:"id"`
	// Run has only what concerns this resource, in the logs where it was tried.
	Run Run `json:"run"`
	// Request and Resolve are the configuration that was applied last.
	Request Request                        `json:"request"`
	Resolve map[names.Key]request.Decision `json:"resolve,omitempty"`
	// Past has the runs before this one that wrote, oldest first.
	Past []Past `json:"past,omitempty"`
}

// Request has the target of each entry, once its topic is expanded.
type Request map[names.Key]request.Target

// Past is a run that a resource has left.
type Past struct {
	ID ID `json:"id"`
	// RanAt is zero if it is not known.
	RanAt time.Time `json:"ran_at,omitzero"`
	// Run is zero once a later run has written.
	Run Run `json:"run,omitzero"`
}

const maxPast = 50

// RunFor returns the run of a configuration. Without a trigger, a resource stays in the
// last run that it had in the group.
func (s State) RunFor(spec request.Spec) ID {
	if spec.Trigger != nil {
		return NewID(spec.Group, spec.Trigger)
	}
	if s.ID.Group == spec.Group {
		return s.ID
	}
	for _, past := range slices.Backward(s.Past) {
		if past.ID.Group == spec.Group {
			return past.ID
		}
	}
	return ID{Group: spec.Group, Invocation: spec.Invocation}
}

// Runs has each run of which the state holds a copy.
func (s State) Runs() map[ID]Run {
	runs := map[ID]Run{}
	for _, past := range s.Past {
		if len(past.Run.Attempts) > 0 {
			runs[past.ID] = past.Run
		}
	}
	if len(s.Run.Attempts) > 0 {
		runs[s.ID] = s.Run
	}
	return runs
}

func (s State) copyOf(id ID) Run {
	if id == s.ID {
		return s.Run
	}
	return s.Runs()[id]
}

// left returns the past run with an ID, or nil.
func (s State) left(id ID) *Past {
	for i, past := range s.Past {
		if past.ID == id {
			return &s.Past[i]
		}
	}
	return nil
}

// pastOf returns the past that a resource has once it has gone on to the next state.
func (s State) pastOf(next State) []Past {
	past := slices.Clone(s.Past)
	if s.ID != next.ID && s.Run.HasWritten() {
		past = append(past, Past{ID: s.ID, RanAt: s.Results().RanAt, Run: s.Run})
	}
	if next.Run.HasWritten() {
		past = slices.DeleteFunc(past, func(p Past) bool { return p.ID == next.ID })
		for i := range past {
			past[i].Run = Run{}
		}
	}
	return past[max(0, len(past)-maxPast):]
}
