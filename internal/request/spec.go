// Package request is what a reset was asked to do: targets, their spellings and
// validation. It does no I/O.
package request

import (
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// MaxEntries is the most entries that one reset may have.
const MaxEntries = 10_000

// Spec is a reset as configured.
type Spec struct {
	Group string
	// Trigger is nil when not set.
	Trigger *string
	// Invocation is random for an action, and empty for a resource.
	Invocation string

	Topics    map[string]TopicTarget
	AllTopics *TopicTarget
	Clamp     bool
	Direction Direction
	// AllowActiveSource lets from_group copy a group that is running.
	AllowActiveSource bool
	// Pinned is true if the group and all from Topics on come from a plan.
	Pinned bool

	CreateGroup bool
	// ComingSettings are those that a new group is given before its offsets, where it has none of its own.
	ComingSettings map[string]string
	// MaxReplay and MaxSkip are nil when not set.
	MaxReplay, MaxSkip *int64
	WaitForEmpty       time.Duration
	Resolve            map[names.Key]Decision
	// NotAfter is zero when not set.
	NotAfter time.Time
	// Continue is true if what an apply leaves unwritten lapses, and is no error.
	Continue bool
}

// TargetOf returns what a topic of the reset was asked to do.
func (s Spec) TargetOf(topic string) TopicTarget {
	if named, ok := s.Topics[topic]; ok || s.AllTopics == nil {
		return named
	}
	return *s.AllTopics
}

// Without selects nothing of some topics, whatever their targets and all_topics say.
func (s Spec) Without(topics []string) Spec {
	if len(topics) == 0 {
		return s
	}
	s.Topics = maps.Collect(maps.All(s.Topics))
	for _, topic := range topics {
		s.Topics[topic] = SomePartitions(Target{})
	}
	return s
}

// Selects reports whether the reset can have an entry that overlaps a key.
func (s Spec) Selects(key names.Key) bool {
	if _, isNamed := s.Topics[key.Topic]; !isNamed && s.AllTopics == nil {
		return false
	}
	target := s.TargetOf(key.Topic)
	if key.IsTopic() || target.Partitions == nil {
		return !target.SelectsNothing()
	}
	_, isSelected := target.Partitions[key.Partition]
	return isSelected
}

// targets has one for each topic, and that of all_topics.
func (s Spec) targets() (all []Target) {
	for _, topic := range s.Topics {
		all = append(all, topic.Target)
	}
	if s.AllTopics != nil {
		all = append(all, s.AllTopics.Target)
	}
	return all
}

// Deletes reports whether any target is a delete.
func (s Spec) Deletes() bool { return slices.Contains(s.targets(), Target{Kind: Delete}) }

// Undoes lists the triggers that undo names, in order.
func (s Spec) Undoes() []string { return s.named(Undo, func(t Target) string { return t.Trigger }) }

// Sources lists the groups that from_group names, in order.
func (s Spec) Sources() []string { return s.named(FromGroup, func(t Target) string { return t.Group }) }

func (s Spec) named(kind Kind, name func(Target) string) (all []string) {
	for _, target := range s.targets() {
		if target.Kind == kind {
			all = append(all, name(target))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// LeastEntries counts a whole topic as one.
func (s Spec) LeastEntries() (entries int) {
	for _, topic := range s.Topics {
		entries += len(topic.Partitions)
		if topic.Partitions == nil {
			entries++
		}
	}
	return entries
}

// Direction leaves out the entries that would move the other way.
type Direction string

// The directions.
const (
	AnyDirection Direction = ""
	BackOnly     Direction = "back_only"
	ForwardOnly  Direction = "forward_only"
)

// Kind is a kind of target. Its values are stored in records.
type Kind string

// The kinds of target, and what [Target.Number] is for those that have one.
const (
	ToOffset      Kind = "offset" // the offset
	ToEarliest    Kind = "earliest"
	ToLatest      Kind = "latest"
	ToTime        Kind = "time"     // milliseconds since 1970
	ByDuration    Kind = "duration" // milliseconds before the run
	ShiftBy       Kind = "shift"    // offsets to add to progress
	FromGroup     Kind = "group"
	Undo          Kind = "undo"
	Skip          Kind = "skip"
	Delete        Kind = "delete"
	Restore       Kind = "restore"      // the offset in a backup
	RestoreByTime Kind = "restore_time" // the time in a backup; only in plans of format 1
)

// IsKnown reports whether k is one of the kinds above.
func (k Kind) IsKnown() bool {
	switch k {
	case ToOffset, ToEarliest, ToLatest, ToTime, ByDuration, ShiftBy, FromGroup, Undo, Skip, Delete, Restore, RestoreByTime:
		return true
	}
	return false
}

// Target is where an entry should go, in canonical form: two targets mean the
// same exactly when they are equal.
type Target struct {
	Kind   Kind   `json:"kind"`
	Number int64  `json:"number,omitempty"`
	Group  string `json:"group,omitempty"`
	// Trigger is that of the run to undo, or empty for the run without one.
	Trigger string `json:"trigger,omitempty"`
	// Offsets are those to skip, or those that a backup has as finished. They are text, which keeps a target comparable.
	Offsets string `json:"offsets,omitempty"`
	// InCopy is true for a restore into another log than the backup's.
	InCopy bool `json:"in_copy,omitempty"`
}

// Skipping is the target that takes some offsets out.
func Skipping(offsets ...int64) Target {
	text, _ := place.SpansOf(offsets...).MarshalText() // It never fails.
	return Target{Kind: Skip, Offsets: string(text)}
}

// Restoring is the target that goes to an offset, with some above it finished.
func Restoring(offset int64, finished place.Spans) Target {
	text, _ := finished.MarshalText()
	return Target{Kind: Restore, Number: offset, Offsets: string(text)}
}

// Spans is [Target.Offsets] as a set.
func (t Target) Spans() (offsets place.Spans) {
	_ = offsets.UnmarshalText([]byte(t.Offsets)) // Damaged text finishes nothing.
	return offsets
}

// TopicTarget is a topic's targets.
type TopicTarget struct {
	Target Target `json:"target"`
	// Partitions is nil when Target is for the whole topic.
	Partitions map[int32]Target `json:"partitions"`
	// Missing is where from_group goes in a partition without a commit, if anywhere. Like
	// the direction, it is no part of the target: changing it writes nothing.
	Missing Kind `json:"missing,omitempty"`
	// Repeats is for a restore into a copy, and no part of the target either. It has the most that each
	// partition repeats of what the group had finished in the other log.
	Repeats map[int32]int64 `json:"repeats,omitempty"`
}

// WholeTopic applies a target to every partition, or deletes the topic's offsets.
func WholeTopic(target Target) TopicTarget { return TopicTarget{Target: target} }

// SomePartitions applies a target to these partitions only.
func SomePartitions(target Target, numbers ...int32) TopicTarget {
	partitions := make(map[int32]Target, len(numbers))
	for _, number := range numbers {
		partitions[number] = target
	}
	return TopicTarget{Target: target, Partitions: partitions}
}

// ExactOffsets gives each of these partitions its own offset.
func ExactOffsets(offsets map[int32]int64) TopicTarget {
	partitions := make(map[int32]Target, len(offsets))
	for number, offset := range offsets {
		partitions[number] = Target{Kind: ToOffset, Number: offset}
	}
	return TopicTarget{Partitions: partitions}
}

// SelectsNothing reports whether t has an empty list of partitions.
func (t TopicTarget) SelectsNothing() bool { return t.Partitions != nil && len(t.Partitions) == 0 }
