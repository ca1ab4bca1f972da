package kafkatest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// CreateCompactedTopic gives a new topic of real Kafka a batch for each list of keys, and one last
// record. It waits for the cleaner, which log.cleaner.backoff.ms hastens, and returns the offsets left.
func (c *Cluster) CreateCompactedTopic(t TB, topic string, batches [][]string) []int64 {
	t.Helper()
	const segmentAge = 200 * time.Millisecond
	c.CreateTopicWith(t, topic, 1, map[string]string{
		"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0", "segment.ms": fmt.Sprint(segmentAge.Milliseconds()),
	})
	latest, end := map[string]int64{}, int64(0)
	for _, keys := range batches {
		records := make([]Record, len(keys))
		for i, key := range keys {
			records[i], latest[key] = Record{Key: key, Value: "job"}, end
			end++
		}
		c.Append(t, topic, records...)
	}
	// The cleaner leaves the last segment alone, so this record starts a new one.
	time.Sleep(2 * segmentAge)
	c.Append(t, topic, Record{Key: "the last record", Value: "job"})

	left := append(slices.Sorted(maps.Values(latest)), end)
	eventually(t, "waiting for the cleaner", func(context.Context) error {
		if found := c.RecordOffsets(t, topic); !slices.Equal(found, left) {
			return fmt.Errorf("%s has %d records, not %d", topic, len(found), len(left))
		}
		return nil
	})
	return left
}
