package provider_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestTheResetsOfAPlanShareWhatTheyAskOfATopic(t *testing.T) {
	const resets = 100
	s := newSimulatedStory(t, kafkatest.Options{})
	s.kafka.CreateTopic(t, s.orders, 2, 10)
	s.Configure(s.named(`resource "share_group_offset_reset" "many" {
	  count        = %d
	  group_id     = "GROUP-${count.index}"
	  create_group = true
	  topics       = { "ORDERS" = { to = "earliest" } }
	}`), resets).Apply().Exits(0)
	requests := func() (count int) {
		for _, api := range []kafkatest.API{kafkatest.Metadata, kafkatest.FindCoordinator, kafkatest.DescribeGroup, kafkatest.ListOffsets, kafkatest.Describe} {
			count += s.kafka.Arrived(api)
		}
		return count
	}
	before := requests()

	s.Plan().Quiet()

	require.LessOrEqual(t, requests()-before, 5*resets)
}

// The apply's own check follows, within moments, that of the plan which Terraform makes again.
func TestAWriteRestsOnNothingThatItsPlanRead(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.seed(s.orders, 50)
	s.reset(`topics = { ORDERS = { to = "latest" } }`).Plan("-out=saved").Exits(2)
	replanned := s.kafka.Arrived(kafkatest.Describe) + 1
	var changed atomic.Bool
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.ListOffsets, Skip: 3, Times: 1, Effect: kafkatest.After(func() {
		changed.Store(s.kafka.Arrived(kafkatest.Describe) == replanned)
		s.kafka.DeleteTopic(t, s.orders)
		s.kafka.CreateTopic(t, s.orders, 2, 30)
	})})

	s.Apply("saved").Exits(0)

	require.True(t, changed.Load(), "the topic must change at the end of that plan")
	s.expectStarts(offsets{"ORDERS:0": 30, "ORDERS:1": 30})
	s.Plan().Quiet()
}

func TestOffsetsAreReadOnlyOnceTheMembersAndTheLogsAreKnown(t *testing.T) {
	for _, slow := range []kafkatest.API{kafkatest.DescribeGroup, kafkatest.ListOffsets} {
		t.Run("", func(t *testing.T) {
			s := newSimulatedStory(t, kafkatest.Options{})
			s.seed(s.orders, 50)
			before := s.kafka.Arrived(kafkatest.Describe)
			var meanwhile atomic.Int64
			s.kafka.Inject(t, kafkatest.Fault{API: slow, Times: 1, Effect: kafkatest.Before(func() {
				time.Sleep(500 * time.Millisecond)
				meanwhile.Store(int64(s.kafka.Arrived(kafkatest.Describe)))
			})})

			s.reset(`topics = { ORDERS = { to_offset = 7 } }`).Plan().Exits(2)

			require.EqualValues(t, before, meanwhile.Load())
			require.Greater(t, s.kafka.Arrived(kafkatest.Describe), before)
		})
	}
}
