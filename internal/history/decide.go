package history

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Work is what an apply has to do.
type Work struct {
	// record has removals and decisions applied, and nothing run yet.
	record Log
	// fresh entries are new, or have a new target.
	fresh map[names.Key]request.Target
	// retries reuse their offset. True means that a person asked, so the Entry
	// is not held for having moved.
	retries map[names.Key]bool

	// What cannot be turned into entries without asking the cluster.
	UnexpandedTopics    map[string]request.Target
	UnexpandedAllTopics bool

	// StartsOver is true if the work is of another run than the last request.
	StartsOver bool
	// Cancels names the group whose pending run is given up, if there is one.
	Cancels string
	// PutBack has settled entries that the last request left out.
	PutBack []names.Key
	// IdleDecisions are new, and have no entry to act on.
	IdleDecisions []names.Key
}

// Runs reports whether the apply needs the cluster, and so may write.
func (w Work) Runs() bool {
	return len(w.fresh) > 0 || len(w.retries) > 0 || len(w.UnexpandedTopics) > 0 || w.UnexpandedAllTopics
}

// Discovered is what the cluster has said, so far, of the things to expand.
type Discovered struct {
	// AllTopics is nil until asked.
	AllTopics  []string
	Partitions map[string]int32
}

// Decide says what must run to get from the prior record to spec.
func Decide(spec request.Spec, prior Log) Work { return DecideWith(spec, prior, Discovered{}) }

// DecideWith is [Decide] once the cluster has been asked.
func DecideWith(spec request.Spec, prior Log, found Discovered) Work {
	w := Work{fresh: map[names.Key]request.Target{}, retries: map[names.Key]bool{}, UnexpandedTopics: map[string]request.Target{}}
	switch earlier, backedOut := prior.backOut(spec); {
	case backedOut:
		prior, w.StartsOver, w.Cancels = earlier, true, prior.group
	case !prior.isFor(spec):
		prior, w.StartsOver = prior.successor(spec), true
	}
	w.record = prior.clone()
	w.record.decisions = spec.Resolve

	wanted := map[names.Key]request.Target{}
	for topic, target := range w.expandAllTopics(spec, found) {
		w.expandTopic(topic, target, found, wanted)
	}
	w.cancelUnwanted(wanted)

	acted := map[names.Key]bool{}
	for _, key := range names.SortedKeys(wanted) {
		e, known := w.record.entries[key]
		if e.superseded != nil && e.superseded.Target == wanted[key] {
			e = *e.superseded
			e.removed = true
		}
		if !known || e.Target != wanted[key] {
			w.fresh[key] = wanted[key]
			continue
		}
		if e.removed && e.IsSettled() {
			w.PutBack = append(w.PutBack, key)
		}
		e.removed = false
		if !e.IsSettled() {
			acted[key] = spec.Resolve[key] != "" && spec.Resolve[key] != prior.decisions[key]
			switch {
			case acted[key] && spec.Resolve[key].Verb() == request.Accept:
				e.Accepted = true
			case acted[key] || !e.isHeld():
				w.retries[key] = acted[key]
			}
		}
		w.record.entries[key] = e
	}

	for _, key := range names.SortedKeys(spec.Resolve) {
		_, unexpanded := w.UnexpandedTopics[key.Topic]
		if spec.Resolve[key] != prior.decisions[key] && !acted[key] && !unexpanded && !w.UnexpandedAllTopics {
			w.IdleDecisions = append(w.IdleDecisions, key)
		}
	}
	return w
}

// successor is the empty record of a new group or trigger.
func (r Log) successor(spec request.Spec) Log {
	// Decisions already in the configuration were about an earlier run.
	next := Log{group: spec.Group, trigger: spec.Trigger, decisions: spec.Resolve, superseded: r.superseded}
	if r.mayHaveWritten() {
		next.superseded = &r
	}
	return next
}

// backOut returns the superseded record if spec goes back to it. Undoing an edit
// that Kafka refused must not repeat the run before it.
func (r Log) backOut(spec request.Spec) (Log, bool) {
	if r.superseded == nil || !r.superseded.isFor(spec) {
		return Log{}, false
	}
	earlier := *r.superseded
	earlier.decisions = r.decisions
	// Without a trigger, spec fits both records. It goes back only if nothing else differs.
	return earlier, !r.isFor(spec) || !Decide(spec, earlier).Runs()
}

// expandAllTopics returns the target of each topic.
func (w *Work) expandAllTopics(spec request.Spec, found Discovered) map[string]request.TopicTarget {
	targets := map[string]request.TopicTarget{}
	maps.Copy(targets, spec.Topics)

	if spec.AllTopics == nil || spec.AllTopics.SelectsNothing() {
		return targets
	}

	expansion := w.record.allTopics
	if expansion == nil || expansion.Target != spec.AllTopics.Target {
		if found.AllTopics == nil {
			w.UnexpandedAllTopics = true
			return targets
		}
		expansion = &allTopicsExpansion{spec.AllTopics.Target, found.AllTopics}
	}

	// An overridden topic leaves for good: removing the override must not reset it.
	rest := slices.DeleteFunc(slices.Clone(expansion.Topics), func(topic string) bool {
		_, overridden := spec.Topics[topic]
		return overridden
	})
	w.record.allTopics = &allTopicsExpansion{expansion.Target, rest}
	for _, topic := range rest {
		targets[topic] = *spec.AllTopics
	}
	return targets
}

