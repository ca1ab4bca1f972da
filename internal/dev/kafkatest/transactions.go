package kafkatest

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Transaction is open until it is ended, or the test is.
type Transaction struct {
	t        TB
	id       string
	producer *kgo.Client
}

// Begin opens a transaction with some records in a topic's partition 0.
func (c *Cluster) Begin(t TB, id, topic string, times ...time.Time) Transaction {
	t.Helper()
	producer, err := c.newClient(kgo.TransactionalID(id), kgo.TransactionTimeout(10*time.Minute))
	must(t, "creating a producer", err)
	t.Cleanup(producer.Close)
	do(t, "producing to "+topic, func(ctx context.Context) error {
		return errors.Join(producer.BeginTransaction(), producer.ProduceSync(ctx, newRecords(topic, 0, times)...).FirstErr())
	})
	return Transaction{t, id, producer}
}

// CommitOffset adds a consumer group's offset in a topic's partition 0.
func (x Transaction) CommitOffset(group, topic string, offset int64) {
	x.t.Helper()
	eventually(x.t, "committing in a transaction", func(ctx context.Context) error {
		producerID, epoch, err := x.producer.ProducerID(ctx)
		if err != nil {
			return err
		}
		request := kmsg.NewPtrTxnOffsetCommitRequest()
		request.TransactionalID, request.Group, request.ProducerID, request.ProducerEpoch = x.id, group, producerID, epoch
		request.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: offset, LeaderEpoch: -1}}}}
		response, err := request.RequestWith(ctx, x.producer)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
	})
}

// Commit ends the transaction. Its markers follow shortly.
func (x Transaction) Commit() {
	x.t.Helper()
	do(x.t, "committing "+x.id, func(ctx context.Context) error { return x.producer.EndTransaction(ctx, kgo.TryCommit) })
}
