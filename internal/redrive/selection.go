package redrive

import (
	"cmp"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// MaxRecords is the most that one redrive may have.
const MaxRecords = 1_000_000

// From says where a redrive finds its records. Its values are stored.
type From string

// The choices.
const (
	FromLetters From = "dead_letters"
	FromLog     From = "log"
)

// Offsets are records, by partition. A partition without any is absent.
type Offsets map[names.Key]place.Spans

// Count counts the records.
func (o Offsets) Count() (count int64) {
	for _, spans := range o {
		count += spans.Count()
	}
	return count
}

// Topics lists those that have any, in order.
func (o Offsets) Topics() []string { return names.TopicsOf(slices.Collect(maps.Keys(o))) }

func (o Offsets) set(p names.Key, spans place.Spans) {
	if o[p] = spans; len(spans) == 0 {
		delete(o, p)
	}
}

// Selection is the records that a run stands for. Plans, state and the journal store it.
type Selection struct {
	Group string `json:"group"`
	// Arguments is a digest of those that chose the records and their destinations.
	Arguments string `json:"arguments"`
	From      From   `json:"from"`
	ClusterID string `json:"cluster_id"`
	// TopicIDs has the logs that the offsets are of, and To each topic's destination if that is another.
	TopicIDs map[string]string `json:"topic_ids,omitempty"`
	To       map[string]string `json:"to,omitempty"`
	Offsets  Offsets           `json:"offsets,omitempty"`
}

// DestinationOf is the topic that gets a topic's copies.
func (s Selection) DestinationOf(topic string) string { return cmp.Or(s.To[topic], topic) }

// logKey is a partition of a topic as it was once created.
type logKey struct {
	topicID   string
	partition int32
}

func (s Selection) logOf(p names.Key) logKey { return logKey{s.TopicIDs[p.Topic], p.Partition} }

// without leaves o as it is.
func (o Offsets) without(p names.Key, spans place.Spans) Offsets {
	rest := maps.Clone(o)
	rest.set(p, o[p].Without(spans))
	return rest
}
