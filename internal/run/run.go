// Package run remembers what a reset has tried, and decides what it writes. It does no I/O.
//
// A [Run] is a group and a trigger, and an entry is a partition of one [Log]. A delete
// stands for all of its topic's. [Decide] applies four rules:
//
//  1. A run writes each entry at most once, unless a person answers "retry".
//  2. A run that has written nothing is a draft, and a new target replaces it. Once it
//     may have written, its targets and expansions are fixed.
//  3. An entry that certainly was not written is retried at its first offset, if its
//     partition has not moved. Any other unsettled entry is held until a person answers.
//  4. A reset is complete only if every entry is settled.
//
// State and the journal each hold a copy of a run, and [Merge] joins them.
package run

import (
	"cmp"
	"slices"
	"sort"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// ID names a run.
type ID struct {
	Group      string `json:"group"`
	Trigger    string `json:"trigger,omitempty"`
	HasTrigger bool   `json:"has_trigger,omitempty"`
	// Invocation makes each invocation of an action without a trigger a run of its own.
	Invocation string `json:"invocation,omitempty"`
}

// NewID takes a trigger that may be nil.
func NewID(group string, trigger *string) ID {
	if trigger == nil {
		return ID{Group: group}
	}
	return ID{Group: group, Trigger: *trigger, HasTrigger: true}
}

// TriggerOrNil is the reverse of [NewID].
func (id ID) TriggerOrNil() *string {
	if !id.HasTrigger {
		return nil
	}
	return &id.Trigger
}

// Run is a copy of a run's record. The zero value has tried nothing.
type Run struct {
	// Attempts are in order, by key and then by number. [Merge] sees to that.
	Attempts   Attempts   `json:"attempts,omitempty"`
	Expansions Expansions `json:"expansions,omitempty"`
}

// Merge joins copies of one run. It keeps each attempt that may have written, and of
// the others those that still decide something. Where two copies have expanded the same
// target, the first one's expansion stands.
func Merge(copies ...Run) Run {
	var all Attempts
	var expansions Expansions
	for _, copied := range copies {
		all = append(all, copied.Attempts...)
		expansions = append(expansions, copied.Expansions...)
	}
	if !slices.IsSortedFunc(all, Attempt.compare) {
		slices.SortStableFunc(all, Attempt.compare)
	}
	// What is kept moves up in place, as it never outgrows what has been read.
	merged := Run{Attempts: all[:0], Expansions: expansions.distinct()}
	for len(all) > 0 {
		ofKey := all.at(all[0].Key)
		merged.Attempts = append(merged.Attempts, ofKey.joined().stillCounting()...)
		all = all[len(ofKey):]
	}
	return merged
}

func (a Attempt) compare(b Attempt) int {
	if a.Key != b.Key {
		return a.Key.Compare(b.Key)
	}
	return cmp.Or(cmp.Compare(a.Number, b.Number), a.At.Compare(b.At), cmp.Compare(a.ID, b.ID))
}

// Beyond returns what another copy would gain from r.
func (r Run) Beyond(other Run) Run {
	var gain Run
	merged := Merge(r, other)
	for _, attempt := range merged.Attempts {
		if !slices.ContainsFunc(other.Attempts.at(attempt.Key), attempt.saysTheSame) {
			gain.Attempts = append(gain.Attempts, attempt)
		}
	}
	for _, expansion := range r.Expansions {
		if !slices.ContainsFunc(other.Expansions.of(expansion.Topic), expansion.equal) {
			gain.Expansions = append(gain.Expansions, expansion)
		}
	}
	return gain
}

// IsEmpty reports whether the copy has nothing.
func (r Run) IsEmpty() bool { return len(r.Attempts)+len(r.Expansions) == 0 }

// HasWritten is false for a draft.
func (r Run) HasWritten() bool { return slices.ContainsFunc(r.Attempts, Attempt.MayHaveWritten) }

// HasWrittenTo reports whether an attempt at the key may have written.
func (r Run) HasWrittenTo(key names.Key) bool {
	return slices.ContainsFunc(r.Attempts.at(key), Attempt.MayHaveWritten)
}

// HasAccepted reports whether a person has said to leave a key as it is.
func (r Run) HasAccepted(key names.Key) bool {
	return slices.ContainsFunc(r.Attempts.at(key), func(a Attempt) bool { return a.Accepted })
}

// Written has the entries that the run may have written, with their last targets.
func (r Run) Written() Request {
	written := Request{}
	for _, attempt := range r.Attempts {
		if attempt.MayHaveWritten() {
			written[attempt.Key] = attempt.Target
		}
	}
	return written
}

// Topics lists those that the run has tried, in order.
func (r Run) Topics() []string { return names.TopicsOf(r.Attempts.where(Attempt.IsAimed).Keys()) }

// Attempts is a list of attempts.
type Attempts []Attempt

// Keys lists each attempt's key.
func (all Attempts) Keys() []names.Key {
	keys := make([]names.Key, len(all))
	for i, attempt := range all {
		keys[i] = attempt.Key
	}
	return keys
}

// Learn gives the attempt with an ID and a key an outcome, if that is more certain than its own.
func (all Attempts) Learn(id string, key names.Key, outcome status.Outcome, err *status.Error) {
	ofKey := all.at(key)
	for i := range ofKey {
		if ofKey[i].ID == id {
			ofKey[i].Learn(outcome, err)
		}
	}
}

func (all Attempts) at(key names.Key) Attempts {
	return matching(all, func(i int) int { return all[i].Key.Compare(key) })
}

// overlapping returns the attempts that share a partition with a key.
func (all Attempts) overlapping(key names.Key) Attempts {
	if key.IsTopic() {
		return matching(all, func(i int) int { return cmp.Compare(all[i].Key.Topic, key.Topic) })
	}
	if deletes := all.at(names.Topic(key.Topic)); len(deletes) > 0 {
		return slices.Concat(deletes, all.at(key))
	}
	return all.at(key)
}

// matching returns the part of a sorted list for which compare is 0.
func matching[S ~[]E, E any](sorted S, compare func(i int) int) S {
	from := sort.Search(len(sorted), func(i int) bool { return compare(i) >= 0 })
	to := from
	for to < len(sorted) && compare(to) == 0 {
		to++
	}
	return sorted[from:to:to]
}

func (all Attempts) where(keep func(Attempt) bool) (kept Attempts) {
	for _, attempt := range all {
		if keep(attempt) {
			kept = append(kept, attempt)
		}
	}
	return kept
}

// joined makes one attempt of its copies, among the attempts of one key.
func (all Attempts) joined() (joined Attempts) {
	if len(all) == 1 {
		return all
	}
	for _, attempt := range all {
		if i := slices.IndexFunc(joined, attempt.isCopyOf); i >= 0 {
			joined[i].join(attempt)
		} else {
			joined = append(joined, attempt)
		}
	}
	return joined
}

// stillCounting drops the refusals that a later attempt has followed, among the attempts of one key.
func (all Attempts) stillCounting() Attempts {
	if len(all) == 1 {
		return all
	}
	return all.where(func(attempt Attempt) bool {
		ofEntry := all.where(attempt.isOfSameEntry)
		return attempt.MayHaveWritten() || attempt.isCopyOf(ofEntry.latest()) || ofEntry.isHeldBy(attempt)
	})
}
