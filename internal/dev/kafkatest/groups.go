package kafkatest

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// SetOffsets gives a topic's partitions, from 0 up, these start offsets. It
// creates the group if need be.
func (c *Cluster) SetOffsets(t TB, group, topic string, offsets ...int64) {
	t.Helper()
	rows := make([]row, len(offsets))
	for partition, offset := range offsets {
		rows[partition] = row{topic: topic, partition: int32(partition), offset: offset}
	}
	c.mutate(t, c.client, narrowed(&kmsg.AlterShareGroupOffsetsRequest{GroupID: group}, rows))
}

// DeleteOffsets removes a group's offsets for a topic.
func (c *Cluster) DeleteOffsets(t TB, group, topic string) {
	t.Helper()
	c.mutate(t, c.client, narrowed(&kmsg.DeleteShareGroupOffsetsRequest{GroupID: group}, []row{{topic: topic}}))
}

// Advance makes a group of the simulated cluster look as if it had consumed a
// partition up to an offset. It is [Cluster.Consume] without a consumer.
func (c *Cluster) Advance(t TB, group, topic string, partition int32, to int64) {
	t.Helper()
	client, err := c.newClient(kgo.ClientID(consumptionClientID))
	must(t, "creating a client", err)
	defer client.Close()
	c.mutate(t, client, narrowed(&kmsg.AlterShareGroupOffsetsRequest{GroupID: group}, []row{{topic: topic, partition: partition, offset: to}}))
}

func (c *Cluster) mutate(t TB, client *kgo.Client, request kmsg.Request) {
	t.Helper()
	eventually(t, "changing offsets", func(ctx context.Context) error {
		response, err := c.askCoordinator(ctx, client, groupsOf(request)[0], request)
		if err != nil {
			return err
		}
		rows := responseRows(request, response)
		if len(rows) != len(requestRows(request)) {
			return fmt.Errorf("the broker answered %+v", response)
		}
		for _, r := range rows {
			err = errors.Join(err, kerr.ErrorForCode(r.code))
		}
		return err
	})
}

// askCoordinator never trusts a cached coordinator: tests move them.
func (c *Cluster) askCoordinator(ctx context.Context, client *kgo.Client, group string, request kmsg.Request) (kmsg.Response, error) {
	found := c.admin.FindGroupCoordinators(ctx, group)[group]
	if found.Err != nil {
		return nil, found.Err
	}
	return client.Broker(int(found.NodeID)).Request(ctx, request)
}

// StoredOffset is what a broker says of one partition of a group.
type StoredOffset struct{ Start, Lag int64 }

// Offsets reads all of a group's partitions, by key.
func (c *Cluster) Offsets(t TB, group string) map[string]StoredOffset {
	t.Helper()
	return c.SelectOffsets(t, group, nil)
}

// SelectOffsets reads these partitions, by topic. It also shows those that have
// no offset, or that [Cluster.Offsets] omits.
func (c *Cluster) SelectOffsets(t TB, group string, partitions map[string][]int32) (offsets map[string]StoredOffset) {
	t.Helper()
	asked := kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: group}
	for topic, numbers := range partitions {
		asked.Topics = append(asked.Topics, kmsg.DescribeShareGroupOffsetsRequestGroupTopic{Topic: topic, Partitions: numbers})
	}
	request := &kmsg.DescribeShareGroupOffsetsRequest{Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{asked}}
	eventually(t, "reading offsets", func(ctx context.Context) error {
		response, err := c.askCoordinator(ctx, c.client, group, request)
		if err != nil {
			return err
		}
		err = kerr.ErrorForCode(response.(*kmsg.DescribeShareGroupOffsetsResponse).Groups[0].ErrorCode)
		offsets = map[string]StoredOffset{}
		for _, r := range responseRows(request, response) {
			offsets[r.key()] = StoredOffset{Start: r.offset, Lag: r.lag}
			err = errors.Join(err, kerr.ErrorForCode(r.code))
		}
		return err
	})
	return offsets
}

// StartOffsets is [Cluster.Offsets] without the lag.
func (c *Cluster) StartOffsets(t TB, group string) map[string]int64 {
	t.Helper()
	starts := map[string]int64{}
	for key, offset := range c.Offsets(t, group) {
		starts[key] = offset.Start
	}
	return starts
}

// SetGroupConfig sets one of a group's dynamic settings.
func (c *Cluster) SetGroupConfig(t TB, group, name, value string) {
	t.Helper()
	request := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig,
		ResourceName: group,
		Configs:      []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: &value}},
	}}}
	do(t, "setting "+name, func(ctx context.Context) error {
		response, err := request.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(response.Resources[0].ErrorCode)
	})
	c.AwaitMetadata(t)
}

// DeleteGroup deletes a group of any type.
func (c *Cluster) DeleteGroup(t TB, group string) {
	t.Helper()
	do(t, "deleting "+group, func(ctx context.Context) error {
		_, err := c.admin.DeleteGroup(ctx, group)
		return err
	})
}

// Commit gives a consumer group these offsets for a topic's partitions, from 0
// up. A negative one leaves its partition without a commit.
func (c *Cluster) Commit(t TB, group, topic string, offsets ...int64) {
	t.Helper()
	commits := kadm.Offsets{}
	for partition, offset := range offsets {
		if offset >= 0 {
			commits.AddOffset(topic, int32(partition), offset, -1)
		}
	}
	eventually(t, "committing", func(ctx context.Context) error { return c.admin.CommitAllOffsets(ctx, group, commits) })
}
