//go:build kafka

package provider_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestRecordsShowACrashedPollAndReadingChangesNoCount(t *testing.T) {
	s := newStory(t).exact()
	s.kafka.CreateTopic(t, s.orders, 1, 300)
	s.kafka.SetOffsets(t, s.group, s.orders, 100)
	s.kafka.CrashWithJava(t, s.group, s.orders, 137)
	s.kafka.Produce(t, s.orders, 0, 5)

	s.useExample("data-sources/share_group_records/data-source.tf")
	s.listRecords("")
	for range 2 {
		s.Apply().Quiet()
		require.Equal(t, []shownRange{{100, 299, figure(1)}, {300, 304, figure(0)}}, s.shownRecords().Unfinished)
	}
	require.True(t, s.shownRecords().Exact)
	require.Equal(t, kafkatest.Span(100, 109), s.shownRecords().offsets())
	require.Equal(t, []shownRange{{100, 299, figure(1)}}, clitest.Output[[]shownRange](s.Workspace, "suspects"))
	require.Equal(t, "job", s.Run("output", "-raw", "payload").Exits(0).Output)
	require.Empty(t, s.kafka.Requests(kafkatest.ShareFetch, s.group))
	s.expectDelivery(s.orders, 100, 304)
}

func TestRecordsAreThoseThatAConsumerThenGets(t *testing.T) {
	s := newStory(t).exact()
	s.kafka.CreateTopic(t, s.orders, 1, 40)
	s.kafka.SetOffsets(t, s.group, s.orders, 0)
	s.kafka.ConsumeWith(t, s.group, s.orders, 30, func(offset int64) kgo.AckStatus {
		return []kgo.AckStatus{kgo.AckRelease, kgo.AckAccept, kgo.AckReject}[offset%3]
	})

	s.listRecords("offsets = [3, 4]").Apply().Quiet()
	released, accepted := s.shownRecords().Records[0], s.shownRecords().Records[1]
	require.Equal(t, []*bool{new(false), new(true)}, []*bool{released.Finished, accepted.Finished})
	require.Positive(t, *released.DeliveryCount)

	s.listRecords("limit = 100").Apply().Quiet()
	require.Len(t, s.shownRecords().Records, 20)
	require.Equal(t, s.shownRecords().offsets(), s.kafka.Drain(t, s.group, s.orders, 20)[s.orders+":0"])
}
