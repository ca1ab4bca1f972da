package reset

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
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
	Resolve            map[string]Decision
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

// Target is where an entry should go, in canonical form: two targets mean the
// same exactly when they are equal.
type Target struct {
	Kind   Kind   `json:"kind"`
	Number int64  `json:"number,omitempty"`
	Group  string `json:"group,omitempty"`
}

// TopicTarget is a topic's targets.
type TopicTarget struct {
	target Target
	// partitions is nil when target is for the whole topic.
	partitions map[int32]Target
}

// WholeTopic applies a target to every partition, or deletes the topic's offsets.
func WholeTopic(target Target) TopicTarget { return TopicTarget{target: target} }

// SomePartitions applies a target to these partitions only.
func SomePartitions(target Target, numbers ...int32) TopicTarget {
	partitions := make(map[int32]Target, len(numbers))
	for _, number := range numbers {
		partitions[number] = target
	}
	return TopicTarget{target: target, partitions: partitions}
}

// ExactOffsets gives each of these partitions its own offset.
func ExactOffsets(offsets map[int32]int64) TopicTarget {
	partitions := make(map[int32]Target, len(offsets))
	for number, offset := range offsets {
		partitions[number] = Target{Kind: ToOffset, Number: offset}
	}
	return TopicTarget{partitions: partitions}
}

func (t TopicTarget) selectsNothing() bool { return t.partitions != nil && len(t.partitions) == 0 }

// Key names an entry.
type Key struct {
	Topic string
	// Partition is -1 for the delete of a topic's offsets.
	Partition int32
}

func topicKey(topic string) Key { return Key{topic, -1} }

func keyOf(p shareoffsets.Partition) Key { return Key{p.Topic, p.Number} }

func (k Key) isTopic() bool { return k.Partition < 0 }

func (k Key) partition() shareoffsets.Partition {
	return shareoffsets.Partition{Topic: k.Topic, Number: k.Partition}
}

// String returns "orders:0" for a partition, and "orders" for a topic.
func (k Key) String() string {
	if k.isTopic() {
		return k.Topic
	}
	return k.partition().String()
}

func (k Key) compare(other Key) int {
	return cmp.Or(strings.Compare(k.Topic, other.Topic), cmp.Compare(k.Partition, other.Partition))
}

// Decision is a person's word on a held entry: "retry" or "accept", with a
// number after a colon to say the same thing again.
type Decision string

const (
	retry  = "retry"
	accept = "accept"
)

var decisionSyntax = regexp.MustCompile(`^(retry|accept)(:[0-9]{1,9})?$`)

// ParseDecision checks a decision's spelling.
func ParseDecision(text string) (Decision, error) {
	if !decisionSyntax.MatchString(text) {
		return "", fmt.Errorf(`%q is not a decision: use "retry" or "accept", or "retry:2" to ask again`, text)
	}
	return Decision(text), nil
}

func (d Decision) verb() string {
	verb, _, _ := strings.Cut(string(d), ":")
	return verb
}

// next spells verb so that it differs from d, and so acts.
func (d Decision) next(verb string) Decision {
	if d.verb() != verb {
		return Decision(verb)
	}
	count := 1
	_, _ = fmt.Sscanf(string(d), verb+":%d", &count) // The first decision has no number.
	return Decision(fmt.Sprintf("%s:%d", verb, count+1))
}
