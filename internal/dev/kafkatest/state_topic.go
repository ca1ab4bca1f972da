package kafkatest

import (
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const stateTopic = "__share_group_state"

// PublishStates gives the simulated cluster Kafka's state topic, and so exact positions. Each
// later change adds a snapshot to it, which has no epochs or delivery counts. It takes [Options.Fates].
func (c *Cluster) PublishStates(t TB) {
	t.Helper()
	must(t, "creating "+stateTopic, c.simulated.CreateTopic(stateTopic, 1, nil))
	c.fates.mu.Lock()
	defer c.fates.mu.Unlock()
	c.fates.isPublished = true
}

// publish takes a nil value for a state that was deleted.
func (f *fates) publish(key stateKey, value []byte) error {
	if !f.isPublished {
		return nil
	}
	const snapshot = 0
	topicID := f.cluster.simulated.TopicInfo(key.topic).TopicID
	encoded := kbin.AppendInt16(nil, snapshot)
	encoded = kbin.AppendString(encoded, key.group)
	encoded = append(encoded, topicID[:]...)
	encoded = kbin.AppendInt32(encoded, key.partition)
	return f.cluster.appendDirectly(stateTopic, 0, time.Now(), []kmsg.Record{{Key: encoded, Value: value}})
}

// snapshotOf follows ShareSnapshotValue.json in Kafka's kafka-share-coordinator jar.
func snapshotOf(s Standing) []byte {
	const version, epochs, timestamps = 0, 3 * 4, 2 * 8
	const acknowledged, deliveries, noTags = 2, 1, 0
	value := kbin.AppendInt16(nil, version)
	value = append(value, make([]byte, epochs)...)
	value = kbin.AppendInt64(value, s.Start)
	value = append(value, make([]byte, timestamps)...)

	var ranges [][2]int64
	for _, offset := range s.Acknowledged {
		if last := len(ranges) - 1; last >= 0 && ranges[last][1] == offset-1 {
			ranges[last][1] = offset
		} else {
			ranges = append(ranges, [2]int64{offset, offset})
		}
	}
	value = kbin.AppendCompactArrayLen(value, len(ranges))
	for _, r := range ranges {
		value = kbin.AppendInt64(value, r[0])
		value = kbin.AppendInt64(value, r[1])
		value = kbin.AppendInt8(value, acknowledged)
		value = kbin.AppendInt16(value, deliveries)
		value = append(value, noTags)
	}

	const oneTag, completeCountTag, itsSize = 1, 0, 4
	value = append(value, oneTag, completeCountTag, itsSize)
	return kbin.AppendInt32(value, int32(len(s.Acknowledged)))
}
