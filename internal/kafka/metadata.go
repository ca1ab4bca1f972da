package kafka

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Metadata is the cluster's identity and the topics that were asked for.
type Metadata struct {
	ClusterID string
	// Topics has an entry for each topic asked for.
	Topics map[string]Topic

	nodes map[int32]node
}

// Topic describes a topic, or says why it cannot be described.
type Topic struct {
	// ID changes when the topic is deleted and created again.
	ID string
	// Partitions is how many partitions the topic has.
	Partitions int32
	// Replicas and InSync are those of partition 0.
	Replicas, InSync int
	Err              *status.Error

	leaders map[int32]int32
	rights  rights
}

// PartitionFor is the partition of one of Kafka's own topics that has a key, by Java's hash of it.
func (m Metadata) PartitionFor(topic, key string) names.Key {
	var hash int32
	for _, unit := range utf16.Encode([]rune(key)) {
		hash = 31*hash + int32(unit)
	}
	return names.Partition(topic, max(hash, -hash, 0)%m.Topics[topic].Partitions)
}

// Only keeps some of the topics.
func (m Metadata) Only(topics []string) Metadata {
	all := m.Topics
	m.Topics = make(map[string]Topic, len(topics))
	for _, topic := range topics {
		m.Topics[topic] = all[topic]
	}
	return m
}

func (m Metadata) has(topic string) bool {
	_, isDescribed := m.Topics[topic]
	return isDescribed
}

// Missing returns why p cannot be used, or nil if it exists.
func (m Metadata) Missing(p names.Key) *status.Error {
	topic := m.Topics[p.Topic]
	if topic.Err != nil || p.Partition < topic.Partitions {
		return topic.Err
	}
	return &status.Error{Code: status.UnknownTopicOrPartition, Message: fmt.Sprintf("Topic %q has partitions 0 to %d.", p.Topic, topic.Partitions-1)}
}

// PartitionsOf lists a topic's partitions, in order.
func (m Metadata) PartitionsOf(topic string) []names.Key {
	partitions := make([]names.Key, m.Topics[topic].Partitions)
	for i := range partitions {
		partitions[i] = names.Partition(topic, int32(i))
	}
	return partitions
}

// Metadata describes exactly these topics, and never creates one. kadm's would
// come from a cache, and fail whole if one topic is denied.
func (c *Client) Metadata(ctx context.Context, topics []string) (Metadata, error) {
	response, err := askAny(ctx, c, func(ctx context.Context, b *broker) (*kmsg.MetadataResponse, error) {
		return c.askMetadata(ctx, b, topics)
	})
	if err != nil {
		return Metadata{}, err
	}
	c.learnBrokers(response)

	metadata := Metadata{ClusterID: text(response.ClusterID), Topics: make(map[string]Topic, len(topics)), nodes: map[int32]node{}}
	for _, b := range response.Brokers {
		metadata.nodes[b.NodeID] = node{b.NodeID, hostPort(b.Host, b.Port)}
	}
	answers := IndexAnswers(response.Topics, func(t *kmsg.MetadataResponseTopic) string { return text(t.Topic) })
	for _, name := range topics {
		answer, err := answers.Lookup(name)
		if err == nil {
			err = status.BrokerError(answer.ErrorCode, nil).OnTopic("DESCRIBE", name)
		}
		if err.HasCode(status.UnknownTopicOrPartition) {
			err.Message = fmt.Sprintf("Topic %q does not exist.", name)
		}
		if err != nil {
			metadata.Topics[name] = Topic{Err: err}
			continue
		}
		topic := Topic{
			ID:         base64.RawURLEncoding.EncodeToString(answer.TopicID[:]),
			Partitions: int32(len(answer.Partitions)),
			leaders:    make(map[int32]int32, len(answer.Partitions)),
			rights:     rights(answer.AuthorizedOperations),
		}
		for _, partition := range answer.Partitions {
			if topic.leaders[partition.Partition] = partition.Leader; partition.Partition == 0 {
				topic.Replicas, topic.InSync = len(partition.Replicas), len(partition.ISR)
			}
		}
		metadata.Topics[name] = topic
	}
	for _, name := range topics {
		c.topics.put(name, metadata)
	}
	return metadata, nil
}

