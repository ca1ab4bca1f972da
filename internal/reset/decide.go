package reset

import (
	"maps"
	"slices"
)

// Work is what an apply has to do.
type Work struct {
	// record has removals and decisions applied, and nothing run yet.
	record Record
	// fresh entries are new, or have a new target.
	fresh map[Key]Target
	// retries reuse their offset. True means that a person asked, so the entry
	// is not held for having moved.
	retries map[Key]bool

	// What cannot be turned into entries without asking the cluster.
	unexpandedTopics    map[string]Target
	unexpandedAllTopics bool

	startsOver bool
	notes      []Note
}

// StartsOver reports whether the next record is another run's than the prior one.
func (w Work) StartsOver() bool { return w.startsOver }

// Runs reports whether the apply needs the cluster, and so may write.
func (w Work) Runs() bool {
	return len(w.fresh) > 0 || len(w.retries) > 0 || len(w.unexpandedTopics) > 0 || w.unexpandedAllTopics
}

// Record is the next record, if the work does not run.
func (w Work) Record() Record { return w.record }

// discovered is what the cluster has said, so far, of the things to expand.
type discovered struct {
	allTopics  []string // nil until asked
	partitions map[string]int32
}

// Decide says what must run to get from the prior record to spec.
func Decide(spec Spec, prior Record) Work { return decide(spec, prior, discovered{}) }

func decide(spec Spec, prior Record, found discovered) Work {
	w := Work{fresh: map[Key]Target{}, retries: map[Key]bool{}, unexpandedTopics: map[string]Target{}}
	switch earlier, backedOut := prior.backOut(spec); {
	case backedOut:
		prior, w.startsOver, w.notes = earlier, true, []Note{backedOutNote(prior.group)}
	case !prior.isFor(spec):
		prior, w.startsOver = prior.successor(spec), true
	}
	w.record = prior.clone()
	w.record.decisions = spec.Resolve

	wanted := map[Key]Target{}
	for topic, target := range w.expandAllTopics(spec, found) {
		w.expandTopic(topic, target, found, wanted)
	}
	w.cancelUnwanted(wanted)

	var putBack []Key
	acted := map[string]bool{}
	for _, key := range sortedKeys(wanted) {
		e, known := w.record.entries[key]
		if e.superseded != nil && e.superseded.target == wanted[key] {
			e = *e.superseded
			e.removed = true
		}
		if !known || e.target != wanted[key] {
			w.fresh[key] = wanted[key]
			continue
		}
		if e.removed && e.isSettled() {
			putBack = append(putBack, key)
		}
		e.removed = false
		if !e.isSettled() {
			name := key.String()
			acted[name] = spec.Resolve[name] != "" && spec.Resolve[name] != prior.decisions[name]
			switch {
			case acted[name] && spec.Resolve[name].verb() == accept:
				e.accepted = true
			case acted[name] || !e.isHeld():
				w.retries[key] = acted[name]
			}
		}
		w.record.entries[key] = e
	}

	if len(putBack) > 0 {
		w.notes = append(w.notes, putBackNote(putBack))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Resolve)) {
		key, _ := ParseKey(name)
		_, unexpanded := w.unexpandedTopics[key.Topic]
		if spec.Resolve[name] != prior.decisions[name] && !acted[name] && !unexpanded && !w.unexpandedAllTopics {
			w.notes = append(w.notes, idleDecisionNote(name))
		}
	}
	return w
}

// successor is the empty record of a new group or trigger.
func (r Record) successor(spec Spec) Record {
	// Decisions already in the configuration were about an earlier run.
	next := Record{group: spec.Group, trigger: spec.Trigger, decisions: spec.Resolve, superseded: r.superseded}
	if r.mayHaveWritten() {
		next.superseded = &r
	}
	return next
}

// backOut returns the superseded record if spec goes back to it. Undoing an edit
// that Kafka refused must not repeat the run before it.
func (r Record) backOut(spec Spec) (Record, bool) {
	if r.superseded == nil || !r.superseded.isFor(spec) {
		return Record{}, false
	}
	earlier := *r.superseded
	earlier.decisions = r.decisions
	// Without a trigger, spec fits both records. It goes back only if nothing else differs.
	return earlier, !r.isFor(spec) || !Decide(spec, earlier).Runs()
}

// expandAllTopics returns the target of each topic.
func (w *Work) expandAllTopics(spec Spec, found discovered) map[string]TopicTarget {
	targets := map[string]TopicTarget{}
	maps.Copy(targets, spec.Topics)

	if spec.AllTopics == nil || spec.AllTopics.selectsNothing() {
		return targets
	}

	expansion := w.record.allTopics
	if expansion == nil || expansion.Target != spec.AllTopics.target {
		if found.allTopics == nil {
			w.unexpandedAllTopics = true
			return targets
		}
		expansion = &allTopicsExpansion{spec.AllTopics.target, found.allTopics}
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
func (w *Work) expandTopic(topic string, t TopicTarget, found discovered, wanted map[Key]Target) {
	if t.partitions != nil {
		for number, target := range t.partitions {
			wanted[Key{topic, number}] = target
		}
		return
	}
	if t.target.Kind == Delete {
		wanted[topicKey(topic)] = t.target
		return
	}

	if !w.record.hasExpanded(topic, t.target) {
		partitions, known := found.partitions[topic]
		if !known {
			w.unexpandedTopics[topic] = t.target
			return
		}
		w.record.topics[topic] = topicExpansion{t.target, partitions}
	}
	for number := range w.record.topics[topic].Partitions {
		wanted[Key{topic, number}] = t.target
	}
}

// hasExpanded reports whether target has run on the whole topic, with nothing
// else having run on it since.
func (r Record) hasExpanded(topic string, target Target) bool {
	expansion, ok := r.topics[topic]
	if !ok || expansion.Target != target {
		return false
	}
	for number := range expansion.Partitions {
		if r.entries[Key{topic, number}].target != target {
			return false
		}
	}
	return true
}

// cancelUnwanted forgets pending entries that are no longer configured, and
// remembers the others as removed.
func (w *Work) cancelUnwanted(wanted map[Key]Target) {
	for key, e := range w.record.entries {
		if _, ok := wanted[key]; ok {
			continue
		}
		if !e.accepted {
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

// keys lists the entries to check, in order.
func (w Work) keys() []Key {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(w.fresh)), maps.Keys(w.retries))
	slices.SortFunc(keys, Key.compare)
	return keys
}

// topics lists the topics to check, in order.
func (w Work) topics() []string {
	topics := slices.Collect(maps.Keys(w.unexpandedTopics))
	for _, key := range w.keys() {
		topics = append(topics, key.Topic)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// sources lists the groups that the work may copy offsets from, in order.
func (w Work) sources(spec Spec) (groups []string) {
	targets := slices.AppendSeq(slices.Collect(maps.Values(w.fresh)), maps.Values(w.unexpandedTopics))
	if w.unexpandedAllTopics {
		targets = append(targets, spec.AllTopics.target)
	}
	for _, target := range targets {
		if target.Kind == FromGroup {
			groups = append(groups, target.Group)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}
