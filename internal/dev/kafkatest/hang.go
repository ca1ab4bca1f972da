package kafkatest

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Hang has a member take the first records of partition 0 and accept the first of those.
// It then does nothing more, and stays connected with its session open until the test ends.
func (c *Cluster) Hang(t TB, group, topic string, member Member, taken, accepted int) {
	t.Helper()
	client, err := c.newClient(kgo.ClientID(MemberClientID))
	must(t, "creating a consumer", err)
	t.Cleanup(client.Close)
	do(t, "taking records of "+topic, func(ctx context.Context) error {
		topics, err := c.admin.ListTopics(ctx, topic)
		if err != nil {
			return err
		}
		leader, topicID := client.Broker(int(topics[topic].Partitions[0].Leader)), topics[topic].ID
		fetch := kmsg.NewPtrShareFetchRequest()
		fetch.GroupID, fetch.MemberID = &group, &member.id
		fetch.MaxWaitMillis, fetch.MinBytes, fetch.MaxRecords, fetch.BatchSize = 100, 1, int32(taken), int32(taken)
		fetch.Topics = []kmsg.ShareFetchRequestTopic{{TopicID: topicID, Partitions: []kmsg.ShareFetchRequestTopicPartition{{}}}}
		for last := int64(-1); last < int64(taken-1); fetch.ShareSessionEpoch++ {
			response, err := fetch.RequestWith(ctx, leader)
			if err != nil || response.ErrorCode != 0 {
				return fmt.Errorf("fetching: %w, %v", err, response)
			}
			for _, fetched := range response.Topics {
				for _, acquired := range fetched.Partitions[0].AcquiredRecords {
					last = max(last, acquired.LastOffset)
				}
			}
		}

		const accept = 1
		batch := kmsg.ShareAcknowledgeRequestTopicPartitionAcknowledgementBatch{LastOffset: int64(accepted - 1), AcknowledgeTypes: []int8{accept}}
		acknowledge := &kmsg.ShareAcknowledgeRequest{GroupID: &group, MemberID: &member.id, ShareSessionEpoch: fetch.ShareSessionEpoch}
		acknowledge.Topics = []kmsg.ShareAcknowledgeRequestTopic{{TopicID: topicID, Partitions: []kmsg.ShareAcknowledgeRequestTopicPartition{
			{AcknowledgementBatches: []kmsg.ShareAcknowledgeRequestTopicPartitionAcknowledgementBatch{batch}},
		}}}
		response, err := acknowledge.RequestWith(ctx, leader)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
	})
}

// Hold has a consumer take records and acknowledge none, until the test ends. It calls produce until the
// consumer has some, as one that starts at the log's end misses what comes before its first fetch.
func (c *Cluster) Hold(t TB, group, topic string, produce func()) {
	t.Helper()
	consumer := c.shareConsumer(t, group, topic, 100)
	t.Cleanup(consumer.Close)
	do(t, "taking records of "+topic, func(ctx context.Context) error {
		for ctx.Err() == nil {
			polling, cancel := context.WithTimeout(ctx, 2*time.Second)
			taken := consumer.PollFetches(polling).NumRecords()
			cancel()
			if taken > 0 {
				return nil
			}
			produce()
		}
		return ctx.Err()
	})
}
