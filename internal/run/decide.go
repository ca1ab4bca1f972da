package run

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Memory is all that is known of a reset's past.
type Memory struct {
	State State
	// Shared is the copy of the run that all resets share, which is the journal's.
	Shared Run
	// Others has the writes of the group's other runs.
	Others Writes
	// TurnedAway has the IDs of attempts that a returning member made Kafka refuse, and
	// that the apply under way makes again whether or not the group has moved.
	TurnedAway []string
	// ReadBack has attempts in doubt that the apply under way has found to have landed.
	ReadBack Attempts
}

// Cluster is what the cluster has said so far. The zero value has not been asked.
type Cluster struct {
	ID string
	// Topics must have each topic of the shared run that exists. One that could not be
	// described is zero.
	Topics map[string]Topic
	// AllTopics is what all_topics would stand for now, or nil if it is not known.
	AllTopics []string
	// Undone has the partitions that an undo stands for, by its trigger and then by topic.
	Undone map[string]map[string][]int32
}

// Topic is one of a [Cluster].
type Topic struct {
	ID         string
	Partitions int32
}

// has reports whether a log is the topic's. If the topic is gone, any of this cluster was.
func (c Cluster) has(topic string, log Log) bool {
	now, exists := c.Topics[topic]
	return c.ID != "" && log.Cluster == c.ID && (!exists || log.TopicID == now.ID)
}

// Decide says what an apply has to do to get to a configuration.
func Decide(spec request.Spec, memory Memory, cluster Cluster) Work {
	if len(memory.ReadBack) > 0 {
		memory.Shared = Merge(memory.Shared, Run{Attempts: memory.ReadBack})
	}
	id := memory.State.RunFor(spec)
	w := Work{
		ID:               id,
		Request:          Request{},
		UnexpandedTopics: map[string]request.Target{},
		Adopted:          map[names.Key]bool{},

		spec:    spec,
		memory:  memory,
		cluster: cluster,
		own:     memory.State.copyOf(id),
		steps:   map[names.Key]Step{},
	}
	w.isDraft = !w.own.HasWritten() && !memory.Shared.HasWritten()
	w.expand()
	w.adopt()
	for _, key := range names.SortedKeys(w.Request) {
		w.decide(key)
	}
	w.findRevert()
	w.findRepeat()
	return w
}

// adopt merges in what the shared copy has of the entries. An entry that the state has
// tried stays in that log. Any other is in the log that its topic is now.
func (w *Work) adopt() {
	var adopted Attempts
	for key, target := range w.Request {
		shared := w.memory.Shared.Attempts.overlapping(key)
		if len(shared) == 0 {
			continue
		}
		own := w.own.Attempts.entry(key, target)
		isOfEntry := func(attempt Attempt) bool {
			switch {
			case !attempt.IsAimed():
				return attempt.Key == key
			case own != nil && own.IsAimed():
				return attempt.Origin.Log == own.Origin.Log
			}
			return w.cluster.has(key.Topic, attempt.Origin.Log)
		}
		adopted = append(adopted, shared.where(isOfEntry)...)
	}
	w.run = Merge(w.own, Run{Attempts: adopted, Expansions: w.expansions})
}

func (w *Work) decide(key names.Key) {
	entry := w.Entry(key)
	rival := w.rival(key)
	if w.isDraft && w.isNewlyAsked(key) && isReplaced(entry, rival) {
		entry = nil
	}
	decision := w.unspentDecision(key, entry)
	isRetryAsked := decision == request.Retry || entry != nil && slices.Contains(w.memory.TurnedAway, entry.ID)
	needsNoWrite := entry != nil && (entry.IsSettled() || decision == request.Accept || entry.IsHeld() && !isRetryAsked)
	if entry != nil && w.isNewsToTheState(*entry) {
		w.Adopted[key] = true
	}

	switch {
	case !w.isDraft && isFixedOtherwise(entry, rival) && (w.isNewlyAsked(key) || !needsNoWrite):
		w.Retargeted = append(w.Retargeted, Retarget{Key: key, Fixed: *rival})
	case entry != nil && entry.IsSettled():
		w.noteSettled(*entry, decision)
	case decision == request.Accept:
		w.accept(*entry)
	case needsNoWrite:
		w.Held = append(w.Held, *entry)
	case !isRetryAsked && w.lapseOver(key) != nil:
		w.inheritLapse(key)
	default:
		w.steps[key] = Step{Attempt: w.nextAttempt(key, entry), Earlier: entry, Asked: isRetryAsked}
	}
}

// rival returns the attempt with another target that bears most on a key, or nil: one
// that may have written, or else the latest.
func (w Work) rival(key names.Key) (rival *Attempt) {
	for _, attempt := range w.run.Attempts.overlapping(key) {
		if attempt.Target == w.Request[key] || !attempt.IsAimed() {
			continue
		}
		if attempt.MayHaveWritten() {
			return new(attempt)
		}
		if rival == nil || attempt.Number > rival.Number {
			rival = new(attempt)
		}
	}
	return rival
}

