package provider_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const fleetToEarliest = ofTheStory + "all_topics = { to = \"earliest\" }\n"

func TestAFleetGoesToTheStartOfTheLogAsItIsAtTheApply(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(3)
	s.kafka.SetOffsets(t, groups[0], s.orders, 10)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: groups[2], Times: 1, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
	s.fleet(fleetToEarliest, incident1).Plan("-out=" + savedPlan).Exits(2)
	s.kafka.Produce(t, s.orders, 0, 100)
	s.kafka.DeleteRecords(t, s.orders, 0, 250)

	s.applySaved().Fails(groups[2])
	require.Equal(t, map[int64]int{250: 2}, s.expectFleetWrites(groups[:2], 1))

	s.kafka.DeleteRecords(t, s.orders, 0, 290)
	s.Apply().Exits(0)
	require.Equal(t, kafkatest.Span(290, 299), s.kafka.Drain(t, groups[2], s.orders, 10)[s.orders+":0"])
}

func TestARetryGoesToTheStartOfTheLogAsItIsThen(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.inject(kafkatest.Alter, 1, kafkatest.Reject(kerr.GroupAuthorizationFailed))
	s.reset("topics = { ORDERS = { to = \"earliest\" } }\ntrigger = 1").Apply().Exits(1)
	s.kafka.DeleteRecords(t, s.orders, 0, 90)
	s.Apply().Exits(0)
	s.expectDelivery(s.orders, 90, 99)
}
