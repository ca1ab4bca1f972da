package kafkatest

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Record is a key and a value.
type Record struct{ Key, Value string }

// Append adds records to a topic's partition 0.
func (c *Cluster) Append(t TB, topic string, records ...Record) {
	t.Helper()
	c.produce(t, kgoRecords(topic, records))
}

// AppendSingly is [Cluster.Append] with a batch for each record, as many separate
// writers leave them.
func (c *Cluster) AppendSingly(t TB, topic string, records ...Record) {
	t.Helper()
	longest := 0
	for _, r := range records {
		longest = max(longest, len(r.Key)+len(r.Value))
	}
	const batchOverhead, smallestBatch = 100, 512
	c.produce(t, kgoRecords(topic, records), kgo.ProducerBatchMaxBytes(int32(max(longest+batchOverhead, smallestBatch))), kgo.MaxProduceRequestsInflightPerBroker(16))
}

func kgoRecords(topic string, records []Record) []*kgo.Record {
	all := make([]*kgo.Record, len(records))
	for i, r := range records {
		all[i] = &kgo.Record{Topic: topic, Key: []byte(r.Key), Value: []byte(r.Value)}
	}
	return all
}

// Records reads all of a topic's partition 0.
func (c *Cluster) Records(t TB, topic string) (records []Record) {
	t.Helper()
	c.read(t, topic, func(r *kgo.Record) { records = append(records, Record{string(r.Key), string(r.Value)}) })
	return records
}

// RecordOffsets lists the offsets of those records.
func (c *Cluster) RecordOffsets(t TB, topic string) (offsets []int64) {
	t.Helper()
	c.read(t, topic, func(r *kgo.Record) { offsets = append(offsets, r.Offset) })
	return offsets
}

// ProduceKeyed appends a record with a key to a topic's partition 0 for each timestamp, each in a batch of its own.
func (c *Cluster) ProduceKeyed(t TB, topic string, key func(i int) string, times ...time.Time) {
	t.Helper()
	records := newRecords(topic, 0, times)
	for i, r := range records {
		r.Key, r.Value = []byte(key(i)), make([]byte, 300)
	}
	c.produce(t, records, kgo.ProducerBatchMaxBytes(512))
}

// Timestamps has those of the records that a consumer is given from a topic's partition 0, by offset.
func (c *Cluster) Timestamps(t TB, topic string, isolation kgo.IsolationLevel) map[int64]time.Time {
	t.Helper()
	times := map[int64]time.Time{}
	c.read(t, topic, func(r *kgo.Record) { times[r.Offset] = r.Timestamp }, kgo.FetchIsolationLevel(isolation))
	return times
}

func (c *Cluster) read(t TB, topic string, take func(*kgo.Record), options ...kgo.Opt) {
	t.Helper()
	var end int64
	eventually(t, "finding the end of "+topic, func(ctx context.Context) error {
		ends, err := c.admin.ListEndOffsets(ctx, topic)
		end = ends[topic][0].Offset
		return errors.Join(err, ends.Error())
	})
	consumer, err := c.newClient(append(options, kgo.ConsumeTopics(topic), kgo.FetchMaxWait(100*time.Millisecond), kgo.KeepControlRecords())...)
	must(t, "creating a consumer", err)
	defer consumer.Close()
	do(t, "reading "+topic, func(ctx context.Context) error {
		for next := int64(0); next < end && ctx.Err() == nil; {
			consumer.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
				if !r.Attrs.IsControl() {
					take(r)
				}
				next = r.Offset + 1
			})
		}
		return ctx.Err()
	})
}

// ProduceBatch appends records to a topic's partition 0 as one batch.
func (c *Cluster) ProduceBatch(t TB, topic string, records int) {
	t.Helper()
	c.produce(t, newRecords(topic, 0, make([]time.Time, records)), kgo.ProducerLinger(250*time.Millisecond))
}