// isReplaced reports whether a draft went on to another target after trying this one.
// The lapse of a topic that was never expanded stays, as such an entry has nothing to write.
func isReplaced(entry *Entry, rival *Attempt) bool {
	if entry == nil || rival == nil || entry.standsForATopic() {
		return false
	}
	return rival.Number > entry.Number
}

// isFixedOtherwise reports whether a run that has written has another target for the entry.
func isFixedOtherwise(entry *Entry, rival *Attempt) bool {
	switch {
	case rival == nil:
		return false
	case entry == nil || !entry.IsAimed():
		return true
	case entry.MayHaveWritten():
		return false
	}
	return rival.MayHaveWritten() || isReplaced(entry, rival)
}

// isNewlyAsked is false if the state's last configuration had the same entry and target.
func (w Work) isNewlyAsked(key names.Key) bool {
	return w.memory.State.ID != w.ID || w.memory.State.Request[key] != w.Request[key]
}

func (w Work) isNewsToTheState(entry Entry) bool {
	own := w.own.Attempts.entry(entry.Key, entry.Target)
	return own == nil || own.ID != entry.ID || own.Outcome != entry.Outcome
}

// unspentDecision returns the verb that resolve has for an entry, if it came after the
// entry's attempts and the last apply.
func (w Work) unspentDecision(key names.Key, entry *Entry) request.Decision {
	decision := w.spec.Resolve[key]
	if entry == nil || decision == w.memory.State.Resolve[key] || entry.Spent.With(decision) == entry.Spent {
		return ""
	}
	return decision.Verb()
}

func (w *Work) noteSettled(entry Entry, decision request.Decision) {
	if decision != "" {
		w.IdleDecisions = append(w.IdleDecisions, entry.Key)
	}
	if w.memory.State.ID == w.ID && w.isNewlyAsked(entry.Key) && !w.Adopted[entry.Key] {
		w.PutBack = append(w.PutBack, entry.Key)
	}
}

func (w *Work) accept(entry Entry) {
	accepted := w.amendable(entry.Key)
	accepted.Accepted = true
	w.amended = append(w.amended, accepted)
}

// amendable returns an entry's latest attempt, having spent what resolve now has.
func (w Work) amendable(key names.Key) Attempt {
	latest := w.run.Attempts.at(key).withTarget(w.Request[key]).latest()
	latest.Spent = latest.Spent.With(w.spec.Resolve[key])
	return latest
}

// nextAttempt has what is known without the cluster. The entry may be nil.
func (w Work) nextAttempt(key names.Key, entry *Entry) Attempt {
	next := Attempt{Key: key, Target: w.Request[key], Number: 1, Offset: none}
	for _, attempt := range w.run.Attempts.overlapping(key) {
		next.Number = max(next.Number, attempt.Number+1)
	}
	if entry != nil {
		next.Spent = entry.Spent
	}
	next.Spent = next.Spent.With(w.spec.Resolve[key])
	return next
}

// findRevert refuses to go back to a run that has written, unless a copy accounts for it.
func (w *Work) findRevert() {
	past := w.memory.State.left(w.ID)
	if past != nil && !past.Run.HasWritten() && len(w.firstSteps()) > 0 {
		w.Reverts = past
	}
}

// findRepeat refuses a new resource without a trigger that could be one whose state was lost.
func (w *Work) findRepeat() {
	hasState := w.memory.State.ID == w.ID || w.memory.State.left(w.ID) != nil
	if w.ID.HasTrigger || w.ID.Invocation != "" || hasState {
		return
	}
	entries := w.run.Attempts.entries(w.Request)
	isUnfinished := slices.ContainsFunc(entries, func(entry Entry) bool { return !entry.IsSettled() })
	wasUnfinished := isUnfinished || len(w.memory.ReadBack) > 0
	if i := slices.IndexFunc(entries, Entry.MayHaveWritten); i >= 0 && !wasUnfinished {
		w.Repeats = &Write{w.ID, *entries[i].Written}
		return
	}
	for _, key := range w.firstSteps() {
		if writes := w.memory.Others.To(w.logOf(key.Topic), w.partitionsOf(key)); len(writes) > 0 {
			w.Repeats = &writes[0]
			return
		}
	}
}

func (w Work) firstSteps() []names.Key {
	return slices.DeleteFunc(w.Keys(), func(key names.Key) bool { return w.steps[key].Earlier != nil })
}

func (w Work) logOf(topic string) Log { return Log{w.cluster.ID, w.cluster.Topics[topic].ID} }

func (w Work) partitionsOf(key names.Key) (partitions []names.Key) {
	if !key.IsTopic() {
		return []names.Key{key}
	}
	for number := range w.cluster.Topics[key.Topic].Partitions {
		partitions = append(partitions, names.Partition(key.Topic, number))
	}
	return partitions
}

// OtherWrites has the last writes of the group's other runs, the state's own among them.
func (w Work) OtherWrites() Writes {
	writes := Writes{}
	maps.Copy(writes, w.memory.Others)
	for id, run := range w.memory.State.Runs() {
		if id != w.ID && id.Group == w.ID.Group {
			writes.Note(id, run.Attempts)
		}
	}
	return writes
}
