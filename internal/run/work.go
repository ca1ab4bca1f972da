package run

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Work is what an apply has to do.
type Work struct {
	ID ID
	// Request lacks what is unexpanded, which takes asking the cluster.
	Request             Request
	UnexpandedTopics    map[string]request.Target
	UnexpandedAllTopics bool
	// ExpandsAllTopics is true if all_topics stands for what the cluster said just now.
	ExpandsAllTopics bool

	// Held has the entries that wait for a decision, in order.
	Held []Entry
	// Adopted marks the entries of which the shared copy knew more than the state.
	Adopted map[names.Key]bool
	// PutBack has settled entries that the last configuration left out.
	PutBack []names.Key
	// IdleDecisions are new, and have only a settled entry to act on.
	IdleDecisions []names.Key

	// Any of these three forbids the whole work.
	Retargeted []Retarget
	// Reverts is a run that has written, and that nothing accounts for any more.
	Reverts *Past
	// Repeats is a write that a new resource without a trigger could be repeating.
	Repeats *Write

	spec    request.Spec
	memory  Memory
	cluster Cluster
	isDraft bool
	// own is the state's copy of the run, and run is that with what has been adopted.
	own, run   Run
	expansions Expansions
	steps      map[names.Key]Step
	// amended has the attempts that the work accepts or holds.
	amended Attempts
}

// Retarget is an entry for which the run has another target.
type Retarget struct {
	Key   names.Key
	Fixed Attempt
}

// Step is one entry to write.
type Step struct {
	// Attempt has what is known without the cluster.
	Attempt
	// Earlier is the entry as a retry finds it, or nil.
	Earlier *Entry
	// Asked is true if the retry is made although the group may have moved.
	Asked bool
}

// Retries returns the entry whose offset the step keeps, or nil if it has to find one.
func (s Step) Retries() *Entry {
	if s.Earlier == nil || !s.Earlier.IsAimed() {
		return nil
	}
	return s.Earlier
}

// HasWritten is false while the run is a draft.
func (w Work) HasWritten() bool { return !w.isDraft }

// IsForbidden reports whether the rules refuse the configuration.
func (w Work) IsForbidden() bool {
	return len(w.Retargeted) > 0 || w.Reverts != nil || w.Repeats != nil
}

// IsExpanded reports whether every entry is known.
func (w Work) IsExpanded() bool { return len(w.UnexpandedTopics) == 0 && !w.UnexpandedAllTopics }

// MayWrite reports whether the apply needs the cluster.
func (w Work) MayWrite() bool { return len(w.steps) > 0 || !w.IsExpanded() }

// IsSettled reports whether every entry is, with nothing left to write or decide.
func (w Work) IsSettled() bool { return !w.MayWrite() && len(w.Held) == 0 && !w.IsForbidden() }

// Standing leaves MayLearn to the caller.
func (w Work) Standing() Standing {
	isEdited := w.ID != w.memory.State.ID || !maps.Equal(w.Request, w.memory.State.Request)
	return Standing{
		AsksMore:    isEdited || w.IsForbidden() || len(w.amended) > 0,
		HasWorkLeft: w.MayWrite(),
		HasHolds:    len(w.Held) > 0,
		Continues:   w.spec.Continue,
	}
}

// IsNewToTheState reports whether all that is known of the run is the shared copy's.
func (w Work) IsNewToTheState() bool { return len(w.own.Attempts) == 0 }

// Keys lists the entries to write, in order.
func (w Work) Keys() []names.Key { return names.SortedKeys(w.steps) }

// Step says how one of [Work.Keys] is written.
func (w Work) Step(key names.Key) Step { return w.steps[key] }

// Entry returns what has become of one of the request's entries so far, or nil.
func (w Work) Entry(key names.Key) *Entry { return w.run.Attempts.entry(key, w.Request[key]) }

// InDoubt has the last write of each entry that is held or retried, and may have been written.
func (w Work) InDoubt() (attempts Attempts) {
	entries := slices.Clone(w.Held)
	for _, step := range w.steps {
		if step.Earlier != nil {
			entries = append(entries, *step.Earlier)
		}
	}
	for _, entry := range entries {
		if entry.Written != nil {
			attempts = append(attempts, *entry.Written)
		}
	}
	return attempts
}

// Topics lists the topics to check, in order.
func (w Work) Topics() []string {
	keys := slices.Collect(maps.Keys(w.steps))
	for topic := range w.UnexpandedTopics {
		keys = append(keys, names.Topic(topic))
	}
	return names.TopicsOf(keys)
}

