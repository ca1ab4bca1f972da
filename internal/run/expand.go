package run

import (
	"cmp"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Expansion is what a target stood for: the partitions of one topic, or without a
// Topic the topics of all_topics. Later growth adds nothing to it.
type Expansion struct {
	Topic string `json:"topic,omitempty"`
	// Log has only the cluster for all_topics.
	Log
	Target     request.Target `json:"target"`
	Partitions int32          `json:"partitions,omitempty"`
	// Only has the partitions of an undo, in place of a count.
	Only   []int32  `json:"only,omitempty"`
	Topics []string `json:"topics,omitempty"`
}

func (e Expansion) isOfSameTarget(other Expansion) bool {
	return e.Topic == other.Topic && e.Log == other.Log && e.Target == other.Target
}

func (e Expansion) equal(other Expansion) bool {
	samePartitions := e.Partitions == other.Partitions && slices.Equal(e.Only, other.Only)
	return e.isOfSameTarget(other) && samePartitions && slices.Equal(e.Topics, other.Topics)
}

// Expansions are in order of topic.
type Expansions []Expansion

func (all Expansions) of(topic string) Expansions {
	return matching(all, func(i int) int { return cmp.Compare(all[i].Topic, topic) })
}

func (all Expansions) has(e Expansion) bool {
	return slices.ContainsFunc(all.of(e.Topic), e.isOfSameTarget)
}

// distinct puts expansions in order, and keeps the first of each target.
func (all Expansions) distinct() (kept Expansions) {
	slices.SortStableFunc(all, func(a, b Expansion) int { return cmp.Compare(a.Topic, b.Topic) })
	for _, e := range all {
		if !kept.has(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// expand turns the configuration into entries, as far as it can.
func (w *Work) expand() {
	targets := map[string]request.TopicTarget{}
	for _, topic := range w.expandAllTopics() {
		targets[topic] = *w.spec.AllTopics
	}
	maps.Copy(targets, w.spec.Topics)
	for _, topic := range slices.Sorted(maps.Keys(targets)) {
		w.expandTopic(topic, targets[topic])
	}
}

func (w *Work) expandAllTopics() []string {
	all := w.spec.AllTopics
	if all == nil || all.SelectsNothing() {
		return nil
	}
	expansion, isFixed := w.fixedExpansion("", all.Target)
	switch {
	case isFixed:
	case w.staysLapsed(names.AllTopics, all.Target):
		w.Request[names.AllTopics] = all.Target
		return nil
	case w.cluster.AllTopics == nil:
		w.UnexpandedAllTopics = true
		return nil
	default:
		w.ExpandsAllTopics = true
		topics := slices.DeleteFunc(slices.Clone(w.cluster.AllTopics), w.isOverridden)
		expansion = Expansion{Log: Log{Cluster: w.cluster.ID}, Target: all.Target, Topics: topics}
	}
	w.expansions = append(w.expansions, expansion)
	return expansion.Topics
}

func (w Work) isOverridden(topic string) bool {
	_, isNamed := w.spec.Topics[topic]
	return isNamed
}

func (w *Work) expandTopic(topic string, t request.TopicTarget) {
	switch {
	case t.Partitions != nil:
		for number, target := range t.Partitions {
			w.Request[names.Partition(topic, number)] = target
		}
		return
	case t.Target.Kind == request.Delete:
		w.Request[names.Topic(topic)] = t.Target
		return
	}

	expansion, isFixed := w.fixedExpansion(topic, t.Target)
	isUndo, undone := t.Target.Kind == request.Undo, w.cluster.Undone[t.Target.Trigger][topic]
	switch {
	case isFixed:
	case w.staysLapsed(names.Topic(topic), t.Target):
		w.Request[names.Topic(topic)] = t.Target
		return
	case w.cluster.Topics[topic].ID == "", isUndo && len(undone) == 0:
		w.UnexpandedTopics[topic] = t.Target
		return
	case isUndo:
		expansion = Expansion{Topic: topic, Log: w.logOf(topic), Target: t.Target, Only: undone}
	default:
		expansion = Expansion{Topic: topic, Log: w.logOf(topic), Target: t.Target, Partitions: w.cluster.Topics[topic].Partitions}
	}
	w.expansions = append(w.expansions, expansion)
	for number := range expansion.Partitions {
		w.Request[names.Partition(topic, number)] = t.Target
	}
	for _, number := range expansion.Only {
		w.Request[names.Partition(topic, number)] = t.Target
	}
}

// fixedExpansion finds the state's own, or else that of a run which has written to this log.
func (w Work) fixedExpansion(topic string, target request.Target) (Expansion, bool) {
	for _, e := range w.own.Expansions.of(topic) {
		if e.Target == target {
			return e, true
		}
	}
	for _, e := range w.memory.Shared.Expansions.of(topic) {
		if e.Target == target && !w.isDraft && w.cluster.has(topic, e.Log) {
			return e, true
		}
	}
	return Expansion{}, false
}

// staysLapsed keeps a topic, or all_topics, that lapsed before it could be expanded as
// one entry, until a retry asks for it.
func (w Work) staysLapsed(key names.Key, target request.Target) bool {
	attempts := slices.Concat(w.own.Attempts.at(key), w.memory.Shared.Attempts.at(key)).joined()
	entry := attempts.entry(key, target)
	if entry == nil {
		return false
	}
	return entry.IsSettled() || w.unspentDecision(key, entry) != request.Retry
}

// lapseOver returns such a lapse of the state's, or nil, for an entry that another
// reset's expansion has since brought in. The lapse goes for the entry too.
func (w Work) lapseOver(key names.Key) *Entry {
	for _, whole := range []names.Key{names.Topic(key.Topic), names.AllTopics} {
		target := w.Request[key]
		lapse := w.own.Attempts.entry(whole, target)
		if lapse == nil || !lapse.standsForATopic() {
			continue
		}
		wasAsked := w.memory.State.ID == w.ID && w.memory.State.Request[whole] == target
		if wasAsked && w.staysLapsed(whole, target) {
			return lapse
		}
	}
	return nil
}

func (w *Work) inheritLapse(key names.Key) {
	whole := w.lapseOver(key)
	lapse := w.lapse(key, whole.Stamp, whole.Hold.Cause)
	w.amended = append(w.amended, lapse)
	w.Held = append(w.Held, Entry{Attempt: lapse})
}
