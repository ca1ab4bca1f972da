package history

import (
	"cmp"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Work is what an apply has to do.
type Work struct {
	Run Run
	// What cannot be turned into entries without asking the cluster.
	UnexpandedTopics    map[string]request.Target
	UnexpandedAllTopics bool
	// ExpandsAllTopics is true if all_topics stands for what was discovered just now.
	ExpandsAllTopics bool
	// Held has the entries that wait for a decision, in order.
	Held []Entry
	// Adopted has the entries whose attempts come from the journal.
	Adopted map[names.Key]bool

	// StartsOver is true if the work is of another run than the last request.
	StartsOver bool
	// Cancels names the group whose pending run is given up, if there is one.
	Cancels string
	// Reverts is set if the work runs a trigger again whose run has ended.
	Reverts *Ended
	// PutBack has settled entries that the run's last request left out.
	PutBack []names.Key
	// IdleDecisions are new, and have no entry to act on.
	IdleDecisions []names.Key

	spec  request.Spec
	prior Log
	view  *view
	// entries is the request, as far as it is expanded, and steps the part that runs.
	entries map[names.Key]request.Target
	steps   map[names.Key]Step
	// expansions are those that the entries come from.
	expansions []Expansion
	// facts are what the apply adds to the log before its attempts.
	facts []Fact
}

// Step is one entry to run.
type Step struct {
	// Attempt has what is known without the cluster.
	Attempt
	// Earlier is the entry as a retry finds it, or nil.
	Earlier *Entry
	// Asked is true if a person asked for the retry, or its own apply makes it, so that no change holds it.
	Asked bool
}

// Retries returns the entry whose offset the step keeps, or nil if it has to find one.
func (s Step) Retries() *Entry {
	if s.Earlier == nil || !s.Earlier.IsAimed {
		return nil
	}
	return s.Earlier
}

// Runs reports whether the apply needs the cluster, and so may write.
func (w Work) Runs() bool {
	return len(w.steps) > 0 || !w.IsExpanded()
}

// IsExpanded reports whether every entry is known.
func (w Work) IsExpanded() bool { return len(w.UnexpandedTopics) == 0 && !w.UnexpandedAllTopics }

// Size counts the entries of the request.
func (w Work) Size() int { return len(w.entries) }

// Keys lists the entries to run, in order.
func (w Work) Keys() []names.Key { return names.SortedKeys(w.steps) }

// Step says how one of [Work.Keys] runs.
func (w Work) Step(key names.Key) Step { return w.steps[key] }

// Topics lists the topics to check, in order.
func (w Work) Topics() []string {
	keys := slices.Collect(maps.Keys(w.steps))
	for topic := range w.UnexpandedTopics {
		keys = append(keys, names.Topic(topic))
	}
	return names.TopicsOf(keys)
}

// Sources lists the groups that the work may copy offsets from, in order.
func (w Work) Sources() (groups []string) {
	targets := slices.Collect(maps.Values(w.UnexpandedTopics))
	if w.UnexpandedAllTopics {
		targets = append(targets, w.spec.AllTopics.Target)
	}
	for _, step := range w.steps {
		if step.Retries() == nil {
			targets = append(targets, step.Target)
		}
	}
	for _, target := range targets {
		if target.Kind == request.FromGroup {
			groups = append(groups, target.Group)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// Entry returns what has become of one of the request's entries so far, or nil.
func (w Work) Entry(key names.Key) *Entry {
	return w.view.entry(key, w.entries[key], w.spec.Resolve[key])
}

// Concerns reports whether a write to keys could bear on anything that is not settled yet.
func (w Work) Concerns(keys []names.Key) bool {
	unsettled := slices.DeleteFunc(slices.Collect(maps.Keys(w.entries)), func(key names.Key) bool {
		entry := w.Entry(key)
		return entry != nil && entry.IsSettled()
	})
	for topic := range w.UnexpandedTopics {
		unsettled = append(unsettled, names.Topic(topic))
	}
	return w.UnexpandedAllTopics || names.Overlap(unsettled, keys)
}

// Commit returns the next log, given the work's attempts and the retries that were held.
func (w Work) Commit(attempts []Attempt, holds map[names.Key]Change) Log {
	next := w.prior.with(w.Run, w.factsWith(attempts, holds)...)
	return next.with(w.Run, append(w.releaseOverridden(next), w.request())...).compact()
}

// Lapse returns the next log for a work that is given up: none of it runs until a
// person asks.
func (w Work) Lapse(stamp Stamp, cause *kafka.Error) Log {
	unexpanded := map[names.Key]request.Target{}
	for topic, target := range w.UnexpandedTopics {
		unexpanded[names.Topic(topic)] = target
	}
	if w.UnexpandedAllTopics {
		unexpanded[names.AllTopics] = w.spec.AllTopics.Target
	}
	w.entries, w.steps = maps.Clone(w.entries), maps.Clone(w.steps)
	for key, target := range unexpanded {
		w.entries[key] = target
		w.steps[key] = Step{Attempt: Attempt{Number: 1, Key: key, Target: target, Decision: w.spec.Resolve[key], Offset: none}}
	}

	var lapses []Attempt
	for _, key := range w.Keys() {
		lapse := w.steps[key].Attempt
		lapse.Stamp, lapse.Outcome, lapse.Err = stamp, Lapsed, cause
		lapse.Before = []Standing{{key.Partition, position.Nowhere, none}}
		lapses = append(lapses, lapse)
	}
	return w.Commit(lapses, nil)
}

// Intent is all that another runner needs to take over from attempts that are about to
// be made: the expansions and decisions in force, the attempts, and the request.
func (w Work) Intent(attempts []Attempt, holds map[names.Key]Change) Facts {
	var facts Facts
	for _, expansion := range w.expansions {
		facts = append(facts, expansion)
	}
	for _, key := range names.SortedKeys(w.spec.Resolve) {
		facts = append(facts, Spent{key, w.spec.Resolve[key]})
	}
	for _, fact := range w.factsWith(attempts, holds) {
		switch f := fact.(type) {
		case Attempt:
			f.Outcome = cmp.Or(f.Outcome, Intended)
			facts = append(facts, f)
		case Verdict:
			facts = append(facts, f)
		}
	}
	return append(facts, w.request())
}

func (w Work) request() Request { return Request{w.entries, w.spec.Resolve} }

func (w Work) factsWith(attempts []Attempt, holds map[names.Key]Change) []Fact {
	facts := slices.Clone(w.facts)
	for _, attempt := range attempts {
		// A retry overrides a change, and withdrawing the retry must bring the hold back.
		if earlier := w.steps[attempt.Key].Retries(); earlier != nil && attempt.Outcome != Lapsed && attempt.ChangeSince(earlier.Attempt) != Unchanged {
			facts = append(facts, Verdict{Key: attempt.Key, Target: attempt.Target, Held: attempt.ChangeSince(earlier.Attempt)})
		}
	}
	for _, attempt := range attempts {
		facts = append(facts, attempt)
	}
	for _, key := range names.SortedKeys(holds) {
		facts = append(facts, Verdict{Key: key, Target: w.entries[key], Held: holds[key]})
	}
	return facts
}