// expandTopic adds a topic's entries to wanted.
func (w *Work) expandTopic(topic string, t request.TopicTarget, found Discovered, wanted map[names.Key]request.Target) {
	if t.Partitions != nil {
		for number, target := range t.Partitions {
			wanted[names.Partition(topic, number)] = target
		}
		return
	}
	if t.Target.Kind == request.Delete {
		wanted[names.Topic(topic)] = t.Target
		return
	}

	if !w.record.hasExpanded(topic, t.Target) {
		partitions, known := found.Partitions[topic]
		if !known {
			w.UnexpandedTopics[topic] = t.Target
			return
		}
		w.record.topics[topic] = topicExpansion{t.Target, partitions}
	}
	for number := range w.record.topics[topic].Partitions {
		wanted[names.Partition(topic, number)] = t.Target
	}
}

// hasExpanded reports whether target has run on the whole topic, with nothing
// else having run on it since.
func (r Log) hasExpanded(topic string, target request.Target) bool {
	expansion, ok := r.topics[topic]
	if !ok || expansion.Target != target {
		return false
	}
	for number := range expansion.Partitions {
		if r.entries[names.Partition(topic, number)].Target != target {
			return false
		}
	}
	return true
}

// cancelUnwanted forgets pending entries that are no longer configured, and
// remembers the others as removed.
func (w *Work) cancelUnwanted(wanted map[names.Key]request.Target) {
	for key, e := range w.record.entries {
		if _, ok := wanted[key]; ok {
			continue
		}
		if !e.Accepted {
			if e.lasting() == nil {
				delete(w.record.entries, key)
				continue
			}
			e = *e.lasting()
		}
		e.removed = true
		w.record.entries[key] = e
	}
}

// Keys lists the entries to check, in order.
func (w Work) Keys() []names.Key {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(w.fresh)), maps.Keys(w.retries))
	slices.SortFunc(keys, names.Key.Compare)
	return keys
}

// Topics lists the topics to check, in order.
func (w Work) Topics() []string {
	topics := slices.Collect(maps.Keys(w.UnexpandedTopics))
	for _, key := range w.Keys() {
		topics = append(topics, key.Topic)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Sources lists the groups that the work may copy offsets from, in order.
func (w Work) Sources(spec request.Spec) (groups []string) {
	targets := slices.AppendSeq(slices.Collect(maps.Values(w.fresh)), maps.Values(w.UnexpandedTopics))
	if w.UnexpandedAllTopics {
		targets = append(targets, spec.AllTopics.Target)
	}
	for _, target := range targets {
		if target.Kind == request.FromGroup {
			groups = append(groups, target.Group)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// Step is one entry to run.
type Step struct {
	Target request.Target
	// Earlier is the entry as a retry finds it, or nil.
	Earlier *Entry
	// Asked is true if a person asked for the retry, so that no change holds it.
	Asked bool
}

// Step says how one of [Work.Keys] runs.
func (w Work) Step(key names.Key) Step {
	asked, isRetry := w.retries[key]
	if !isRetry {
		return Step{Target: w.fresh[key]}
	}
	earlier := w.record.entries[key]
	return Step{earlier.Target, &earlier, asked}
}

// Size counts the entries of the request.
func (w Work) Size() int {
	entries := len(w.record.active())
	for key := range w.fresh {
		if e, known := w.record.entries[key]; !known || e.removed {
			entries++
		}
	}
	return entries
}

// Held lists the entries that wait for a decision, in order.
func (w Work) Held() []Entry {
	return slices.DeleteFunc(w.record.Entries(), func(e Entry) bool {
		_, fresh := w.fresh[e.Key]
		_, retried := w.retries[e.Key]
		return !e.isHeld() || fresh || retried
	})
}

// Commit returns the next log, given the work's attempts and the retries that were held.
func (w Work) Commit(attempts []Attempt, holds map[names.Key]Change) Log {
	record := w.record.clone()
	for key, change := range holds {
		e := record.entries[key]
		e.Held = change
		record.entries[key] = e
	}
	altered, deleted := map[string]bool{}, map[string]bool{}
	for _, a := range attempts {
		e := Entry{Attempt: a}
		if earlier := w.Step(a.Key).Earlier; earlier != nil {
			if earlier.Outcome == kafka.Unknown && a.Outcome != kafka.Succeeded {
				e.Outcome = kafka.Unknown
			}
			if a.Origin.IsSameLog(earlier.Origin) {
				e.Before = slices.Clone(a.Before)
				for i := range min(len(a.Before), len(earlier.Before)) {
					e.Before[i].Resume = earlier.Before[i].Resume
				}
			}
		}
		if e.MayHaveWritten() {
			record.superseded = nil
			altered[a.Key.Topic], deleted[a.Key.Topic] = !a.Key.IsTopic(), a.Key.IsTopic()
		} else {
			e.superseded = record.entries[a.Key].lasting()
		}
		record.entries[a.Key] = e
	}
	// A delete undoes its topic's resets, and the reverse.
	for key := range record.entries {
		if (key.IsTopic() && altered[key.Topic]) || (!key.IsTopic() && deleted[key.Topic]) {
			delete(record.entries, key)
		}
	}
	return record
}
