package provider_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// This file has the rules that one reset and a fleet share, and how a fleet meets them.

func TestAnUndoOfAllTopicsIsStaleOnceItsRunHasGotToAnotherGroup(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.failInPart(incident1, 1)
	undo := s.otherPipeline().fleet(ofTheStory+undoOf("INC-1"), `trigger = "INC-2"`)
	undo.Plan("-out=" + savedPlan).Exits(2)
	s.Apply().Exits(0)

	undo.applySaved().Fails(groups[1], "the run to undo has written since")
	s.expectFleetWrites(groups, 1)
	undo.Apply().Exits(0)
	require.Equal(t, map[int64]int{200: 2}, s.expectFleetWrites(groups, 2))
}

func TestAStaleUndoThatLapsesIsRetriedWhole(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.seed(s.payments, 90)
	s.withoutPayments(replayAll).Exits(1)
	const undoing = continuing + "trigger = \"undo\"\n"
	undoer := s.otherPipeline().pinned(undoOf("INC-1"), undoing)
	undoer.save()
	s.Apply().Exits(0)
	undoer.applySaved().Exits(0).Warns("the run to undo has written since")

	undoer.pinned(undoOf("INC-1"), undoing+`resolve = { "*" = "retry", "ORDERS:0" = "retry" }`).Apply().Exits(0)
	require.True(t, undoer.results().Complete)
	s.expectStarts(offsets{"ORDERS:0": 100, "PAYMENTS:0": 90})
}

func TestAFleetsGuardCountsWhatItsRunHasWritten(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(6)
	for _, group := range groups {
		s.kafka.SetOffsets(t, group, s.orders, 10)
	}
	const to40, tooFar = "all_topics = { to_offset = 40 }", "it would skip 180 offsets in all, and max_skip is 100"
	s.fleet("group_pattern = \"^GROUP-0[0-2]\"\n"+to40, incident1+"max_skip = 100").Apply().Exits(0)

	s.fleet(backTo40, incident1+"max_skip = 100").Apply().Fails(tooFar, "90 of those offsets")
	s.fleet(backTo40, incident1).Apply().Fails("max_skip = 180")
	s.fleet("group_pattern = \"^GROUP-0[3-5]\"\n"+to40, incident1+"max_skip = 100").Apply().Fails(tooFar)
	s.loseState().fleet("group_pattern = \"^GROUP-0[2-5]\"\n"+to40, incident1+"max_skip = 100").Apply().Fails(tooFar)
	s.expectFleetWrites(groups[3:], 0)
	s.fleet(backTo40, incident1+"max_skip = 180").Apply().Exits(0)
	s.expectFleetWrites(groups, 1)
}

func TestAResetsGuardCountsWhatItsRunHasWritten(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 10, 10)
	s.reset("topics = { ORDERS = { to_offset = 40, partitions = [0] } }\nmax_skip = 50\n" + incident1).Apply().Exits(0)

	const widened = "topics = { ORDERS = { to_offset = 40 } }\n" + incident1
	s.reset(widened+"max_skip = 50").Apply().Fails("it would skip 60 offsets, and max_skip is 50", "30 of those offsets")
	s.expectWrites(counts{"ORDERS:0": 1})
	s.reset(widened + "max_skip = 60").Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
}

func TestWhatIsLeftOfAFleetIsPreviewedAsItStandsNow(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(2)
	s.kafka.SetOffsets(t, groups[1], s.orders, 41)
	// The fleet's first append is its plan, and follows its check.
	barrier := kafkatest.NewBarrier(t)
	s.faultAppends(0, 1, barrier.HoldAfter)
	running := s.fleet(backTo40, incident1+"max_replay = 200").StartApply()
	<-barrier.Reached()
	member := s.kafka.Join(t, groups[1], s.orders)
	barrier.Release()
	running.Wait().Fails(groups[1], "it has 1 member")
	member.Leave()
	s.kafka.Consume(t, groups[1], s.orders, 100)

	s.Apply().Warns(" of 1 group: 101 to replay").Fails("it would replay 261 offsets in all, and max_replay is 200")
	s.expectFleetWrites(groups[1:], 0)
	s.fleet(backTo40, incident1+"max_replay = 261").Apply().Exits(0)
	require.EqualValues(t, 261, *s.fleetResults().Replayed)
}

