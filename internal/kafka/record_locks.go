package kafka

import (
	"context"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The settings that limit a partition's record locks. A group has its own from Kafka 4.3.
const (
	GroupRecordLocks  = "share.partition.max.record.locks"
	brokerRecordLocks = "group." + GroupRecordLocks
)

// RecordLocks returns how many offsets a group can have in flight in a partition. It is [None]
// if Kafka does not tell, as without DESCRIBE_CONFIGS on the group or, before 4.3, on the cluster.
func (c *Client) RecordLocks(ctx context.Context, group string) (int64, error) {
	return askAny(ctx, c, func(ctx context.Context, b *broker) (int64, error) {
		locks, err := describeNumber(ctx, b, kmsg.ConfigResourceTypeGroupConfig, group, GroupRecordLocks)
		// The broker's value says nothing of a group that may have its own.
		if err != nil || locks.value != None || locks.isRefused {
			return locks.value, err
		}
		metadata, err := c.askMetadata(ctx, b, nil)
		if err != nil {
			return None, err
		}
		// A broker describes only itself.
		first := metadata.Brokers[0]
		itself, err := c.broker(hostPort(first.Host, first.Port))
		if err != nil {
			return None, err
		}
		locks, err = describeNumber(ctx, itself, kmsg.ConfigResourceTypeBroker, strconv.Itoa(int(first.NodeID)), brokerRecordLocks)
		return locks.value, err
	})
}

// describedNumber is a setting's value, its default included, or [None].
type describedNumber struct {
	value     int64
	isRefused bool
}

func describeNumber(ctx context.Context, b *broker, kind kmsg.ConfigResourceType, resource, name string) (describedNumber, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kind, ResourceName: resource, ConfigNames: []string{name}}}
	response, err := request.RequestWith(ctx, b)
	if err != nil {
		return describedNumber{value: None}, err
	}
	if len(response.Resources) != 1 || response.Resources[0].ErrorCode != 0 {
		return describedNumber{value: None, isRefused: true}, nil
	}
	for _, config := range response.Resources[0].Configs {
		if value, err := strconv.ParseInt(text(config.Value), 10, 64); err == nil && config.Name == name {
			return describedNumber{value: value}, nil
		}
	}
	return describedNumber{value: None}, nil
}
