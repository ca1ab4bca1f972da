//go:build kafka

package provider_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestACopyIsExactWhereEachAlterRaisesTheEpoch(t *testing.T) {
	t.Parallel()
	// No release before 4.3, where a group starts at epoch 0, has such alters.
	version := max(kafkatest.VersionFromEnv(), kafkatest.DefaultVersion)
	s := storyOn(t, kafkatest.New(t, kafkatest.Options{Version: version, AltersRaiseEpoch: true})).oneBehind()
	source := s.group
	s.group += "-new"
	s.reset(fmt.Sprintf("all_topics = { from_group = %q }\ncreate_group = true", source)).Apply().Exits(0)
	s.expectUnfinished([]int64{137})
}

// finishBatches has the group accept batches of these sizes, but for some offsets, which it releases.
func (s *story) finishBatches(sizes []int, released ...int64) *story {
	s.kafka.CreateTopic(s.t, s.orders, 1, 0)
	var records int
	for _, size := range sizes {
		s.kafka.ProduceBatch(s.t, s.orders, size)
		records += size
	}
	s.kafka.SetOffsets(s.t, s.group, s.orders, 0)
	s.kafka.ConsumeBatches(s.t, s.group, s.orders, records, func(offset int64) kgo.AckStatus {
		if slices.Contains(released, offset) {
			return kgo.AckRelease
		}
		return kgo.AckAccept
	})
	return s
}

func TestTheWindowReachesToTheEndOfItsLastBatch(t *testing.T) {
	t.Parallel()
	t.Run("a skip keeps the batch finished", func(t *testing.T) {
		s := newStory(t).finishBatches([]int{5000}, 137)
		s.kafka.Produce(t, s.orders, 0, 1)
		s.reset("topics = { ORDERS = { skip = { 0 = [137] } } }").Apply().Exits(0).Warns("0 to replay, 1 to skip")
		s.expectUnfinished([]int64{5000})
	})
	t.Run("a pinned skip far into the batch, and its undo", func(t *testing.T) {
		s := newStory(t).finishBatches([]int{1000, 4000}, 137, 4000)
		s.kafka.Produce(t, s.orders, 0, 1)
		s.reset("topics = { ORDERS = { skip = { 0 = [5000] } } }").Apply().Fails("offset 5000 is too far ahead")
		skipped := s.pinned("topics = { ORDERS = { skip = { 0 = [4000] } } }", `trigger = "INC-1"`).Apply().Exits(0).Warns("0 to replay, 1 to skip")
		require.Nil(t, skipped.Find("warning", "An undo would deliver"))
		require.EqualValues(t, 2, s.kafka.Offsets(t, s.group)[s.orders+":0"].Lag)
		s.reset(undoIt + "trigger = 2").Apply().Exits(0)
		s.expectUnfinished([]int64{137, 4000, 5000})
	})
}

// withDeliveryLimitOfTwo starts a story in which a record's second release gives it up.
func withDeliveryLimitOfTwo(t *testing.T) *story {
	// Before Kafka 4.3 the limit is the broker's.
	if version := kafkatest.VersionFromEnv(); version < "4.3" {
		t.Parallel()
		return storyOn(t, kafkatest.New(t, kafkatest.Options{Version: version, Properties: texts{"group.share.delivery.count.limit": "2"}}))
	}
	s := newStory(t)
	s.kafka.SetGroupConfig(t, s.group, "share.delivery.count.limit", "2")
	return s
}

// failOnce has a consumer release each of some records the first time that it is given them.
func (s *story) failOnce(records int) {
	s.kafka.ConsumeWith(s.t, s.group, s.orders, records, func(int64) kgo.AckStatus { return kgo.AckRelease })
}

func TestASkipThatWouldLeaveRecordsOneDeliveryNeedsConsent(t *testing.T) {
	s := withDeliveryLimitOfTwo(t)
	s.seed(s.orders, 0)

	s.reset(skip37).Apply().Fails("would leave 37 records only one delivery", "max_skip = 38", "Nothing was written")
	s.reset(skip37 + "max_skip = 37").Apply().Fails("it would skip up to 38 offsets")
	s.expectWrites(counts{})

	s.pinned(skip37, "max_skip = 38").Apply().Exits(0).Warns(s.named("only one more delivery: 0 to 36 of ORDERS:0"))
	s.expectUnfinished(except(0, 99, 37))
}

func TestAnUndoRepeatsRecordsRatherThanLeaveOneItsLastDelivery(t *testing.T) {
	s := withDeliveryLimitOfTwo(t).oneBehind()
	s.reset(toEarliest).Apply().Exits(0).Warns("An undo would deliver 162")

	s.reset(undoIt+"trigger = 2").Apply().Exits(0).Warns(s.named("138 to 299 of ORDERS:0"), "max_skip")

	require.Empty(t, s.kafka.Requests(kafkatest.ShareFetch, s.group))
	s.failOnce(1)
	s.expectUnfinished(kafkatest.Span(137, 299))
}

func TestAFailoverPlansWithTheDeliveryLimitThatItsNewGroupWillGet(t *testing.T) {
	times := steady(10)
	s := newStory(t).standingAt(0, times)
	if s.kafka.Version() < "4.3" {
		t.Skip("SKIPPED: a group has a delivery limit of its own only from Kafka 4.3")
	}
	s.kafka.SetGroupConfig(t, s.group, "share.delivery.count.limit", "2")
	s.kafka.ConsumeWith(t, s.group, s.orders, len(times), func(offset int64) kgo.AckStatus {
		if offset == 3 {
			return kgo.AckRelease
		}
		return kgo.AckAccept
	})
	standby := s.onTheStandby().holding(nil, times)
	s.backUpFor(standby)

	standby.failOver(byOffset).Exits(0).Warns("up to 6 to replay")

	standby.failOnce(1)
	standby.expectUnfinished(kafkatest.Span(3, 9))
}
