package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

func TestTheManyGroupsGuide(t *testing.T) {
	s := newStory(t)
	groups := []string{s.group + "-a", s.group + "-b", s.group + "-c"}
	s.consumeHistory(append(groups, s.group+"-canary", "other-"+s.group)...)
	s.kafka.SetOffsets(t, groups[1], s.orders, 70)
	s.kafka.SetOffsets(t, groups[2], s.orders, 10)
	member := s.kafka.Join(t, groups[0], s.orders)
	s.useExample("data-sources/share_fleet_plan/data-source.tf")
	s.Apply().Quiet()
	require.Equal(t, groups[:1], clitest.Output[[]string](s.Workspace, "to_stop"))
	require.Equal(t, strings.ReplaceAll(s.named(`**Reset of 2 groups: 90 to replay, 0 to skip**

**These groups have members**, which must leave before any group is written: 'GROUP-a'.

| Group | Partitions | To replay | To skip |
|---|--:|--:|--:|
| 'GROUP-a' | 1 | 60 | 0 |
| 'GROUP-b' | 1 | 30 | 0 |

Nothing to write for now: 'GROUP-c'.
`), "'", "`"), clitest.Output[string](s.Workspace, "review"))
	member.Leave()

	s.WriteFile("data-source.tf", "")
	s.useExample("resources/share_fleet_reset/resource.tf")
	s.Apply().Exits(0).Warns(" of 3 groups: 150 to replay, 0 to skip")
	s.Plan().Quiet()
	require.Equal(t, map[int64]int{40: 2}, s.expectFleetWrites(groups[:2], 1))
	s.expectFleetWrites([]string{groups[2], "other-" + s.group}, 0)
	require.Equal(t, kafkatest.Span(40, 99), s.kafka.Drain(t, groups[0], s.orders, 60)[s.orders+":0"])

	s.useExample("guides/many-groups/undo.tf")
	s.Apply().Exits(0)
	s.Plan().Quiet()
	s.expectFleetWrites(groups[2:], 0)
	require.Equal(t, map[int64]int{100: 1, 70: 1}, s.expectFleetWrites(groups[:2], 2))
}

func TestAFleetWithOneBusyOrMissingGroupWritesNothing(t *testing.T) {
	s := newStory(t)
	groups := s.seedFleet(30)
	member := s.kafka.Join(t, groups[17], s.orders)
	result := s.fleet(lastMinute, incident1).Apply().Fails(groups[17], "it has 1 member", "Nothing was written, in any group")
	require.Nil(t, s.Instance(fleetAddress))
	require.Len(t, s.Plan().Diagnostics, 2, "the busy group, and the preview")
	result.Warns(`Preview of reset "INC-1" of 30 groups`, "These are the 20 largest of 30").Warns(groups[17], "it has 1 member")

	s.fleet(fmt.Sprintf("group_ids = [%q, \"GROUP-typo\"]\ntopics = { ORDERS = { to_offset = 40 } }", groups[0]), incident1).Apply().Fails("typo", "it does not exist")
	s.fleet("group_pattern = \"^GROUP-typo\"\nall_topics = { to_offset = 40 }", incident1).Apply().Fails(s.named(`no group matches "^GROUP-typo"`))
	s.expectFleetWrites(groups, 0)

	time.AfterFunc(2*time.Second, member.Leave)
	s.fleet(lastMinute, incident1+`wait_for_empty = "1m"`).Apply().Exits(0)
	require.Len(t, s.expectFleetWrites(groups, 1), 1, "there is one window")
}

func TestAFleetThatIsKilledHalfwayKeepsItsWindowAndItsGroups(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(reset.WaveSize + 4)
	// The groups of the first wave are written side by side. Each is held once it is, so the others have not begun.
	barrier := kafkatest.NewBarrier(t)
	for _, group := range groups[:reset.WaveSize] {
		s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: group, Times: 1, Effect: barrier.HoldAfter})
	}
	running := s.fleet(lastMinute, incident1).StartApply()
	require.Eventually(t, func() bool {
		return !slices.ContainsFunc(groups[:reset.WaveSize], func(group string) bool { return len(s.kafka.WriteLog(group)) == 0 })
	}, time.Minute, 10*time.Millisecond)
	running.SignalAll(syscall.SIGKILL)
	running.Wait()
	s.expectFleetWrites(groups[reset.WaveSize:], 0)

	s.kafka.Join(t, groups[0], s.orders)
	s.kafka.SetOffsets(t, s.group+"-new", s.orders, 200)
	time.Sleep(time.Second) // Until a new plan has another window.
	s.loseState().Apply().Exits(0).Warns("An earlier apply began this run")
	require.Len(t, s.expectFleetWrites(groups, 1), 1, "there is one window")
	s.expectFleetWrites([]string{s.group + "-new"}, 0)
	s.Plan().Quiet()

	s.kafka.Consume(t, groups[1], s.orders, 10)
	want := s.fleetResults()
	s.loseState().Apply().Exits(0)
	require.Equal(t, want, s.fleetResults())
	s.expectFleetWrites(groups, 1)
}

