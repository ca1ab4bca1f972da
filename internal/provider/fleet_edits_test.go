package provider_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// failInPart leaves the second of two groups unwritten.
func (s *story) failInPart(arguments string, exitCode int) (groups []string) {
	s.t.Helper()
	groups = s.seedFleet(2)
	s.kafka.Inject(s.t, kafkatest.Fault{API: kafkatest.Alter, Group: groups[1], Times: 1, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
	s.fleet(backTo40, arguments).Apply().Exits(exitCode)
	s.expectFleetWrites(groups[:1], 1)
	return groups
}

func TestAFleetThatContinuesKeepsItsStateWhileTheJournalIsDenied(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.failInPart(incident1+continuing, 0)
	grant := s.kafka.DenyTopic(t, kadm.OpRead, s.journal())
	s.fleet(backTo40, incident1+continuing+"\n"+`resolve = { "GROUP-01" = { "ORDERS:0" = "retry" } }`).Apply().Exits(1)
	require.False(t, s.fleetResults().Complete)
	grant()
	s.Apply().Exits(0)
	require.Equal(t, map[int64]int{40: 2}, s.expectFleetWrites(groups, 1))
}

func TestANewMatchIsResetOnlyOnceItIsNamed(t *testing.T) {
	s := newStory(t).journaled()
	groups, newcomer := s.seedFleet(1), []string{s.group + "-new"}
	grant := s.kafka.DenyTopic(t, kadm.OpWrite, s.journal())
	s.fleet(backTo40, incident1+continuing).Apply().Exits(0)
	grant()
	s.kafka.SetOffsets(t, newcomer[0], s.orders, 200)
	s.fleet(backTo40, incident1+continuing+"\n"+`resolve = { "GROUP-00" = { "ORDERS:0" = "retry" } }`).Apply().Exits(0)
	s.expectFleetWrites(newcomer, 0)

	s.fleet("group_ids = [\"GROUP-00\", \"GROUP-new\"]\nall_topics = { to_offset = 40 }", incident1).Apply().Exits(0)
	s.expectFleetWrites(append(groups, newcomer...), 1)
}

func TestAFleetKeepsItsTargetsAndItsLogs(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.failInPart(incident1, 1)
	s.fleet("group_ids = [\"GROUP-01\"]\nall_topics = { to_offset = 50 }", incident1).Apply().Fails("its trigger was first used with other targets")

	s.kafka.DeleteTopic(t, s.orders)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.kafka.SetOffsets(t, groups[0], s.orders, 100)
	s.loseState().fleet("group_ids = [\"GROUP-00\"]\nall_topics = { to_offset = 40 }", incident1).Apply().Fails("is not the one that this run began in")
	s.expectFleetWrites(groups[:1], 1)
}

func TestAnotherFleetsPlanDoesNotStandInForALostJournal(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.failInPart(incident1, 1)
	s.kafka.DeleteTopic(t, s.journal())
	s.kafka.SetOffsets(t, "x"+s.group, s.orders, 200)
	s.otherPipeline().fleet("group_ids = [\"xGROUP\"]\nall_topics = { to_offset = 40 }", incident1).Apply().Exits(0)
	s.Apply().Fails("the journal does not have it")
	s.expectFleetWrites(groups[:1], 1)
}

func TestAFleetsUndoIsStaleIfTheRunHasGotToAnotherGroup(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.failInPart(incident1, 1)
	undo := s.otherPipeline().fleet(ofTheStory+`topics = { ORDERS = { undo = "INC-1" } }`, `trigger = "INC-2"`)
	undo.Plan("-out=" + savedPlan).Exits(2)
	s.Apply().Exits(0)
	undo.applySaved().Fails(groups[1], "the run to undo has written since")
	undo.Apply().Exits(0)
	require.Equal(t, map[int64]int{200: 2}, s.expectFleetWrites(groups, 2))
}

func TestAMemberThatJoinsWhileAnotherGroupIsWaitedForStopsTheFleet(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(3)
	member := s.kafka.Join(t, groups[2], s.orders)
	running := s.fleet(backTo40, incident1+`wait_for_empty = "8s"`).StartApply()
	time.Sleep(4 * time.Second)
	s.kafka.Join(t, groups[0], s.orders)
	member.Leave()
	running.Wait().Fails(groups[0], "Nothing was written, in any group")
	s.expectFleetWrites(groups, 0)
}
