package history

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Work is what an apply has to do.
type Work struct {
	Run Run
	// What cannot be turned into entries without asking the cluster.
	UnexpandedTopics    map[string]request.Target
	UnexpandedAllTopics bool
	// Held has the entries that wait for a decision, in order.
	Held []Entry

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
	// facts are what the apply adds to the log before its attempts.
	facts []Fact
}

// Step is one entry to run.
type Step struct {
	// Attempt has what is known without the cluster.
	Attempt
	// Earlier is the entry as a retry finds it, or nil.
	Earlier *Entry
	// Asked is true if a person asked for the retry, so that no change holds it.
	Asked bool
}

// Discovered is what the cluster has said, so far, of the things to expand.
type Discovered struct {
	// AllTopics is nil until asked.
	AllTopics  []string
	Partitions map[string]int32
}

// Decide says what must run to get from the prior log to spec.
func Decide(spec request.Spec, prior Log) Work { return DecideWith(spec, prior, Discovered{}) }

// DecideWith is [Decide] once the cluster has been asked.
func DecideWith(spec request.Spec, prior Log, found Discovered) Work {
	w := decideIn(prior.runFor(spec), spec, prior, found)
	// Removing a trigger must not start what leaving it would not.
	if last, _ := prior.lastRequest(); spec.Trigger == nil && w.StartsOver && last.Group == spec.Group && w.Runs() {
		if staying := decideIn(last, spec, prior, Discovered{}); !staying.Runs() {
			return staying
		}
	}
	return w
}

func decideIn(run Run, spec request.Spec, prior Log, found Discovered) Work {
	lastRun, last := prior.lastRequest()
	w := Work{
		Run: run, StartsOver: run != lastRun, UnexpandedTopics: map[string]request.Target{},
		spec: spec, prior: prior, view: prior.view(run), entries: map[names.Key]request.Target{}, steps: map[names.Key]Step{},
	}
	w.expand(found)

	decisions := w.newDecisions(last)
	for _, key := range names.SortedKeys(w.entries) {
		if w.decideEntry(key, decisions[key]) {
			delete(decisions, key)
		}
	}
	// Decisions that a new run finds in the configuration were about an earlier one.
	if w.view.request != nil && !w.UnexpandedAllTopics {
		w.IdleDecisions = slices.DeleteFunc(names.SortedKeys(decisions), func(key names.Key) bool {
			_, unexpanded := w.UnexpandedTopics[key.Topic]
			return unexpanded
		})
	}

	if standing, _ := prior.standingRun(); w.StartsOver && w.view.request != nil && lastRun != standing {
		w.Cancels = lastRun.Group
	}
	if i := prior.latest(func(e Event) bool { return e.Run == run && is[Ended](e) }); i >= 0 && spec.Trigger != nil && !w.view.wrote && w.Runs() {
		w.Reverts = new(prior.events[i].Fact.(Ended))
	}
	return w
}

// newDecisions spends the configuration's decisions, and returns those that can act.
func (w *Work) newDecisions(last Request) map[names.Key]request.Decision {
	decisions := map[names.Key]request.Decision{}
	for _, key := range names.SortedKeys(w.spec.Resolve) {
		decision := w.spec.Resolve[key]
		if w.view.hasSpent(key, decision) {
			continue
		}
		spent := Spent{key, decision}
		w.facts = append(w.facts, spent)
		w.view.add(len(w.prior.events), spent)
		if decision != last.Resolve[key] {
			decisions[key] = decision
		}
	}
	return decisions
}

// decideEntry reports whether the decision, which may be none, acted.
func (w *Work) decideEntry(key names.Key, decision request.Decision) (acted bool) {
	target := w.entries[key]
	_, named := w.spec.Topics[key.Topic]
	step := Step{
		Attempt: Attempt{Key: key, Target: target, ForAllTopics: !named, Decision: w.spec.Resolve[key], Offset: none},
		Earlier: w.view.entry(key, target, w.spec.Resolve[key]),
		Asked:   decision.Verb() == request.Retry,
	}
	switch entry := step.Earlier; {
	case entry == nil:
		w.steps[key] = step
		return false
	case entry.IsSettled():
		if last := w.view.request; last != nil && last.value.Entries[key] != target {
			w.PutBack = append(w.PutBack, key)
		}
		return false
	case decision.Verb() == request.Accept:
		w.facts = append(w.facts, Verdict{Key: key, Target: target, Accepted: true})
	case entry.IsHeld() && !step.Asked:
		w.Held = append(w.Held, *entry)
	default:
		w.steps[key] = step
	}
	return decision != ""
}

// Runs reports whether the apply needs the cluster, and so may write.
func (w Work) Runs() bool {
	return len(w.steps) > 0 || len(w.UnexpandedTopics) > 0 || w.UnexpandedAllTopics
}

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
		if step.Earlier == nil {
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

// Commit returns the next log, given the work's attempts and the retries that were held.
func (w Work) Commit(attempts []Attempt, holds map[names.Key]Change) Log {
	facts := slices.Clone(w.facts)
	for _, attempt := range attempts {
		// A retry overrides a change, and withdrawing the retry must bring the hold back.
		if earlier := w.steps[attempt.Key].Earlier; earlier != nil && attempt.ChangeSince(earlier.Attempt) != Unchanged {
			facts = append(facts, Verdict{Key: attempt.Key, Target: attempt.Target, Held: attempt.ChangeSince(earlier.Attempt)})
		}
	}
	for _, attempt := range attempts {
		facts = append(facts, attempt)
	}
	for _, key := range names.SortedKeys(holds) {
		facts = append(facts, Verdict{Key: key, Target: w.entries[key], Held: holds[key]})
	}
	next := w.prior.with(w.Run, facts...)
	return next.with(w.Run, append(w.releaseOverridden(next), Request{w.entries, w.spec.Resolve})...).compact()
}
