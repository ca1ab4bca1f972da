package acknowledge_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// These tests run on the simulated cluster and on real Kafka.

// holes leaves 10, 30 and all from 60 unfinished.
var holes = acknowledgements{Start: 10, Accept: spans{{First: 11, Last: 29}, {First: 31, Last: 58}}, Reject: place.SpansOf(59)}

func storyOf100(t *testing.T, on func(*testing.T) *kafkatest.Cluster) *story {
	t.Parallel()
	s := newStory(t, on(t), position.WherePossible)
	s.kafka.CreateTopic(t, s.topic, 1, 100)
	return s
}

func (s *story) expectNothingDone(result acknowledge.Result, w acknowledgements, code status.Code) {
	s.Helper()
	require.True(s, result.Err.HasCode(code), "%v", result.Err)
	require.Equal(s, acknowledge.Result{Done: acknowledgements{Start: w.Start}, Left: w, Err: result.Err}, result)
}

func TestAConsumerGetsJustWhatIsLeftUnacknowledged(t *testing.T) {
	s := storyOf100(t, strict)
	s.grant(holes)
	s.expectDelivered(without(kafkatest.Span(0, 99), holes))
}

func TestTheNextAlterHoldsAtOnce(t *testing.T) {
	s := storyOf100(t, strict)
	for range 3 {
		s.grant(holes)
	}
	s.alter(0)
	s.expectDelivered(kafkatest.Span(0, 99))
}

func TestNothingToFinishSendsNothing(t *testing.T) {
	t.Parallel()
	s := newStory(t, kafkatest.New(t, kafkatest.Options{}), position.WherePossible)
	require.Nil(t, s.run(t.Context(), acknowledgements{Start: 5}).Err)
	_, err := s.client.Run(t.Context(), acknowledge.Job{Group: s.group, Partitions: map[names.Key]acknowledgements{s.partition(): {Start: 5, Reject: place.SpansOf(4)}}})
	require.ErrorIs(t, err, kafka.ErrInvalid)
	require.ErrorContains(t, err, s.topic+":0: offset 4 is below the start offset, 5")
	require.Zero(t, s.kafka.Connections().Total)
}

func TestNothingIsAcquiredWithoutAFreshAlter(t *testing.T) {
	s := storyOf100(t, strict)
	s.grant(holes)
	fetches := s.sent(kafkatest.ShareFetch)
	s.expectNothingDone(s.run(t.Context(), holes), holes, status.InvalidRecordState)

	s.alter(holes.Start)
	s.kafka.Join(t, s.group, s.topic).Leave()
	s.expectNothingDone(s.run(t.Context(), holes), holes, status.NonEmptyGroup)

	s.alter(holes.Start)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	s.expectNothingDone(s.run(ended, holes), holes, status.Cancelled)
	require.Equal(t, fetches, s.sent(kafkatest.ShareFetch))
}

func TestOffsetsPastTheLogsEndAreLeft(t *testing.T) {
	s := storyOf100(t, strict)
	s.alter(90)
	result := s.run(t.Context(), acknowledgements{Start: 90, Accept: spans{{First: 91, Last: 109}}})
	require.Equal(t, spans{{First: 100, Last: 109}}, result.Left.Accept)
	require.True(t, result.Err.HasCode(status.OffsetOutOfRange), "%v", result.Err)
	s.expectDelivered([]int64{90})
}

func TestAFetchThatWasTurnedAwayIsSentAgain(t *testing.T) {
	s := storyOf100(t, strict)
	s.inject(kafkatest.ShareFetch, 0, kafkatest.RefuseSession(kerr.ShareSessionLimitReached))
	s.grant(holes)
	s.expectDelivered(without(kafkatest.Span(0, 99), holes))
}

func TestAThrottledFetchIsNotTakenForAGap(t *testing.T) {
	s := storyOf100(t, strict)
	s.inject(kafkatest.ShareFetch, 0, kafkatest.ThrottleShareFetch)
	s.alter(holes.Start)
	s.expectNothingDone(s.run(t.Context(), holes), holes, status.ThrottlingQuotaExceeded)
	s.expectDelivered(kafkatest.Span(10, 99))
}

func TestALostAcknowledgementsReplyIsReadBack(t *testing.T) {
	s := storyOf100(t, strict)
	s.inject(kafkatest.ShareAcknowledge, 0, kafkatest.DropReply)
	s.grant(holes)
	require.Equal(t, 1, s.sent(kafkatest.ShareAcknowledge))
	s.expectDelivered(without(kafkatest.Span(0, 99), holes))
}

func TestAMissingRightIsNamed(t *testing.T) {
	s := storyOf100(t, strict)
	s.alter(holes.Start)
	grant := s.kafka.DenyTopic(t, kadm.OpRead, s.topic)
	require.Equal(t, status.ACL{Operation: "READ", Resource: "topic", Name: s.topic}, s.run(t.Context(), holes).Err.ACL)
	grant()
	s.kafka.DenyGroup(t, kadm.OpRead, s.group)
	require.Equal(t, status.ACL{Operation: "READ", Resource: "group", Name: s.group}, s.run(t.Context(), holes).Err.ACL)
}

func TestOnePartitionsFailureSparesTheOthers(t *testing.T) {
	t.Parallel()
	const partitions = 40
	s := newStory(t, strict(t), position.WherePossible)
	s.kafka.CreateTopic(t, s.topic, partitions, 100)
	s.alter(slices.Repeat([]int64{holes.Start}, partitions)...)
	byPartition := map[names.Key]acknowledgements{}
	for number := range int32(partitions) {
		byPartition[names.Partition(s.topic, number)] = holes
	}
	s.inject(kafkatest.ShareFetch, 20, kafkatest.DropReply)

	expected, records, failed := kafkatest.Received{}, 0, 0
	for p, result := range s.runAll(t.Context(), byPartition) {
		expected[p.String()] = without(kafkatest.Span(0, 99), result.Done)
		records += len(expected[p.String()])
		if result.Err != nil {
			s.expectNothingDone(result, holes, status.NetworkException)
			failed++
		}
	}
	require.Equal(t, 1, failed)
	require.Equal(t, expected, s.kafka.Drain(t, s.group, s.topic, records))
}