// RecentMetadata is [Client.Metadata] of the topics of some partitions, for which an answer
// of the last seconds will do. It asks again about a topic unless each of them had a leader.
func (c *Client) RecentMetadata(ctx context.Context, partitions []names.Key) (Metadata, error) {
	recent := Metadata{Topics: map[string]Topic{}, nodes: map[int32]node{}}
	take := func(from Metadata, topic string) {
		recent.ClusterID, recent.Topics[topic] = from.ClusterID, from.Topics[topic]
		maps.Copy(recent.nodes, from.nodes)
	}
	var unknown []string
	for topic, numbers := range names.ByTopic(partitions) {
		known, ok := c.topics.get(topic)
		if ok && !slices.ContainsFunc(numbers, func(number int32) bool {
			_, err := known.leader(names.Partition(topic, number))
			return err != nil
		}) {
			take(known, topic)
		} else {
			unknown = append(unknown, topic)
		}
	}
	if len(unknown) == 0 && len(partitions) > 0 {
		return recent, nil
	}
	fresh, err := c.Metadata(ctx, unknown)
	for _, topic := range unknown {
		take(fresh, topic)
	}
	recent.ClusterID = fresh.ClusterID
	return recent, err
}

// RememberedMetadata has those of some topics that have been described in the last seconds. It asks nothing.
func (c *Client) RememberedMetadata(topics []string) Metadata {
	remembered := Metadata{Topics: map[string]Topic{}}
	for _, topic := range topics {
		if known, isRecent := c.topics.get(topic); isRecent {
			remembered.ClusterID, remembered.Topics[topic] = known.ClusterID, known.Topics[topic]
		}
	}
	return remembered
}

// leadersOf never trusts a leader that has just failed.
func (c *Client) leadersOf(ctx context.Context, partitions []names.Key, try Try) (Metadata, error) {
	if try.IsRetry {
		return c.Metadata(ctx, names.TopicsOf(partitions))
	}
	return c.RecentMetadata(ctx, partitions)
}

// errNotReady is a reply that would otherwise pass for a cluster with no brokers,
// topics or ID.
var errNotReady = errors.New("the broker cannot describe its cluster yet")

func (c *Client) askMetadata(ctx context.Context, b kmsg.Requestor, topics []string) (*kmsg.MetadataResponse, error) {
	response, err := metadataRequest(topics).RequestWith(ctx, b)
	if err != nil || (response.ErrorCode == 0 && len(response.Brokers) > 0) {
		return response, err
	}
	c.startFromSeeds()
	if response.ErrorCode != 0 {
		return nil, fmt.Errorf("%w: it answered %s", errNotReady, status.Code(response.ErrorCode))
	}
	return nil, fmt.Errorf("%w: it knows of no live broker", errNotReady)
}

func metadataRequest(topics []string) *kmsg.MetadataRequest {
	request := kmsg.NewPtrMetadataRequest()
	request.AllowAutoTopicCreation, request.IncludeTopicAuthorizedOperations = false, true
	// Empty, not null, which would ask for every topic.
	request.Topics = make([]kmsg.MetadataRequestTopic, len(topics))
	for i := range topics {
		request.Topics[i].Topic = &topics[i]
	}
	return request
}

func (m Metadata) leader(p names.Key) (node, *status.Error) {
	if err := m.Missing(p); err != nil {
		return node{}, err
	}
	id, listed := m.Topics[p.Topic].leaders[p.Partition]
	leader, live := m.nodes[id]
	if !listed || !live {
		return node{}, &status.Error{Code: status.LeaderNotAvailable, Message: fmt.Sprintf("Partition %s has no leader.", p)}
	}
	return leader, nil
}

func text(nullable *string) string {
	if nullable == nil {
		return ""
	}
	return *nullable
}
