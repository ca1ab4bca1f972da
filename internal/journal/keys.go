package journal

import (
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
		keys = slices.Grow(keys, len(t.Partitions))
		if t.Partitions == nil {
			keys = append(keys, names.Topic(t.Topic))
		}
		for _, number := range t.Partitions {
			keys = append(keys, names.Partition(t.Topic, number))
		}
	}
	return keys
}
