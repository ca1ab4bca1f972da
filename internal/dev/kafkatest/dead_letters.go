package kafkatest

import (
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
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