// Sources lists the groups that the work may copy offsets from, in order.
func (w Work) Sources() []string {
	return w.toResolve(request.FromGroup, func(target request.Target) string { return target.Group })
}

// Undoes lists the triggers of the runs that the work may take offsets from, in order.
func (w Work) Undoes() []string {
	return w.toResolve(request.Undo, func(target request.Target) string { return target.Trigger })
}

// toResolve names the targets of a kind that have no offset yet.
func (w Work) toResolve(kind request.Kind, name func(request.Target) string) (named []string) {
	targets := slices.Collect(maps.Values(w.unexpanded()))
	if w.ExpandsAllTopics && len(w.cluster.AllTopics) == 0 {
		targets = append(targets, w.spec.AllTopics.Target)
	}
	for _, step := range w.steps {
		if step.Retries() == nil {
			targets = append(targets, step.Target)
		}
	}
	for _, target := range targets {
		if target.Kind == kind {
			named = append(named, name(target))
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

func (w Work) unexpanded() Request {
	unexpanded := Request{}
	for topic, target := range w.UnexpandedTopics {
		unexpanded[names.Topic(topic)] = target
	}
	if w.UnexpandedAllTopics {
		unexpanded[names.AllTopics] = w.spec.AllTopics.Target
	}
	return unexpanded
}

// Concerns reports whether a write to keys could bear on anything that is not settled yet.
func (w Work) Concerns(keys []names.Key) bool {
	unsettled := slices.Concat(w.Keys(), names.SortedKeys(w.unexpanded()))
	for _, entry := range w.Held {
		unsettled = append(unsettled, entry.Key)
	}
	for _, retarget := range w.Retargeted {
		unsettled = append(unsettled, retarget.Key)
	}
	return w.UnexpandedAllTopics || names.Overlap(unsettled, keys)
}

// Hold returns the attempt that holds a retry, to be committed in its place.
func (w Work) Hold(key names.Key, hold Hold) Attempt {
	held := w.amendable(key)
	held.Hold = hold
	return held
}

// Commit returns the next state, given the work's attempts.
func (w Work) Commit(attempts Attempts) State {
	merged := Merge(Run{Attempts: slices.Concat(w.amended, attempts), Expansions: w.expansions}, w.run)
	next := State{ID: w.ID, Request: w.Request, Resolve: w.spec.Resolve}
	next.Run.Attempts = merged.Attempts.where(w.isWorthKeeping)

	targets := map[request.Target]bool{}
	for _, attempt := range next.Run.Attempts {
		targets[attempt.Target] = true
	}
	for _, expansion := range merged.Expansions {
		if targets[expansion.Target] || w.expansions.has(expansion) {
			next.Run.Expansions = append(next.Run.Expansions, expansion)
		}
	}
	next.Past = w.memory.State.pastOf(next)
	return next
}

// isWorthKeeping drops the targets that a draft has replaced, so that state does not
// grow with edits. An entry that has left the configuration is kept, as it can come back.
func (w Work) isWorthKeeping(attempt Attempt) bool {
	if target, isAsked := w.Request[attempt.Key]; isAsked {
		return attempt.Target == target || attempt.MayHaveWritten()
	}
	return !attempt.standsForATopic()
}

// Lapse returns the next state for a work that is given up: none of it is written until
// a person asks.
func (w Work) Lapse(stamp Stamp, cause string) State {
	unexpanded := w.unexpanded()
	keys := slices.Concat(w.Keys(), names.SortedKeys(unexpanded))
	for _, retarget := range w.Retargeted {
		keys = append(keys, retarget.Key)
	}
	w.Request = maps.Clone(w.Request)
	maps.Copy(w.Request, unexpanded)

	var lapses Attempts
	for _, key := range keys {
		lapses = append(lapses, w.lapse(key, stamp, cause))
	}
	return w.Commit(lapses)
}

// lapse holds an entry's latest attempt, or one that stands in for it.
func (w Work) lapse(key names.Key, stamp Stamp, cause string) Attempt {
	hold := Hold{Reason: Lapsed, At: stamp.At, Cause: cause}
	if w.Entry(key) != nil {
		return w.Hold(key, hold)
	}
	lapse := w.nextAttempt(key, nil)
	lapse.Stamp = stamp
	lapse.Before = []Before{{Partition: key.Partition, Position: place.Nowhere, Rollback: none}}
	lapse.Outcome = status.NotAttempted
	lapse.Err = &status.Error{Code: status.Cancelled, Message: cause}
	lapse.Hold = hold
	return lapse
}
