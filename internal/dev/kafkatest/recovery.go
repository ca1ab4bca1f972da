package kafkatest

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The kinds of coordinator that FindCoordinator knows.
const (
	groupCoordinator = 0
	shareCoordinator = 2
)

// GroupOn returns a group ID with this prefix whose coordinator is node.
func (c *Cluster) GroupOn(t TB, node int32, prefix string) string {
	t.Helper()
	for n := range 100 {
		if group := fmt.Sprintf("%s-%d", prefix, n); c.Coordinator(t, group) == node {
			return group
		}
	}
	t.Fatalf("broker %d coordinates no groups", node)
	return ""
}

// ShareCoordinator returns the node of real Kafka that stores a group's offset for
// a partition.
func (c *Cluster) ShareCoordinator(t TB, group, topic string, partition int32) (node int32) {
	t.Helper()
	eventually(t, "finding the share coordinator", func(ctx context.Context) error {
		metadata, err := c.admin.Metadata(ctx, topic)
		if err = errors.Join(err, metadata.Topics.Error()); err != nil {
			return err
		}
		id := metadata.Topics[topic].ID
		key := fmt.Sprintf("%s:%s:%d", group, base64.RawURLEncoding.EncodeToString(id[:]), partition)
		response, err := (&kmsg.FindCoordinatorRequest{CoordinatorType: shareCoordinator, CoordinatorKeys: []string{key}}).RequestWith(ctx, c.client.SeedBrokers()[0])
		if err != nil {
			return err
		}
		node = response.Coordinators[0].NodeID
		return kerr.ErrorForCode(response.Coordinators[0].ErrorCode)
	})
	return node
}

// AwaitRecovery waits until real Kafka is as it was before an outage: every replica
// is in sync, and every broker has its own partitions and groups back.
func (c *Cluster) AwaitRecovery(t TB) {
	t.Helper()
	eventually(t, "waiting for the cluster to recover", func(ctx context.Context) error {
		for _, broker := range c.client.SeedBrokers() {
			metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, broker)
			if err != nil {
				return err
			}
			displaced, err := displacedLeaders(metadata)
			if err != nil {
				return err
			}
			// Left to itself, Kafka hands partitions back only every five minutes.
			if len(displaced) > 0 {
				_, err := c.admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, displaced)
				return errors.Join(err, fmt.Errorf("%v have other leaders than before", displaced))
			}
		}
		return nil
	})
}

func displacedLeaders(metadata *kmsg.MetadataResponse) (displaced kadm.TopicsSet, err error) {
	for _, topic := range metadata.Topics {
		for _, p := range topic.Partitions {
			if p.Leader < 0 || len(p.ISR) < len(p.Replicas) {
				return nil, fmt.Errorf("%s has leader %d, and %v of %v in sync", Key(*topic.Topic, p.Partition), p.Leader, p.ISR, p.Replicas)
			}
			if p.Leader != p.Replicas[0] {
				displaced.Add(*topic.Topic, p.Partition)
			}
		}
	}
	return displaced, nil
}

// FirstDelivered joins a share group until it has had a record from this many
// partitions. It returns the offset at which each began, by key.
func (c *Cluster) FirstDelivered(t TB, group, topic string, partitions int) map[string]int64 {
	t.Helper()
	const batch = 500
	consumer := c.shareConsumer(t, group, topic, batch, kgo.ShareMaxRecordsStrict())
	defer consumer.Close()
	first := map[string]int64{}
	do(t, "consuming "+topic, func(ctx context.Context) error {
		for len(first) < partitions {
			consumer.PollFetches(ctx).EachRecord(func(record *kgo.Record) {
				key := Key(record.Topic, record.Partition)
				if offset, seen := first[key]; !seen || record.Offset < offset {
					first[key] = record.Offset
				}
				record.Ack(kgo.AckAccept)
			})
			if ctx.Err() != nil {
				return fmt.Errorf("only these partitions delivered: %v", first)
			}
		}
		return consumer.FlushAcks(ctx)
	})
	consumer.Close()
	c.AwaitMembers(t, group, 0)
	return first
}
