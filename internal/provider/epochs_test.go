package provider_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// Up to Kafka 4.4.0 only members raise a group's epoch. In later releases each alter does too.
var risingEpochs = kafkatest.Options{AltersRaiseEpoch: true}

// turnAwayAlters has the next alters fail for ORDERS:0, after the group's coordinator has taken them.
func (s *story) turnAwayAlters(times int) {
	s.kafka.Inject(s.t, kafkatest.Fault{API: kafkatest.Alter, Group: s.group, Topic: s.orders, Times: times, Effect: kafkatest.Reject(kerr.CoordinatorNotAvailable)})
}

func TestOurOwnAltersAreNotTakenForAConsumer(t *testing.T) {
	s := newSimulatedStory(t, risingEpochs)
	s.seed(s.orders, 20)
	s.turnAwayAlters(3)

	s.reset(skip37).Apply().Exits(0)

	s.expectWrites(counts{"ORDERS:0": 1})
	s.expectUnfinished(except(20, 99, 37))
}

func TestAConsumerBetweenAltersThatRaiseTheEpochStopsTheResend(t *testing.T) {
	s := newSimulatedStory(t, risingEpochs)
	s.seed(s.orders, 20)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Skip: 1, Times: 1, Effect: kafkatest.After(func() { s.kafka.Join(t, s.group, s.orders).Leave() })})
	s.turnAwayAlters(2)

	s.reset(skip37).Apply().Fails("may or may not have been reset")

	require.Len(t, s.kafka.Requests(kafkatest.Alter, s.group), 2)
}

func TestAltersOfAnotherTopicDoNotMakeAPinStale(t *testing.T) {
	s := newSimulatedStory(t, risingEpochs)
	s.seed(s.orders, 0)
	s.kafka.Consume(t, s.group, s.orders, 100)
	s.pinned("topics = { ORDERS = { to_offset = 40 } }", "").save()
	s.kafka.Produce(t, s.orders, 0, 5)
	s.seed(s.payments, 10)
	s.kafka.SetOffsets(t, s.group, s.payments, 20)

	s.applySaved().Exits(0)

	s.expectDelivery(s.orders, 40, 104)
}
