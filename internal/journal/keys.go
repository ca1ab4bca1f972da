package journal

import (
	"iter"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// keyList has keys by topic. A topic without partitions is a delete.
type keyList []topicKeys

type topicKeys struct {
	Topic      string  `json:"topic"`
	Partitions []int32 `json:"partitions,omitempty"`
}

func (l *keyList) add(key names.Key) {
	if n := len(*l); n == 0 || key.IsTopic() || (*l)[n-1].Topic != key.Topic || (*l)[n-1].Partitions == nil {
		*l = append(*l, topicKeys{Topic: key.Topic})
	}
	if last := &(*l)[len(*l)-1]; !key.IsTopic() {
		last.Partitions = append(last.Partitions, key.Partition)
	}
}

func (l keyList) keys() (keys []names.Key) {
	for _, t := range l {
		keys = slices.AppendSeq(slices.Grow(keys, len(t.Partitions)), t.keys())
	}
	return keys
}

func (t topicKeys) keys() iter.Seq[names.Key] {
	return func(yield func(names.Key) bool) {
		if t.Partitions == nil {
			yield(names.Topic(t.Topic))
		}
		for _, number := range t.Partitions {
			if !yield(names.Partition(t.Topic, number)) {
				return
			}
		}
	}
}
