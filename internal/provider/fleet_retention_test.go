package provider_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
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

// lineToGoOn finds the exclude_pattern that an error offers.
func lineToGoOn(t *testing.T, refused clitest.Result) string {
	t.Helper()
	advice := refused.Find("error", "The rest of the fleet can go on without 1 group")
	require.NotNil(t, advice, refused.Output)
	return regexp.MustCompile(`exclude_pattern = ".*"`).FindString(advice.Detail)
}

func TestAFleetSaysHowToGoOnWithoutAGroupWhoseOffsetRetentionHasPassed(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(3)
	s.kafka.SetOffsets(t, groups[1], s.orders, 50)
	const tenBack = ofTheStory + "all_topics = { shift_by = -10 }\n"
	s.fleet(tenBack+`exclude_pattern = "-02$"`, incident1).Plan("-out=" + savedPlan).Exits(2)
	s.kafka.DeleteRecords(t, s.orders, 0, 45)

	line := lineToGoOn(t, s.applySaved().Fails("its offset is no longer in the log"))
	s.fleet(tenBack+line, incident1).Apply().Exits(0)

	s.expectFleetWrites(groups[1:], 0)
	require.Equal(t, kafkatest.Span(190, 199), s.kafka.Drain(t, groups[0], s.orders, 10)[s.orders+":0"])
}

func TestAFleetsUndoSaysHowToGoOnWithoutAGroupThatHadNoOffsets(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(1)
	s.kafka.SetOffsets(t, groups[0], s.orders, 190)
	s.fleet("group_ids = [\"GROUP-00\", \"GROUP-new.1\"]\ntopics = { ORDERS = { to_offset = 40 } }", incident1+"create_group = true").Apply().Exits(0)
	const undo = ofTheStory + "all_topics = { undo = \"INC-1\" }\n"

	line := lineToGoOn(t, s.fleet(undo, `trigger = "INC-2"`).Apply().Fails("the run to undo has no earlier offset"))
	s.fleet(undo+line, `trigger = "INC-2"`).Apply().Exits(0)

	s.expectFleetWrites([]string{s.group + "-new.1"}, 1)
	require.Equal(t, kafkatest.Span(190, 199), s.kafka.Drain(t, groups[0], s.orders, 10)[s.orders+":0"])
}
