package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// ProduceWith is [Cluster.ProduceRecords] by a producer with these options. With a transactional ID, it ends its transaction as told.
func (c *Cluster) ProduceWith(t TB, records []*kgo.Record, end kgo.TransactionEndTry, options ...kgo.Opt) {
	t.Helper()
	producer, err := c.newClient(options...)
	must(t, "creating a producer", err)
	defer producer.Close()
	isTransactional := producer.OptValue(kgo.TransactionalID) != ""
	do(t, "producing", func(ctx context.Context) error {
		if !isTransactional {
			return producer.ProduceSync(ctx, records...).FirstErr()
		}
		return errors.Join(producer.BeginTransaction(), producer.ProduceSync(ctx, records...).FirstErr(), producer.EndTransaction(ctx, end))
	})
}

// WholeRecords reads all that a topic has, by partition, without transactions' markers.
func (c *Cluster) WholeRecords(t TB, topic string) map[int32][]*kgo.Record {
	t.Helper()
	pending := map[int32]int64{}
	eventually(t, "finding the ends of "+topic, func(ctx context.Context) error {
		starts, unstarted := c.admin.ListStartOffsets(ctx, topic)
		ends, err := c.admin.ListEndOffsets(ctx, topic)
		for partition, end := range ends[topic] {
			if end.Offset > starts[topic][partition].Offset {
				pending[partition] = end.Offset
			}
		}
		return errors.Join(unstarted, err, starts.Error(), ends.Error())
	})
	consumer, err := c.newClient(kgo.ConsumeTopics(topic), kgo.FetchMaxWait(100*time.Millisecond), kgo.KeepControlRecords())
	must(t, "creating a consumer", err)
	defer consumer.Close()
	records := map[int32][]*kgo.Record{}
	do(t, "reading "+topic, func(ctx context.Context) error {
		for len(pending) > 0 && ctx.Err() == nil {
			consumer.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
				if !r.Attrs.IsControl() {
					records[r.Partition] = append(records[r.Partition], r)
				}
				if r.Offset+1 >= pending[r.Partition] {
					delete(pending, r.Partition)
				}
			})
		}
		return ctx.Err()
	})
	return records
}

// LetterAbout is a record for a dead-letter topic, as Kafka writes one when a group rejects a record.
func LetterAbout(deadLetterTopic, group, topic string, partition int32, offset int64) *kgo.Record {
	letter := &kgo.Record{Topic: deadLetterTopic}
	for _, header := range [][2]string{
		{"topic", topic}, {"partition", fmt.Sprint(partition)}, {"offset", fmt.Sprint(offset)},
		{"group", group}, {"delivery.count", "1"}, {"message", "Offset rejected by client."},
	} {
		letter.Headers = append(letter.Headers, kgo.RecordHeader{Key: "__dlq.errors." + header[0], Value: []byte(header[1])})
	}
	return letter
}
