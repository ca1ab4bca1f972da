package kafkatest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// HasDeadLetters reports whether the cluster is a release with dead-letter topics.
func (c *Cluster) HasDeadLetters() bool { return c.options.Version >= "4.4" }

// EnableDeadLetters raises share.version to 2, for good.
func (c *Cluster) EnableDeadLetters(t TB) {
	t.Helper()
	c.RunTool(t, "org.apache.kafka.tools.FeatureCommand", "upgrade", "--feature", "share.version=2")
	c.AwaitMetadata(t)
}

// CreateDeadLetterTopic sends a group's rejected records to a new topic, whose name starts with "dlq.".
func (c *Cluster) CreateDeadLetterTopic(t TB, group, topic string) {
	t.Helper()
	c.CreateTopicWith(t, topic, 1, map[string]string{"errors.deadletterqueue.group.enable": "true"})
	c.SetGroupConfig(t, group, "errors.deadletterqueue.topic.name", topic)
}

// DeadLetters lists, in order, the offsets that a dead-letter topic's records had in their own topic.
func (c *Cluster) DeadLetters(t TB, topic string) (offsets []int64) {
	t.Helper()
	c.read(t, topic, func(record *kgo.Record) {
		at := slices.IndexFunc(record.Headers, func(h kgo.RecordHeader) bool { return h.Key == "__dlq.errors.offset" })
		if at < 0 {
			t.Fatalf("a dead letter has no offset among its headers: %s", record.Headers)
		}
		offset, err := strconv.ParseInt(string(record.Headers[at].Value), 10, 64)
		must(t, "reading a dead letter's offset", err)
		offsets = append(offsets, offset)
	})
	slices.Sort(offsets)
	return offsets
}

// SeedDeadLetterTopics is [Cluster.CreateDeadLetterTopic] for thousands of groups, which can share their topics.
func (c *Cluster) SeedDeadLetterTopics(t TB, topicOf map[string]string) {
	t.Helper()
	do(t, "creating dead-letter topics", func(ctx context.Context) error {
		enabled := map[string]*string{"errors.deadletterqueue.group.enable": new("true")}
		created, err := c.admin.CreateTopics(ctx, 1, -1, enabled, slices.Compact(slices.Sorted(maps.Values(topicOf)))...)
		return errors.Join(err, created.Error())
	})
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	for group, topic := range topicOf {
		request.Resources = append(request.Resources, kmsg.IncrementalAlterConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group,
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "errors.deadletterqueue.topic.name", Value: &topic}},
		})
	}
	do(t, "naming dead-letter topics", func(ctx context.Context) error {
		response, err := request.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		for _, group := range response.Resources {
			err = errors.Join(err, kerr.ErrorForCode(group.ErrorCode))
		}
		return err
	})
	c.AwaitMetadata(t)
}

// Headers lists those of each record in a topic's partition 0.
func (c *Cluster) Headers(t TB, topic string) (headers [][]kgo.RecordHeader) {
	t.Helper()
	c.read(t, topic, func(record *kgo.Record) { headers = append(headers, record.Headers) })
	return headers
}