func TestAFleetThatFailsInPartWritesOnlyTheRestAndCanBeUndone(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(25)
	var mends []func()
	for _, group := range groups[2:] {
		mends = append(mends, s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: group, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)}))
	}
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: groups[1], Times: 1, Effect: kafkatest.DropRequest})
	answer := fmt.Sprintf(`resolve = { %q = { "%s:0" = "retry" } }`, groups[1], s.orders)
	s.fleet(backTo40, incident1).Apply().
		Fails(groups[1], "may or may not have been reset", answer).
		Fails(s.named(`Group "GROUP-02": ORDERS:0 was not reset: GROUP_AUTHORIZATION_FAILED`)).
		Fails("4 more: GROUP_AUTHORIZATION_FAILED", s.named(`"GROUP-24" ORDERS:0`)).
		Fails("24 of its 25 groups are not done")
	results := s.fleetResults()
	require.Equal(t, []string{"succeeded", "unknown", "failed"}, []string{results.Outcomes[groups[0]], results.Outcomes[groups[1]], results.Outcomes[groups[2]]})
	require.Contains(t, results.Errors[groups[2]][s.orders+":0"], "GROUP_AUTHORIZATION_FAILED")

	for _, mend := range mends[:22] {
		mend()
	}
	s.Apply().Fails(groups[1], "is held")
	s.Run("untaint", fleetAddress).Exits(0)
	s.fleet(backTo40, incident1+answer).Apply().Fails("1 of its 25 groups")
	s.expectFleetWrites(groups[:24], 1)
	s.fleet(ofTheStory+"all_topics = { to_offset = 50 }", incident1).Plan().Fails("was first used with other targets", "change trigger")

	// One undo puts it all back, and ends the run also where that has not written.
	mends[22]()
	s.otherPipeline().fleet(ofTheStory+`all_topics = { undo = "INC-1" }`, `trigger = "INC-2"`).Apply().Exits(0)
	require.Equal(t, map[int64]int{200: 24}, s.expectFleetWrites(groups[:24], 2))
	s.fleet(backTo40, incident1+answer).Apply().Fails(groups[24], "has already run and been undone")
	s.expectFleetWrites(groups[24:], 0)
}

func TestAFleetsGuardsCountAllOfIt(t *testing.T) {
	s := newStory(t)
	groups := s.seedFleet(3)
	s.kafka.SetOffsets(t, groups[1], s.orders, 30)
	s.kafka.SetOffsets(t, groups[2], s.orders, 35)
	s.fleet(backTo40, incident1).Plan().Fails(groups[1], "would skip 10 unfinished offsets", "max_skip = 15")
	s.fleet(backTo40, incident1+"max_skip = 14").Plan().Fails("it would skip 15 offsets in all, and max_skip is 14")

	s.kafka.SetOffsets(t, groups[1], s.orders, 100)
	s.kafka.SetOffsets(t, groups[2], s.orders, 100)
	s.fleet(backTo40, incident1+"max_replay = 290").Plan("-out=" + savedPlan).Exits(2).Warns("280 to replay")
	s.kafka.Consume(t, groups[1], s.orders, 11)
	s.applySaved().Fails("it would replay 291 offsets in all")
	s.expectFleetWrites(groups, 0)
}

