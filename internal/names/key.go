// Package names holds the one key type, and Kafka's rules for the names of topics
// and groups.
package names

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Key names one partition, or a whole topic.
type Key struct {
	Topic string
	// Partition is -1 for the whole topic.
	Partition int32
}

// Partition returns the key of one partition.
func Partition(topic string, number int32) Key { return Key{topic, number} }

// Topic returns the key of a whole topic.
func Topic(topic string) Key { return Key{topic, -1} }

// AllTopics stands for a reset's all_topics, where that could not be expanded.
var AllTopics = Topic("*")

// IsTopic reports whether k stands for a whole topic.
func (k Key) IsTopic() bool { return k.Partition < 0 }

// String returns "orders:0" for a partition, and "orders" for a topic.
func (k Key) String() string {
	if k.IsTopic() {
		return k.Topic
	}
	return k.Topic + ":" + strconv.Itoa(int(k.Partition))
}

// Compare orders keys by topic, then by partition.
func (k Key) Compare(other Key) int {
	if k.Topic == other.Topic {
		return cmp.Compare(k.Partition, other.Partition)
	}
	return strings.Compare(k.Topic, other.Topic)
}

// ParseKey reads what [Key.String] writes.
func ParseKey(text string) (Key, error) {
	if text == AllTopics.Topic {
		return AllTopics, nil
	}
	topic, number, isPartition := strings.Cut(text, ":")
	key, err := Topic(topic), ValidateTopic(topic)
	if err == nil && isPartition {
		key.Partition, err = ParsePartition(number)
	}
	if err != nil {
		return Key{}, fmt.Errorf(`%q is not a key such as "orders:0", or "orders" for a delete: %w`, text, err)
	}
	return key, nil
}

// ParsePartition reads a partition number. Only the plain spelling is taken, so
// that two keys of a map can never name one partition.
func ParsePartition(text string) (int32, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil || number < 0 || strconv.FormatInt(number, 10) != text {
		return 0, fmt.Errorf("%q is not a partition number: use 0, 1, 2 and so on", text)
	}
	return int32(number), nil
}

// SortedKeys lists a map's keys in order.
func SortedKeys[V any](m map[Key]V) []Key { return slices.SortedFunc(maps.Keys(m), Key.Compare) }

// TopicsOf returns the distinct topics of keys, in order.
func TopicsOf(keys []Key) []string {
	topics := make([]string, len(keys))
	for i, key := range keys {
		topics[i] = key.Topic
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Overlap reports whether two lists share a partition. A topic has all of its own.
func Overlap(some, others []Key) bool {
	keys, topics := map[Key]bool{}, map[string]bool{}
	for _, key := range some {
		keys[key], topics[key.Topic] = true, true
	}
	return slices.ContainsFunc(others, func(key Key) bool {
		return keys[key] || keys[Topic(key.Topic)] || key.IsTopic() && topics[key.Topic]
	})
}

// ByTopic yields each topic with its partition numbers, both in order.
func ByTopic(partitions []Key) iter.Seq2[string, []int32] {
	return func(yield func(string, []int32) bool) {
		sorted := slices.SortedFunc(slices.Values(partitions), Key.Compare)
		var numbers []int32
		for i, p := range sorted {
			numbers = append(numbers, p.Partition)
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

// MarshalText lets a key be stored, also as a map's.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what [Key.MarshalText] writes.
func (k *Key) UnmarshalText(text []byte) (err error) {
	*k, err = ParseKey(string(text))
	return err
}