func TestAFinishedFleetFillsANewJournal(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(s *story){
		"renamed": func(s *story) {
			s.WriteFile("provider.tf", strings.Replace(s.ReadFile("provider.tf"), s.journal(), s.journal()+"-2", 1))
		},
		"deleted": func(*story) {},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).journaled()
			groups := s.seedFleet(2)
			s.fleet(backTo40, incident1).Apply().Exits(0)
			want := s.fleetResults()
			s.kafka.DeleteTopic(t, s.journal())
			lose(s)
			s.kafka.SetOffsets(t, s.group+"-new", s.orders, 200)

			s.Apply().Exits(0).Warns("is copied to the journal", "writes no offset")
			s.Plan().Quiet()
			s.loseState().Apply().Exits(0).Warns("Not written again")
			require.Equal(t, want, s.fleetResults())
			s.expectFleetWrites(groups, 1)

			s.fleet(ofTheStory+undoOf("INC-1"), `trigger = "INC-2"`).Apply().Exits(0)
			require.Equal(t, map[int64]int{200: 2}, s.expectFleetWrites(groups, 2))
			s.expectFleetWrites([]string{s.group + "-new"}, 0)
		})
	}
}

func TestAFleetsOutcomeThatCannotBeStoredIsAddedLater(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(1)
	var grant func()
	deny := kafkatest.After(func() { grant = s.kafka.DenyTopic(t, kadm.OpWrite, s.journal()) })
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: groups[0], Times: 1, Effect: deny})
	s.fleet(backTo40, incident1).Apply().Exits(0).Warns("The results were not recorded", "the next apply copies them")

	grant()
	s.Apply().Exits(0)
	require.True(t, s.audit("")[0].Complete)
	s.Plan().Quiet()
	s.expectFleetWrites(groups, 1)
}

func TestAFinishedFleetSaysWhenItsClusterHasChanged(t *testing.T) {
	s := newStory(t)
	groups := s.seedFleet(1)
	s.fleet(backTo40, incident1).Apply().Exits(0)
	other := kafkatest.New(t, kafkatest.Options{})
	other.CreateTopic(t, s.orders, 1, 100)
	other.SetOffsets(t, groups[0], s.orders, 100)

	s.WriteFile("provider.tf", clitest.ProviderBlock(other))
	s.Plan().Exits(0).Warns("cluster_changed", "change trigger")
}

func TestANewResourceDoesNotAdoptASuccessWhoseGroupIsGone(t *testing.T) {
	const group = "resource \"share_group\" \"test\" {\n  group_id = \"GROUP\"\n  delete_on_destroy = true\n}\n"
	const earliest = "topics = { ORDERS = { to = \"earliest\" } }\n"
	const creating = "create_group = true\ndepends_on = [share_group.test]\n"
	t.Parallel()
	for name, configure := range map[string]func(s *story, arguments string) *story{
		"one reset": func(s *story, arguments string) *story { return s.reset(earliest + creating + arguments) },
		"a fleet": func(s *story, arguments string) *story {
			return s.fleet("group_ids = [\"GROUP\"]\n"+earliest, creating+arguments)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).journaled()
			s.kafka.CreateTopic(t, s.orders, 1, 100)
			s.WriteFile("group.tf", s.named(group))
			configure(s, incident1).Apply().Exits(0)
			s.Run("destroy", "-auto-approve").Exits(0)

			for _, arguments := range []string{incident1, incident1 + continuing} {
				configure(s, arguments).Apply().Fails(s.named("no longer has the offsets of ORDERS:0"), "change trigger", "remove the block")
			}
			s.expectWrites(counts{"ORDERS:0": 1})
			configure(s, `trigger = "INC-2"`).Apply().Exits(0)
			require.Equal(t, kafkatest.Span(0, 99), s.kafka.Drain(t, s.group, s.orders, 100)[s.orders+":0"])
		})
	}
}

