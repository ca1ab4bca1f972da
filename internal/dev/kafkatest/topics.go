package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// CreateTopic creates a topic with this many records in each partition.
func (c *Cluster) CreateTopic(t TB, topic string, partitions int32, records int) {
	t.Helper()
	c.CreateTopicWith(t, topic, partitions, nil)
	var all []*kgo.Record
	for partition := range partitions {
		all = append(all, newRecords(topic, partition, make([]time.Time, records))...)
	}
	c.produce(t, all)
}

// CreateTopicWith creates an empty topic with these settings.
func (c *Cluster) CreateTopicWith(t TB, topic string, partitions int32, settings map[string]string) {
	t.Helper()
	configs := map[string]*string{}
	for name, value := range settings {
		configs[name] = &value
	}
	do(t, "creating "+topic, func(ctx context.Context) error {
		_, err := c.admin.CreateTopic(ctx, partitions, -1, configs, topic)
		return err
	})
	c.awaitPartitions(t, topic, partitions)
}

// CreateTopicOn creates a topic whose one partition is on these nodes, led by the first.
func (c *Cluster) CreateTopicOn(t TB, topic string, replicas []int32, settings map[string]string) {
	t.Helper()
	asked := kmsg.CreateTopicsRequestTopic{
		Topic: topic, NumPartitions: -1, ReplicationFactor: -1, ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: replicas}},
	}
	for name, value := range settings {
		asked.Configs = append(asked.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	do(t, "creating "+topic, func(ctx context.Context) error {
		request := kmsg.NewPtrCreateTopicsRequest()
		request.Topics = append(request.Topics, asked)
		response, err := request.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(response.Topics[0].ErrorCode)
	})
	c.awaitPartitions(t, topic, 1)
}

// GrowTopic raises a topic's number of partitions.
func (c *Cluster) GrowTopic(t TB, topic string, partitions int32) {
	t.Helper()
	do(t, "growing "+topic, func(ctx context.Context) error {
		responses, err := c.admin.UpdatePartitions(ctx, int(partitions), topic)
		return errors.Join(err, responses.Error())
	})
	c.awaitPartitions(t, topic, partitions)
}

// DeleteTopic deletes a topic.
func (c *Cluster) DeleteTopic(t TB, topic string) {
	t.Helper()
	do(t, "deleting "+topic, func(ctx context.Context) error {
		_, err := c.admin.DeleteTopic(ctx, topic)
		return err
	})
	c.AwaitMetadata(t)
	c.client.PurgeTopicsFromClient(topic)
	c.fates.deletedTopic(topic)
}

func (c *Cluster) awaitPartitions(t TB, topic string, partitions int32) {
	t.Helper()
	if c.real == nil {
		return
	}
	c.AwaitMetadata(t)
	eventually(t, "waiting for the leaders of "+topic, func(ctx context.Context) error {
		ends, err := c.admin.ListEndOffsets(ctx, topic)
		if err == nil && len(ends[topic]) != int(partitions) {
			err = fmt.Errorf("%d of %d partitions are there", len(ends[topic]), partitions)
		}
		return errors.Join(err, ends.Error())
	})
}

// Produce appends records to a partition.
func (c *Cluster) Produce(t TB, topic string, partition int32, records int) {
	t.Helper()
	c.ProduceAt(t, topic, partition, make([]time.Time, records)...)
}

// ProduceAt appends one record for each timestamp. The zero time means now.
func (c *Cluster) ProduceAt(t TB, topic string, partition int32, times ...time.Time) {
	t.Helper()
	c.produce(t, newRecords(topic, partition, times))
}

// ProduceInTransaction appends records, then the marker that ends their transaction.
func (c *Cluster) ProduceInTransaction(t TB, topic string, partition int32, end kgo.TransactionEndTry, times ...time.Time) {
	t.Helper()
	producer, err := c.newClient(kgo.TransactionalID(topic))
	must(t, "creating a producer", err)
	defer producer.Close()
	records := newRecords(topic, partition, times)
	do(t, "producing to "+topic, func(ctx context.Context) error {
		return errors.Join(producer.BeginTransaction(), producer.ProduceSync(ctx, records...).FirstErr(), producer.EndTransaction(ctx, end))
	})
	eventually(t, "waiting for the marker", func(ctx context.Context) error {
		stable, err := c.admin.ListCommittedOffsets(ctx, topic)
		if err == nil && stable[topic][partition].Offset < records[len(records)-1].Offset+2 {
			err = errors.New("the transaction is still open")
		}
		return err
	})
}

func newRecords(topic string, partition int32, times []time.Time) []*kgo.Record {
	records := make([]*kgo.Record, len(times))
	for i, at := range times {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Timestamp: at, Value: []byte("job")}
	}
	return records
}

// produce uses a new client, which cannot have a stale view of a topic that was
// grown or created again.
func (c *Cluster) produce(t TB, records []*kgo.Record, options ...kgo.Opt) {
	t.Helper()
	if len(records) == 0 {
		return
	}
	producer, err := c.newClient(append(options, kgo.DisableIdempotentWrite(), kgo.ProducerBatchCompression(kgo.NoCompression()))...)
	must(t, "creating a producer", err)
	defer producer.Close()
	do(t, "producing", func(ctx context.Context) error { return producer.ProduceSync(ctx, records...).FirstErr() })
}

// DeleteRecords moves the start of a partition's log, as retention does.
func (c *Cluster) DeleteRecords(t TB, topic string, partition int32, before int64) {
	t.Helper()
	do(t, "deleting records of "+topic, func(ctx context.Context) error {
		responses, err := c.admin.DeleteRecords(ctx, kadm.Offsets{topic: {partition: {Topic: topic, Partition: partition, At: before}}})
		return errors.Join(err, responses.Error())
	})
}
