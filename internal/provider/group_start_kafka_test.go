//go:build kafka

package provider_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// joinAndLeave has Kafka list the topic for the group, with no offset.
func (s *story) joinAndLeave(partitions int) {
	s.t.Helper()
	member := s.kafka.Join(s.t, s.group, s.orders)
	s.kafka.AwaitAssignment(s.t, s.group, partitions)
	member.Leave()
}

func TestAGroupThatHasJoinedAndNotAcknowledgedIsStarted(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 10)
	s.joinAndLeave(1)
	s.expectStarts(offsets{"ORDERS:0": -1})

	s.manage(startAtLatest).Apply().Succeeds()
	s.kafka.Produce(t, s.orders, 0, 5)
	s.expectDelivery(s.orders, 10, 14)

	// Kafka 4.4 starts an added partition at 0 when a member joins it. Either way, its first records arrive.
	s.kafka.GrowTopic(t, s.orders, 2)
	s.joinAndLeave(2)
	s.kafka.Produce(t, s.orders, 1, 3)
	s.Apply().Exits(0)
	require.Equal(t, kafkatest.Received{s.orders + ":1": {0, 1, 2}}, s.kafka.Drain(t, s.group, s.orders, 3))
	require.Equal(t, 1, s.kafka.Writes(s.group)[s.orders+":0"])
}

func TestAStartDropsNoBacklogOfAGroupThatStartsAtTheEarliestRecord(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.CreateTopic(t, s.payments, 1, 7)
	s.joinAndLeave(1)
	s.expectStarts(offsets{"ORDERS:0": -1})
	s.setOutside(texts{autoOffsetReset: "earliest"})
	s.kafka.Produce(t, s.orders, 0, 10)

	s.manage(`start_at = { ORDERS = "latest", PAYMENTS = "latest" }`).Apply().
		Warns(s.named(`would not get the first 7 offsets of topic "PAYMENTS"`)).
		Fails(s.named(`was not started in topic "ORDERS": it would drop unfinished records`), "up to 10 offsets")
	s.expectWrites(counts{})
	s.expectDelivery(s.orders, 0, 9)
}

func (b *securedBroker) testAStartWithoutProof(t *testing.T) {
	s := b.restrictedStory(t)
	s.kafka.DeleteOffsets(t, s.group, s.orders)
	s.joinAndLeave(1)
	s.permitOnly(s.group, documentedACLs(t)[startAGroup])
	s.manage(startAtLatest).Apply().Fails("it may have an offset that Kafka does not show", `READ on topic "__share_group_state"`, "share_group_offset_reset")
	s.expectStarts(offsets{"ORDERS:0": -1})
}

func TestTheGuideForANewGroup(t *testing.T) {
	s := newStory(t).withDeadLetters()
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	letters := "dlq." + s.group
	s.kafka.CreateTopicWith(t, letters, 1, texts{"errors.deadletterqueue.group.enable": "true"})
	s.useExample("guides/new-group/main.tf")
	s.Apply().Succeeds()

	s.kafka.Produce(t, s.orders, 0, 1)
	s.kafka.ConsumeWith(t, s.group, s.orders, 1, func(int64) kgo.AckStatus { return kgo.AckReject })
	require.Eventually(t, func() bool { return s.kafka.Offsets(t, s.group)[s.orders+":0"].Lag == 0 }, time.Minute, 50*time.Millisecond)
	require.Equal(t, []int64{100}, s.kafka.DeadLetters(t, letters))
}
