// Package request is what a reset was asked to do: targets, their spellings and
// validation. It does no I/O.
package request

import (
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// MaxEntries is the most entries that one reset may have.
const MaxEntries = 10_000

// Spec is a reset as configured.
type Spec struct {
	Group string
	// Trigger is nil when not set.
	Trigger   *string
	Topics    map[string]TopicTarget
	AllTopics *TopicTarget

	CreateGroup bool
	Clamp       bool
	// MaxReplay and MaxSkip are nil when not set.
	MaxReplay, MaxSkip *int64
	WaitForEmpty       time.Duration
	Resolve            map[names.Key]Decision
}

// Kind is a kind of target. Its values are stored in records.
type Kind string

// The kinds of target, and what [Target.Number] is for those that have one.
const (
	ToOffset   Kind = "offset" // the offset
	ToEarliest Kind = "earliest"
	ToLatest   Kind = "latest"
	ToTime     Kind = "time"     // milliseconds since 1970
	ByDuration Kind = "duration" // milliseconds before the run
	ShiftBy    Kind = "shift"    // offsets to add to progress
	FromGroup  Kind = "group"
	Delete     Kind = "delete"
)

// IsKnown reports whether k is one of the kinds above.
func (k Kind) IsKnown() bool {
	return slices.Contains([]Kind{ToOffset, ToEarliest, ToLatest, ToTime, ByDuration, ShiftBy, FromGroup, Delete}, k)
}

// Target is where an entry should go, in canonical form: two targets mean the
// same exactly when they are equal.
type Target struct {
	Kind   Kind   `json:"kind"`
	Number int64  `json:"number,omitempty"`
	Group  string `json:"group,omitempty"`
}

// TopicTarget is a topic's targets.
type TopicTarget struct {
	Target Target
	// Partitions is nil when Target is for the whole topic.
	Partitions map[int32]Target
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
