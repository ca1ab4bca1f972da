package history

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// expand turns the configuration into entries, as far as it can. It uses up the
// decisions that end the lapse of something unexpanded.
func (w *Work) expand(found Discovered, decisions map[names.Key]request.Decision) {
	targets := map[string]request.TopicTarget{}
	for _, topic := range w.expandAllTopics(found, decisions) {
		targets[topic] = *w.spec.AllTopics
	}
	maps.Copy(targets, w.spec.Topics)
	for _, topic := range slices.Sorted(maps.Keys(targets)) {
		w.expandTopic(topic, targets[topic], found, decisions)
	}
}

func (w *Work) expandAllTopics(found Discovered, decisions map[names.Key]request.Decision) []string {
	all := w.spec.AllTopics
	if all == nil || all.SelectsNothing() {
		return nil
	}
	expansion, known := w.view.expansion("", all.Target)
	switch {
	case known:
	case w.staysLapsed(names.AllTopics, all.Target, decisions):
		return nil
	case found.AllTopics == nil:
		w.UnexpandedAllTopics = true
		return nil
	default:
		w.ExpandsAllTopics = true
		expansion = Expansion{Target: all.Target, Topics: slices.DeleteFunc(slices.Clone(found.AllTopics), w.isOverridden)}
		w.facts = append(w.facts, expansion)
	}
	w.expansions = append(w.expansions, expansion)
	return expansion.Topics
}

// staysLapsed keeps a topic, or all_topics, that lapsed before it could be expanded as
// one entry, until a retry asks for it.
func (w *Work) staysLapsed(key names.Key, target request.Target, decisions map[names.Key]request.Decision) bool {
	entry := w.view.entry(key, target, "")
	if entry == nil {
		return false
	}
	if decisions[key].Verb() == request.Retry && !entry.IsSettled() {
		delete(decisions, key)
		return false
	}
	w.entries[key] = target
	return true
}

func (w Work) isOverridden(topic string) bool {
	_, named := w.spec.Topics[topic]
	return named
}

func (w *Work) expandTopic(topic string, t request.TopicTarget, found Discovered, decisions map[names.Key]request.Decision) {
	switch {
	case t.Partitions != nil:
		for number, target := range t.Partitions {
			w.entries[names.Partition(topic, number)] = target
		}
		return
	case t.Target.Kind == request.Delete:
		w.entries[names.Topic(topic)] = t.Target
		return
	}

	expansion, known := w.view.expansion(topic, t.Target)
	if !known {
		if w.staysLapsed(names.Topic(topic), t.Target, decisions) {
			return
		}
		partitions, asked := found.Partitions[topic]
		if !asked {
			w.UnexpandedTopics[topic] = t.Target
			return
		}
		expansion = Expansion{Topic: topic, Target: t.Target, Partitions: partitions}
		w.facts = append(w.facts, expansion)
	}
	w.expansions = append(w.expansions, expansion)
	for number := range expansion.Partitions {
		w.entries[names.Partition(topic, number)] = t.Target
	}
}

// releaseOverridden takes a topic out of all_topics for good once its override has
// displaced what all_topics did there: removing the override must not reset it again.
func (w Work) releaseOverridden(next Log) []Fact {
	if w.spec.AllTopics == nil || len(w.spec.Topics) == 0 {
		return nil
	}
	without := decideIn(w.Run, request.Spec{AllTopics: w.spec.AllTopics}, next, Discovered{})
	runsAnew := map[string]bool{}
	for topic := range without.UnexpandedTopics {
		runsAnew[topic] = true
	}
	for key, step := range without.steps {
		runsAnew[key.Topic] = runsAnew[key.Topic] || step.Earlier == nil
	}
	expansion, _ := without.view.expansion("", w.spec.AllTopics.Target)
	rest := slices.DeleteFunc(slices.Clone(expansion.Topics), func(topic string) bool { return w.isOverridden(topic) && runsAnew[topic] })
	if len(rest) == len(expansion.Topics) {
		return nil
	}
	return []Fact{Expansion{Target: expansion.Target, Topics: rest}}
}