func TestAFleetThatContinuesLapsesWhole(t *testing.T) {
	s := newStory(t)
	groups := s.seedFleet(3)
	member := s.kafka.Join(t, groups[2], s.orders)
	s.fleet(backTo40, incident1+continuing).Apply().Exits(0).Warns("it has 1 member").Warns("went on without")
	member.Leave()
	s.kafka.SetOffsets(t, s.group+"-new", s.orders, 200)
	s.Plan().Exits(0).Warns("3 of its 3 groups are not done")
	s.loseState().Apply().Exits(0)
	s.expectFleetWrites(groups, 0)

	s.fleet(backTo40, incident1+continuing+"\n"+`resolve = { "GROUP-00" = { "ORDERS:0" = "retry" }, "GROUP-01" = { "ORDERS:0" = "accept" } }`).Apply().Exits(0)
	require.Equal(t, keys(s, texts{"GROUP-00": "succeeded", "GROUP-01": "accepted", "GROUP-02": "not_attempted"}), s.fleetResults().Outcomes)
	s.expectFleetWrites(groups[:1], 1)
	s.expectFleetWrites(append(groups[1:], s.group+"-new"), 0)
}

func TestAFleetNeedsItsJournal(t *testing.T) {
	s := newStory(t)
	groups := s.seedFleet(2)
	s.withoutJournal().fleet(backTo40, incident1).Plan().Fails("A fleet reset needs the journal")
	grant := s.kafka.DenyTopic(t, kadm.OpWrite, s.journal())
	s.journaled().Apply().Fails("WRITE on topic", "Nothing was written")
	s.expectFleetWrites(groups, 0)
	grant()

	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: groups[1], Times: 1, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
	s.Apply().Exits(1)
	s.kafka.DeleteTopic(t, s.journal())
	s.Apply("-refresh=false").Fails("the journal does not have it")
	s.Run("untaint", fleetAddress).Exits(0)
	s.Apply().Fails("the journal does not have it")
	s.expectFleetWrites(groups[:1], 1)
}

func TestAFinishedFleetRunsAgainOnlyForANewTrigger(t *testing.T) {
	s := newStory(t)
	groups := s.seedFleet(2)
	s.fleet(backTo40, incident1).Apply().Exits(0)
	require.Equal(t, fleetState{keys(s, texts{"GROUP-00": "succeeded", "GROUP-01": "succeeded"}), map[string]texts{}, true, new(int64(320)), new(int64(0))}, s.fleetResults())
	s.kafka.SetOffsets(t, s.group+"-new", s.orders, 200)
	s.Plan().Quiet()
	s.fleet(backTo40, incident1+"max_replay = 1").Apply().Quiet()
	s.Apply("-replace=" + fleetAddress).Exits(0)
	s.expectFleetWrites(groups, 1)

	s.fleet(backTo40, `trigger = "INC-2"`).Apply().Exits(0)
	s.fleet(backTo40, incident1).Apply().Exits(0)
	s.expectFleetWrites(groups, 2)
	s.expectFleetWrites([]string{s.group + "-new"}, 1)
	require.Len(t, s.audit(`group_pattern = "^GROUP-"`), 5)
	s.Run("destroy", "-auto-approve").Exits(0)
}

func TestTwoPipelinesWriteAFleetOnceAndWithOneWindow(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(5)
	s.kafka.CreateTopicWith(t, s.journal(), 1, soundJournal())
	other := s.otherPipeline().fleet(lastMinute, incident1)
	other.Plan("-out=" + savedPlan).Exits(2)
	time.Sleep(time.Second) // Until a new plan has another window.

	barrier := kafkatest.NewBarrier(t)
	s.faultAppends(0, 2, barrier.HoldBefore)
	first, second := other.StartApply(savedPlan), s.fleet(lastMinute, incident1).StartApply()
	require.Eventually(t, func() bool { return len(s.journalRequests(kafkatest.Produce)) == 2 }, time.Minute, 10*time.Millisecond)
	barrier.Release()
	first.Wait().Exits(0)
	second.Wait().Exits(0)
	require.Len(t, s.expectFleetWrites(groups, 1), 1)
}

func TestAFleetThatSaysTooMuchOrTooLittleIsRefusedAtValidate(t *testing.T) {
	s := newStory(t)
	for selection, want := range (texts{
		"all_topics = { to_offset = 1 }":                       "No groups to reset",
		ofTheStory:                                             "Nothing to reset",
		backTo40 + `group_ids = ["a"]`:                         "remove one of the two",
		backTo40 + `exclude_pattern = "("`:                     "missing closing",
		ofTheStory + "all_topics = { to_ofset = 1 }":           `The nearest one is "to_offset"`,
		backTo40 + `rename_topics = { a = "b" }`:               "topics of a backup",
		`backup = "{\"backup\": \"terraform-provider-share\""`: "cut short",
	}) {
		s.fleet(selection, incident1).Validate().Fails(want)
	}
	s.fleet(backTo40, "").Validate().Fails("trigger")
}
