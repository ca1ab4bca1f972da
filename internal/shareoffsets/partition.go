package shareoffsets

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// None is Kafka's value for an offset or lag that is absent or unavailable.
const None = -1

// Partition names one partition of a topic.
type Partition struct {
	Topic  string
	Number int32
}

// String returns the partition's key, such as "orders:0".
func (p Partition) String() string {
	return p.Topic + ":" + strconv.Itoa(int(p.Number))
}

// Compare orders partitions by topic, then by number.
func (p Partition) Compare(other Partition) int {
	return cmp.Or(strings.Compare(p.Topic, other.Topic), cmp.Compare(p.Number, other.Number))
}

// Sorted collects partitions in order.
func Sorted(partitions iter.Seq[Partition]) []Partition {
	return slices.SortedFunc(partitions, Partition.Compare)
}

// TopicsOf returns the distinct topics of partitions, in order.
func TopicsOf(partitions []Partition) []string {
	topics := make([]string, len(partitions))
	for i, p := range partitions {
		topics[i] = p.Topic
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// byTopic yields each topic with its partition numbers, both in order.
func byTopic(partitions []Partition) iter.Seq2[string, []int32] {
	return func(yield func(string, []int32) bool) {
		sorted := Sorted(slices.Values(partitions))
		var numbers []int32
		for i, p := range sorted {
			numbers = append(numbers, p.Number)
			if i+1 < len(sorted) && sorted[i+1].Topic == p.Topic {
				continue
			}
			if !yield(p.Topic, numbers) {
				return
			}
			numbers = nil
		}
	}
}

// Selection says which of a group's partitions to read. The zero value is [All].
type Selection struct {
	narrowed   bool
	partitions []Partition
}

// All selects every partition that the group has state for.
func All() Selection { return Selection{} }

// Only selects exactly these partitions. Given none, it selects nothing.
func Only(partitions ...Partition) Selection {
	return Selection{narrowed: true, partitions: partitions}
}

// IsAll reports whether s is [All].
func (s Selection) IsAll() bool { return !s.narrowed }

// Partitions lists what [Only] was given.
func (s Selection) Partitions() []Partition { return s.partitions }

func (s Selection) isEmpty() bool { return s.narrowed && len(s.partitions) == 0 }

// ValidateGroupID refuses an ID that cannot name a group.
func ValidateGroupID(id string) error {
	switch {
	case strings.TrimSpace(id) == "":
		return errors.New("a group ID must not be empty or blank")
	case len(id) > math.MaxInt16:
		return fmt.Errorf("a group ID must not be longer than %d bytes", math.MaxInt16)
	}
	return nil
}

const maxTopicLength = 249

// ValidateTopic refuses a name that Kafka would not accept for a topic.
func ValidateTopic(name string) error {
	illegal := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
	}
	if name == "" || name == "." || name == ".." || len(name) > maxTopicLength || strings.ContainsFunc(name, illegal) {
		return fmt.Errorf("%q is not a topic name: use 1 to %d ASCII letters, digits, dots, underscores and hyphens", name, maxTopicLength)
	}
	return nil
}

func validatePartitions(partitions []Partition) error {
	seen := make(map[Partition]bool, len(partitions))
	for _, p := range partitions {
		if err := ValidateTopic(p.Topic); err != nil {
			return err
		}
		if p.Number < 0 {
			return fmt.Errorf("partition %s has a negative number", p)
		}
		if seen[p] {
			return fmt.Errorf("partition %s is named twice", p)
		}
		seen[p] = true
	}
	return nil
}
