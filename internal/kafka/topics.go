package kafka

import (
	"cmp"
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// askAdmin makes a kadm call that any broker can start, retrying through a failover.
// A refusal is an [*Error].
func askAdmin[T any](ctx context.Context, c *Client, call func(context.Context, *kadm.Client) (T, error)) (answer T, err error) {
	if err := c.connect(ctx); err != nil {
		return answer, err
	}
	var failure *Error
	for range c.throughFailover(ctx) {
		address := c.knownAddresses()[0]
		if answer, err = withAdmin(ctx, c, address, call); err == nil {
			return answer, nil
		}
		if failure = c.adminError(address, err); !failure.Code.retriable() {
			break
		}
	}
	return answer, cmp.Or(ctx.Err(), error(failure))
}

// onTopic is [Error.OnTopic] for a call's error.
func onTopic(err error, operation, topic string) error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.OnTopic(operation, topic)
	}
	return err
}

// TopicSettings returns the settings in force for a topic, defaults included.
func (c *Client) TopicSettings(ctx context.Context, topic string) (map[string]string, error) {
	described, err := askAdmin(ctx, c, func(ctx context.Context, admin *kadm.Client) (kadm.ResourceConfig, error) {
		all, err := admin.DescribeTopicConfigs(ctx, topic)
		if err != nil {
			return kadm.ResourceConfig{}, err
		}
		return all.On(topic, func(described *kadm.ResourceConfig) error { return described.Err })
	})
	settings := map[string]string{}
	for _, config := range described.Configs {
		settings[config.Key] = config.MaybeValue()
	}
	return settings, onTopic(err, "DESCRIBE_CONFIGS", topic)
}

// EnsureTopic creates a topic of one partition, unless it exists, and waits until it
// has a leader.
func (c *Client) EnsureTopic(ctx context.Context, topic string, replicas int16, settings map[string]string) error {
	configs := map[string]*string{}
	for name, value := range settings {
		configs[name] = &value
	}
	created, err := askAdmin(ctx, c, func(ctx context.Context, admin *kadm.Client) (kadm.CreateTopicResponse, error) {
		return admin.CreateTopic(ctx, 1, replicas, configs, topic)
	})
	if refusal, ok := errors.AsType[*Error](err); ok && !refusal.HasCode(TopicAlreadyExists) {
		refusal.Message = cmp.Or(created.ErrMessage, refusal.Message)
		return refusal.OnTopic("CREATE", topic)
	} else if err != nil && !ok {
		return err
	}
	return c.OpenPartition(names.Partition(topic, 0)).atLeader(ctx, func(*broker) *Error { return nil })
}
