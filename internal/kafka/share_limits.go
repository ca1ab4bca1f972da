package kafka

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The settings that limit a share session. A group has its own from Kafka 4.3.
const (
	GroupRecordLocks   = "share.partition.max.record.locks"
	GroupDeliveryLimit = "share.delivery.count.limit"
)

// onBroker turns the name of a group's setting into that of the broker's default.
const onBroker = "group."

// ShareLimits are a group's. Each is 0 if Kafka does not tell it, as without DESCRIBE_CONFIGS
// on the group or, before 4.3, on the cluster.
type ShareLimits struct {
	// RecordLocks is how many offsets can be in flight in a partition.
	RecordLocks int64
	// Deliveries is how often a record is handed out before Kafka gives it up.
	Deliveries int64
}

// ShareLimits reads a group's limits, their defaults included.
func (c *Client) ShareLimits(ctx context.Context, group string) (ShareLimits, error) {
	return askAny(ctx, c, func(ctx context.Context, b *broker) (ShareLimits, error) {
		limits, err := describeNumbers(ctx, b, kmsg.ConfigResourceTypeGroupConfig, group, GroupRecordLocks, GroupDeliveryLimit)
		// After a refusal the broker's values say nothing, as the group may have its own.
		if err != nil || limits == nil {
			return ShareLimits{}, err
		}
		if limits[GroupRecordLocks] == 0 || limits[GroupDeliveryLimit] == 0 {
			defaults, err := c.describeDefaults(ctx, b, onBroker+GroupRecordLocks, onBroker+GroupDeliveryLimit)
			if err != nil {
				return ShareLimits{}, err
			}
			maps.Copy(limits, defaults)
		}
		limitOf := func(name string) int64 { return cmp.Or(limits[name], limits[onBroker+name]) }
		return ShareLimits{RecordLocks: limitOf(GroupRecordLocks), Deliveries: limitOf(GroupDeliveryLimit)}, nil
	})
}

// describeDefaults reads some settings of any one broker.
func (c *Client) describeDefaults(ctx context.Context, b *broker, settings ...string) (map[string]int64, error) {
	metadata, err := c.askMetadata(ctx, b, nil)
	if err != nil {
		return nil, err
	}
	// A broker describes only itself.
	first := metadata.Brokers[0]
	itself, err := c.broker(hostPort(first.Host, first.Port))
	if err != nil {
		return nil, err
	}
	return describeNumbers(ctx, itself, kmsg.ConfigResourceTypeBroker, strconv.Itoa(int(first.NodeID)), settings...)
}

// describeNumbers has those of some settings that Kafka gives a number for. It is nil if Kafka refuses.
func describeNumbers(ctx context.Context, b *broker, kind kmsg.ConfigResourceType, resource string, settings ...string) (map[string]int64, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kind, ResourceName: resource, ConfigNames: settings}}
	response, err := request.RequestWith(ctx, b)
	if err != nil || len(response.Resources) != 1 || response.Resources[0].ErrorCode != 0 {
		return nil, err
	}
	numbers := map[string]int64{}
	for _, config := range response.Resources[0].Configs {
		if number, err := strconv.ParseInt(text(config.Value), 10, 64); err == nil && slices.Contains(settings, config.Name) {
			numbers[config.Name] = number
		}
	}
	return numbers, nil
}
