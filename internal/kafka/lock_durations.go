package kafka

import (
	"context"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// LockDurationSetting is for how long a group's consumer may hold a record, before Kafka offers it again.
const LockDurationSetting = "share.record.lock.duration.ms"

// LockDurations reads many groups' in one request, defaults included. It leaves out those that
// Kafka does not tell, as without DESCRIBE_CONFIGS on the group.
func (c *Client) LockDurations(ctx context.Context, ids []string) (map[string]time.Duration, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	response, err := askAny(ctx, c, func(ctx context.Context, b *broker) (*kmsg.DescribeConfigsResponse, error) {
		request := kmsg.NewPtrDescribeConfigsRequest()
		for _, id := range ids {
			request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: id, ConfigNames: []string{LockDurationSetting},
			})
		}
		return request.RequestWith(ctx, b)
	})
	if err != nil {
		return nil, err
	}
	durations := map[string]time.Duration{}
	for _, group := range response.Resources {
		for _, config := range group.Configs {
			if millis, err := strconv.ParseInt(text(config.Value), 10, 32); err == nil && config.Name == LockDurationSetting {
				durations[group.ResourceName] = time.Duration(millis) * time.Millisecond
			}
		}
	}
	return durations, nil
}
