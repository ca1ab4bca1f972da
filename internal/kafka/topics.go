package kafka

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// askAdmin makes a kadm call that any broker can start, retrying through a failover.
// A refusal is an [*status.Error].
func askAdmin[T any](ctx context.Context, c *Client, call func(context.Context, *kadm.Client) (T, error)) (answer T, err error) {
	if err := c.connect(ctx); err != nil {
		return answer, err
	}
	var failure *status.Error
	for range c.throughFailover(ctx) {
		address := c.knownAddresses()[0]
		if answer, err = withAdmin(ctx, c, address, call); err == nil {
			return answer, nil
		}
		if failure = c.adminError(address, err); !failure.Code.IsRetriable() {
			break
		}
	}
	return answer, cmp.Or(ctx.Err(), error(failure))
}

// TopicNames lists, in order, the topics that the principal may DESCRIBE.
func (c *Client) TopicNames(ctx context.Context) ([]string, error) {
	response, err := askAny(ctx, c, func(ctx context.Context, b *broker) (*kmsg.MetadataResponse, error) {
		return kmsg.NewPtrMetadataRequest().RequestWith(ctx, b) // Its topics are null, which asks for all.
	})
	if err != nil {
		return nil, err
	}
	topics := make([]string, len(response.Topics))
	for i, topic := range response.Topics {
		topics[i] = text(topic.Topic)
	}
	slices.Sort(topics)
	return topics, nil
}

// InForce is the settings of a topic or a broker, defaults included, or why they cannot be read.
type InForce struct {
	Values map[string]string
	Err    *status.Error
}

// TopicSettings has one entry for each topic. kadm's would fail whole if one topic is denied.
func (c *Client) TopicSettings(ctx context.Context, topics ...string) (map[string]InForce, error) {
	settings := make(map[string]InForce, len(topics))
	if len(topics) == 0 {
		return settings, nil
	}
	response, err := askAny(ctx, c, func(ctx context.Context, b *broker) (*kmsg.DescribeConfigsResponse, error) {
		request := kmsg.NewPtrDescribeConfigsRequest()
		for _, topic := range topics {
			request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic})
		}
		return request.RequestWith(ctx, b)
	})
	if err != nil {
		return nil, err
	}
	answers := IndexAnswers(response.Resources, func(r *kmsg.DescribeConfigsResponseResource) string { return r.ResourceName })
	for _, topic := range topics {
		answer, failure := answers.Lookup(topic)
		if failure == nil {
			failure = status.BrokerError(answer.ErrorCode, answer.ErrorMessage).OnTopic("DESCRIBE_CONFIGS", topic)
		}
		if settings[topic] = (InForce{Values: map[string]string{}, Err: failure}); failure == nil {
			for _, config := range answer.Configs {
				settings[topic].Values[config.Name] = text(config.Value)
			}
		}
	}
	return settings, nil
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
	if refusal, _ := errors.AsType[*status.Error](err); refusal.HasCode(status.ClusterAuthorizationFailed) {
		refusal.ACL = status.ACL{Operation: "DESCRIBE_CONFIGS", Resource: "the cluster"}
		return InForce{Err: refusal}, nil
	}
	if len(described) != 1 {
		return InForce{Err: omitted()}, err
	}
	settings := InForce{Values: map[string]string{}, Err: c.adminError("the broker", described[0].Err)}
	for _, config := range described[0].Configs {
		settings.Values[config.Key] = config.MaybeValue()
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
	if refusal, ok := errors.AsType[*status.Error](err); ok && !refusal.HasCode(status.TopicAlreadyExists) {
		refusal.Message = cmp.Or(created.ErrMessage, refusal.Message)
		return refusal.OnTopic("CREATE", topic)
	} else if err != nil && !ok {
		return err
	}
	return c.OpenPartition(names.Partition(topic, 0)).atLeader(ctx, func(*broker) *status.Error { return nil })
}
