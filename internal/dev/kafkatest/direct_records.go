package kafkatest

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// AppendDirectly appends the keys, values and headers of some records as one batch, dated now.
func (c *Cluster) AppendDirectly(t TB, topic string, partition int32, records ...*kgo.Record) {
	t.Helper()
	batch := make([]kmsg.Record, len(records))
	for i, record := range records {
		batch[i] = kmsg.Record{Key: record.Key, Value: record.Value}
		for _, header := range record.Headers {
			batch[i].Headers = append(batch[i].Headers, kmsg.Header{Key: header.Key, Value: header.Value})
		}
	}
	must(t, "producing", c.appendDirectly(topic, partition, time.Now(), batch))
}

// ReadDirectly returns a partition's records from an offset on.
func (c *Cluster) ReadDirectly(t TB, topic string, partition int32, from int64) (records []*kgo.Record) {
	t.Helper()
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = partition, from, maxFrame
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.Topics = 12, []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	must(t, "reading "+Key(topic, partition), c.directly(c.Leader(topic, partition), func(ask exchange) error {
		response, err := ask(request)
		if err != nil {
			return err
		}
		options := kgo.ProcessFetchPartitionOpts{Topic: topic, Partition: partition, Offset: from}
		fetched, _ := kgo.ProcessFetchPartition(options, &response.(*kmsg.FetchResponse).Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
		records = fetched.Records
		return fetched.Err
	}))
	return records
}

// Leader is the node that leads a partition of the simulated cluster.
func (c *Cluster) Leader(topic string, partition int32) int32 {
	return c.simulated.LeaderFor(topic, partition)
}

// MoveLeader hands a partition of the simulated cluster to a node.
func (c *Cluster) MoveLeader(t TB, topic string, partition, node int32) {
	t.Helper()
	must(t, "moving the leader", c.simulated.MoveTopicPartition(topic, partition, node))
}
