package history

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// knowsMore reports whether the journal is further with an entry than ours, which may be nil.
func (r Recorded) knowsMore(key names.Key, target request.Target, decision request.Decision, ours *Entry) bool {
	t := r.threads[entryTarget{key, target}]
	if t == nil || ours == nil {
		return t != nil
	}
	theirs := t.entry(decision)
	isLater := theirs.ID != ours.ID && (theirs.Number >= ours.Number || theirs.MayHaveWritten() && !ours.MayHaveWritten() || theirs.IsSettled())
	isSurer := theirs.ID == ours.ID && certainty[theirs.Outcome] > certainty[ours.Outcome]
	return !ours.IsSettled() && (isLater || isSurer || theirs.Accepted || theirs.NotNeeded || theirs.IsHeld() && !ours.IsHeld())
}

// adopt takes from the journal what others have done of the configuration: the
// decisions that they spent, their expansions, and their attempts at the entries that
// this log has not settled. It returns the next log, and those entries.
func (l Log) adopt(run Run, spec request.Spec, r Recorded, found Discovered) (Log, map[names.Key]bool) {
	w := decideIn(run, spec, l, Discovered{})
	known := l.view(run)
	for _, fact := range r.facts {
		if spent, ok := fact.(Spent); ok && !known.hasSpent(spent.Key, spent.Decision) {
			known.add(0, spent)
			l = l.with(run, spent)
		}
	}
	adopted := map[names.Key]bool{}
	expansionOrLapse := func(key names.Key, topic string, target request.Target) []Fact {
		expansion, lapsed := r.expansion(topic, target), r.threads[entryTarget{key, target}]
		if expansion != nil || lapsed == nil {
			return expansion
		}
		adopted[key] = true
		return r.essentials(lapsed)
	}
	if w.UnexpandedAllTopics {
		l = l.with(run, expansionOrLapse(names.AllTopics, "", spec.AllTopics.Target)...)
		w = decideIn(run, spec, l, Discovered{AllTopics: found.AllTopics})
	}
	var facts []Fact
	for _, topic := range slices.Sorted(maps.Keys(w.UnexpandedTopics)) {
		facts = append(facts, expansionOrLapse(names.Topic(topic), topic, w.UnexpandedTopics[topic])...)
	}
	l = l.with(run, facts...)
	w, facts = decideIn(run, spec, l, found), nil

	for _, key := range names.SortedKeys(w.entries) {
		target, decision := w.entries[key], spec.Resolve[key]
		if !r.knowsMore(key, target, decision, w.Entry(key)) {
			continue
		}
		adopted[key] = true
		for _, fact := range r.essentials(r.threads[entryTarget{key, target}]) {
			// How another configuration came by the target says nothing of this one.
			if attempt, ok := fact.(Attempt); ok {
				attempt.ForAllTopics = !w.isOverridden(key.Topic)
				fact = attempt
			}
			facts = append(facts, fact)
		}
	}
	return l.with(run, facts...), adopted
}

// CanAdopt reports whether the journal is further with any entry of the last request.
func (l Log) CanAdopt(run Run, r Recorded) bool {
	lastRun, last := l.lastRequest()
	return run == lastRun && run.HasTrigger && slices.ContainsFunc(l.Entries(), func(e Entry) bool { return r.knowsMore(e.Key, e.Target, last.Resolve[e.Key], &e) })
}

// Runs lists the runs that a journal should have: the one that wrote last, and the
// last request's.
func (l Log) Runs() (runs []Run) {
	if standing, ok := l.standingRun(); ok {
		runs = append(runs, standing)
	}
	if last, _ := l.lastRequest(); last.Group != "" {
		runs = append(runs, last)
	}
	return slices.Compact(runs)
}

// Unrecorded returns the facts of a run that the journal lacks, if any, and then its request.
func (l Log) Unrecorded(run Run, r Recorded) (missing Facts) {
	var asked Facts
	for _, event := range l.events {
		has := event.Run != run
		switch f := event.Fact.(type) {
		case Attempt:
			outcome, known := r.outcomes[attemptID{f.ID, entryTarget{f.Key, f.Target}}]
			has = has || known && certainty[outcome] >= certainty[f.Outcome]
		case Expansion:
			has = has || slices.ContainsFunc(r.expansions[f.Topic], func(e Expansion) bool {
				return e.Target == f.Target && e.Partitions == f.Partitions && slices.Equal(e.Topics, f.Topics)
			})
		case Verdict:
			has = has || r.verdicts[f]
		case Spent:
			has = has || r.spent[f]
		case Request:
			if !has {
				asked = Facts{f}
			}
			continue
		case Untriggered, Ended:
			continue
		}
		if !has {
			missing = append(missing, event.Fact)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return append(missing, asked...)
}
