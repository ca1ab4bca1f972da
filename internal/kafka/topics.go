package kafka

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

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

// InForce is the settings of a topic or a broker, defaults included, or why they cannot be read.
type InForce struct {
	Values map[string]string
	Err    *Error
}

func inForce(described kadm.ResourceConfig) InForce {
	if refusal, ok := errors.AsType[*kerr.Error](described.Err); ok {
		return InForce{Err: BrokerError(refusal.Code, nil)}
	}
	values := make(map[string]string, len(described.Configs))
	for _, config := range described.Configs {
		values[config.Key] = config.MaybeValue()
	}
	return InForce{Values: values}
}

// TopicSettings has one entry for each topic.
func (c *Client) TopicSettings(ctx context.Context, topics ...string) (map[string]InForce, error) {
	settings := make(map[string]InForce, len(topics))
	if len(topics) == 0 {
		return settings, nil
	}
	described, err := askAdmin(ctx, c, func(ctx context.Context, admin *kadm.Client) (kadm.ResourceConfigs, error) {
		return admin.DescribeTopicConfigs(ctx, topics...)
	})
	answers := IndexAnswers(described, func(r *kadm.ResourceConfig) string { return r.Name })
	for _, topic := range topics {
		if answer, failure := answers.Lookup(topic); failure != nil {
			settings[topic] = InForce{Err: failure}
		} else {
			settings[topic] = inForce(*answer)
		}
		_ = settings[topic].Err.OnTopic("DESCRIBE_CONFIGS", topic)
	}
	return settings, err
}

// BrokerSettings has those of one live broker.
func (c *Client) BrokerSettings(ctx context.Context) (InForce, error) {
	described, err := askAdmin(ctx, c, func(ctx context.Context, admin *kadm.Client) (kadm.ResourceConfigs, error) {
		brokers, err := admin.ListBrokers(ctx)
		if err != nil || len(brokers) == 0 {
			return nil, cmp.Or(err, errNotReady)
		}
		return admin.DescribeBrokerConfigs(ctx, brokers[rand.IntN(len(brokers))].NodeID)
	})
	if len(described) != 1 {
		return InForce{Err: omitted()}, err
	}
	settings := inForce(described[0])
	if settings.Err.HasCode(ClusterAuthorizationFailed) {
		settings.Err.ACL = ACL{Operation: "DESCRIBE_CONFIGS", Resource: "the cluster"}
	}
	return settings, err
}

// FeatureLevel is 0 for a feature that the cluster does not have turned on.
func (c *Client) FeatureLevel(ctx context.Context, feature string) (int16, error) {
	return askAny(ctx, c, func(ctx context.Context, b *broker) (level int16, err error) {
		response, err := b.askVersions(ctx)
		if err != nil {
			return 0, err
		}
		for _, finalized := range response.FinalizedFeatures {
			if finalized.Name == feature {
				level = finalized.MaxVersionLevel
			}
		}
		return level, nil
	})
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
