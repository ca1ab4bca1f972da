package journal

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// touches remembers, by topic, where the last record that counted is for each key.
type touches map[string]topicTouches

// topicTouches has offsets that each follow such a record, so that zero stands for none.
type topicTouches struct {
	ofAnyKey int64
	// ofKey goes by [names.Key.Partition].
	ofKey map[int32]int64
}

func (all touches) note(keys keyList, offset int64) {
	for _, listed := range keys {
		topic := all[listed.Topic]
		if topic.ofKey == nil {
			topic.ofKey = map[int32]int64{}
		}
		for key := range listed.keys() {
			topic.ofAnyKey, topic.ofKey[key.Partition] = offset+1, offset+1
		}
		all[listed.Topic] = topic
	}
}

// overlapFrom reports whether a record from an offset on overlaps any of some keys.
func (all touches) overlapFrom(keys keyList, offset int64) bool {
	return slices.ContainsFunc(keys, func(listed topicKeys) bool {
		topic := all[listed.Topic]
		if topic.ofAnyKey <= offset {
			return false
		}
		isWholeTouched := topic.ofKey[names.Topic(listed.Topic).Partition] > offset
		for key := range listed.keys() {
			if isWholeTouched || key.IsTopic() || topic.ofKey[key.Partition] > offset {
				return true
			}
		}
		return false
	})
}