func TestASuccessIsStillAdoptedIfALaterRunHasDeletedItsOffsets(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.reset(incident).Apply().Exits(0)
	s.otherPipeline().reset("topics = { ORDERS = { delete = true } }\ntrigger = \"INC-2\"").Apply().Exits(0)
	s.loseState().Apply().Exits(0).Warns("Not written again")
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS": 1})
}

func TestUnderAPatternATopicAppliesOnlyToTheGroupsThatReadIt(t *testing.T) {
	s := newStory(t).journaled()
	reader, stranger := s.seedFleet(1), s.group+"-stranger"
	s.kafka.CreateTopic(t, s.payments, 1, 100)
	s.kafka.SetOffsets(t, stranger, s.payments, 100)
	const orders = "topics = { ORDERS = { to_offset = 40 } }\n"

	s.fleet("group_pattern = \"^GROUP-stranger\"\n"+orders, incident1).Apply().Fails("none of its groups reads", "group_ids")
	s.fleet(ofTheStory+orders, incident1).Apply().Exits(0).Warns(s.named(`Left out of topic "ORDERS": 1 group`))
	s.expectFleetWrites(reader, 1)
	s.expectFleetWrites([]string{stranger}, 0)

	both := "topics = { ORDERS = { to_offset = 30 }, PAYMENTS = { to_offset = 30 } }"
	s.fleet(ofTheStory+both, `trigger = "INC-2"`).Apply().Exits(0)
	require.Equal(t, keys(s, offsets{"ORDERS:0": 30}), s.kafka.StartOffsets(t, reader[0]))
	require.Equal(t, keys(s, offsets{"PAYMENTS:0": 30}), s.kafka.StartOffsets(t, stranger))

	s.fleet("group_ids = [\"GROUP-stranger\"]\n"+orders, `trigger = "INC-3"`).Apply().Exits(0)
	require.Equal(t, keys(s, offsets{"ORDERS:0": 40, "PAYMENTS:0": 30}), s.kafka.StartOffsets(t, stranger))
}

func TestWhatSIGTERMLeftInDoubtIsReadBackByTheNextApply(t *testing.T) {
	t.Parallel()
	for name, arguments := range (texts{"failing": incident1, "continuing": incident1 + continuing}) {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).journaled()
			groups := s.seedFleet(3)
			barrier := kafkatest.NewBarrier(t)
			for _, group := range groups {
				s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: group, Times: 1, Effect: barrier.HoldAfter})
			}
			running := s.fleet(backTo40, arguments).StartApply()
			isUnwritten := func(group string) bool { return len(s.kafka.WriteLog(group)) == 0 }
			require.Eventually(t, func() bool { return !slices.ContainsFunc(groups, isUnwritten) }, time.Minute, 10*time.Millisecond)
			running.SignalAll(syscall.SIGTERM)
			running.Wait()
			require.Equal(t, "unknown", s.fleetResults().Outcomes[groups[0]])

			s.Apply().Exits(0)
			require.True(t, s.fleetResults().Complete)
			s.expectFleetWrites(groups, 1)
		})
	}
}

func TestAnInterruptedWriteThatNeverLandedIsNotTakenForAnotherRuns(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	barrier := kafkatest.NewBarrier(t)
	s.inject(kafkatest.Alter, 1, barrier.HoldBefore)
	running := s.reset(replayAll).StartApply()
	<-barrier.Reached()
	running.Interrupt()
	running.Wait()
	s.Apply().Fails(s.named("ORDERS:0 is held"))

	s.otherPipeline().reset("all_topics = { to_offset = 40 }\ntrigger = \"INC-2\"").Apply().Exits(0)
	s.Apply().Fails(s.named("ORDERS:0 is held"))
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAGroupThatDeniesREADStopsTheWholeFleet(t *testing.T) {
	s := newStory(t)
	groups := s.seedFleet(3)
	grant := s.kafka.DenyGroup(t, kadm.OpRead, groups[1])
	s.fleet(backTo40, incident1).Apply().Fails(groups[1], "READ on group", "Nothing was written, in any group")
	s.expectFleetWrites(groups, 0)
	grant()
	s.Apply().Exits(0)
	s.expectFleetWrites(groups, 1)
}
