package provider_test

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const (
	shiftBack = "topics = { ORDERS = { shift_by = -30 } }\n"
	incident  = shiftBack + "trigger = \"INC-1\"\n"
)

func TestAKillAtAnyStepOfTheProtocolWritesNothingTwice(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		hold    func(s *story, barrier *kafkatest.Barrier)
		outcome string
		writes  counts
	}{
		"before the intent": {func(s *story, b *kafkatest.Barrier) { s.faultAppends(0, 1, b.HoldBefore) }, "succeeded", counts{"ORDERS:0": 1}},
		"after the intent":  {func(s *story, b *kafkatest.Barrier) { s.faultAppends(0, 1, b.HoldAfter) }, "unknown", counts{}},
		"after the write":   {func(s *story, b *kafkatest.Barrier) { s.inject(kafkatest.Alter, 1, b.HoldAfter) }, "succeeded", counts{"ORDERS:0": 1}},
		"after the outcome": {func(s *story, b *kafkatest.Barrier) { s.faultAppends(1, 1, b.HoldAfter) }, "succeeded", counts{"ORDERS:0": 1}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).journaled()
			s.seed(s.orders, 100)
			barrier := kafkatest.NewBarrier(t)
			c.hold(s, barrier)
			running := s.reset(incident + `timeouts { create = "12s" }`).StartApply()
			<-barrier.Reached()
			running.SignalAll(syscall.SIGKILL)
			running.Wait()
			require.Nil(t, s.Instance(resetAddress))

			// The wait for the dead owner is longer than this run's own timeout.
			result := s.reset(incident + `timeouts { create = "8s" }`).Apply()
			if c.outcome == "unknown" {
				result.Fails(s.named("ORDERS:0 is held"), "may have been killed").Warns("Another apply may be resetting", tester)
			} else {
				result.Exits(0)
				s.Plan().Quiet()
			}
			s.expectOutcomes(texts{"ORDERS:0": c.outcome})
			s.expectRollback("ORDERS,0,100\n")
			s.expectWrites(c.writes)
		})
	}
}

func TestWhateverHappensToTheStateAResetIsWrittenOnce(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	all := "all_topics = { shift_by = -30 }\n"
	s.reset(all + `trigger = "INC-1"`).Apply().Succeeds()
	first := s.results()
	s.Plan().Quiet()
	s.seed(s.payments, 100)
	s.kafka.GrowTopic(t, s.orders, 2)
	s.kafka.SetOffsets(t, s.group, s.orders, 70, 0)
	adopts := func(result clitest.Result) {
		t.Helper()
		result.Exits(0).Warns(s.named("Not written again: this reset is already done in ORDERS:0"), tester+" ran this at "+first.RanAt.Format(time.RFC3339))
	}

	member := s.kafka.Join(t, s.group, s.orders) // Adoption comes before any wait or guard.
	adopts(s.loseState().reset(all + "trigger = \"INC-1\"\nwait_for_empty = \"10m\"\nmax_replay = 0").Apply())
	member.Leave()
	require.Equal(t, first, s.results())
	adopts(s.Apply("-replace=" + resetAddress))
	s.WriteFile("main.tf", strings.Replace(s.ReadFile("main.tf"), `"test"`, `"renamed"`, 1))
	adopts(s.Apply())
	s.expectWrites(counts{"ORDERS:0": 1})

	s.reset("topics = { ORDERS = { offsets = { 0 = 10 } } }\ntrigger = \"INC-2\"").Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 2})
	adopts(s.reset(all + `trigger = "INC-1"`).Apply())
	s.expectRollback("ORDERS,0,100\n")
	s.Plan().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 2})
}

func TestPipelinesThatStartOneResetTogetherWriteItOnce(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100, 100)
	pipelines := []*story{s.reset(incident), s.otherPipeline().reset(incident), s.otherPipeline().reset(incident)}
	race(pipelines...)

	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
	require.True(t, s.results().Complete)
	for _, other := range pipelines[1:] {
		require.Equal(t, s.results(), other.results())
	}
}

func TestDifferentResetsOfOnePartitionTakeTurns(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	other := s.otherPipeline().reset(shiftBack + `trigger = "INC-2"`)
	race(s.reset(incident), other)

	s.expectStarts(offsets{"ORDERS:0": 40})
	require.ElementsMatch(t, []string{s.named("ORDERS,0,100\n"), s.named("ORDERS,0,70\n")}, []string{s.results().RollbackCSV, other.results().RollbackCSV})
}

func TestTwoResetsShareATriggerOnlyWhereTheirEntriesDiffer(t *testing.T) {
	t.Parallel()
	for name, keeping := range map[string]func(*story) *story{"with a journal": (*story).journaled, "without": (*story).withoutJournal} {
		t.Run(name, func(t *testing.T) {
			s := keeping(newStory(t))
			s.seed(s.orders, 100, 100)
			both := func(offsets string) *story {
				s.WriteFile("main.tf", s.named(resetBlock("topics = { ORDERS = { offsets = { 0 = 40 } } }\ntrigger = 1")+`
					resource "share_group_offset_reset" "other" {
					  group_id   = "GROUP"
					  topics     = { ORDERS = { offsets = { `+offsets+` } } }
					  trigger    = 1
					  depends_on = [share_group_offset_reset.test]
					}`))
				return s
			}
			both("0 = 20").Apply().Exits(1)
			both("1 = 20").Apply().Exits(0)
			s.expectStarts(offsets{"ORDERS:0": 40, "ORDERS:1": 20})
			s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
		})
	}
}

func TestADecisionIsSpentForGood(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100, 100)
	s.inject(kafkatest.Alter, 2, kafkatest.DropRequest)
	decide := func(decision string) *story {
		return s.reset(incident + fmt.Sprintf(`resolve = { "ORDERS:0" = %q, "ORDERS:1" = "accept" }`, decision))
	}
	s.reset(incident).Apply().Exits(1)
	decide("retry").Apply().Fails("may or may not")

	s.loseState().Apply().Fails(s.named("ORDERS:0 is held"), `"retry:2"`)
	s.expectOutcomes(texts{"ORDERS:0": "unknown", "ORDERS:1": "accepted"})
	require.Len(t, s.kafka.Requests(kafkatest.Alter, s.group), 2)

	decide("retry:2").loseState().Apply().Exits(0)
	s.loseState().Apply().Exits(0)
	require.True(t, s.results().Complete)
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAnotherPipelinesProgressIsAdopted(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.inject(kafkatest.Alter, 1, kafkatest.DropRequest)
	s.reset(incident).Apply().Exits(1)
	s.untaint().otherPipeline().reset(incident + `resolve = { "ORDERS:0" = "retry" }`).Apply().Exits(0)

	s.Apply().Exits(0)
	s.expectOutcomes(texts{"ORDERS:0": "succeeded"})
	s.Plan().Quiet()
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestARefusalIsRetriedWithItsFirstOffsetAfterLostState(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 20)
	s.refused("topics = { ORDERS = { to = \"latest\" } }\ntrigger = \"INC-1\"")
	s.kafka.Produce(t, s.orders, 0, 50)
	s.Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 100})
}

func TestAJournalIsFilledFromAReleasedStateAndRefilled(t *testing.T) {
	s := newStory(t).journaled().openReleased("record-format-1/finished")
	want := s.results()
	s.Plan().Exits(2).Warns("is copied to the journal", "writes no offset")
	s.Apply("-refresh=false").Exits(0)
	s.Plan().Quiet()

	s.kafka.DeleteTopic(t, s.journal())
	s.Apply().Exits(0).Warns("has been deleted since the last apply")
	s.Plan().Quiet()

	s.loseState().Apply().Exits(0).Warns("Not written again", "an earlier release")
	require.Equal(t, want, s.results())
	s.expectWrites(counts{})
}

func TestAnOutcomeThatCannotBeStoredIsAddedLater(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 70)
	var grant func()
	s.inject(kafkatest.Alter, 1, kafkatest.After(func() { grant = s.kafka.DenyTopic(t, kadm.OpWrite, s.journal()) }))
	// No read-back could tell that this was written.
	s.reset("topics = { ORDERS = { to_offset = 70 } }\ntrigger = \"INC-1\"").Apply().Exits(0).Warns("The results were not recorded", "WRITE on topic")
	require.True(t, s.results().Complete)
	require.False(t, s.audit("")[0].Complete)

	grant()
	s.Apply().Exits(0)
	require.True(t, s.audit("")[0].Complete)
	s.loseState().Apply().Exits(0)
	s.expectOutcomes(texts{"ORDERS:0": "succeeded"})
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestALostReplyToAnIntentLeavesACopyThatCountsOnce(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.faultAppends(0, 1, kafkatest.DropReply)
	s.reset(incident).Apply().Exits(0)
	require.Len(t, s.kafka.Records(t, s.journal()), 3)
	require.Len(t, s.audit(""), 1)
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAFinishedResetDoesNotReadTheJournal(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.WriteFile("main.tf", s.named(resetBlock("count = 5\ntopics = { ORDERS = { to_offset = 10 } }\ntrigger = count.index")))
	s.Apply().Exits(0)
	fetched := s.journalRequests(kafkatest.Fetch)

	s.Plan().Quiet()
	require.Equal(t, fetched, s.journalRequests(kafkatest.Fetch))
	require.Len(t, s.kafka.Records(t, s.journal()), 10, "an intent and an outcome for each")
}

func TestAnActionWithATriggerRunsOnceOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newStory(t)
	s.seed(s.orders, 100)
	configure := func(resolve string) {
		s.WriteFile("main.tf", s.named("action \"share_group_offset_reset\" \"replay\" {\n config {\n group_id = \"GROUP\"\n"+incident+resolve+"\n }\n}"))
	}
	configure("")
	s.withoutJournal().Plan(invoke).Warns("do nothing in an action without a journal")

	s.inject(kafkatest.Alter, 1, kafkatest.DropRequest)
	s.journaled().Apply(invoke).Fails("may or may not", s.named(`resolve = { "ORDERS:0" = "retry" }`))
	s.Apply(invoke).Fails("is held")
	configure(`resolve = { "ORDERS:0" = "retry" }`)
	s.Apply(invoke).Exits(0)
	again := s.Apply(invoke).Exits(0).Warns("Not written again")
	require.Contains(t, strings.Join(again.Messages, "\n"), s.named("ORDERS,0,100"))
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAJournalTopicThatIsKnownOnlyAtApply(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.reset(incident).Apply().Exits(0)
	s.journaled().WriteFile("provider.tf", strings.Replace(s.ReadFile("provider.tf"), strconv.Quote(s.journal()), "terraform_data.journal.output", 1)+
		fmt.Sprintf(`resource "terraform_data" "journal" { input = %q }`, s.journal()))
	s.reset(incident + "max_skip = 5").Apply().Exits(0)
	s.Plan().Quiet()
	require.Len(t, s.journaled().audit(""), 1)
}

func TestAnEntryIsAdoptedHoweverItsPartitionWasSelected(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100, 100)
	s.reset("topics = { ORDERS = { shift_by = -30, partitions = [0] } }\ntrigger = \"INC-1\"").Apply().Exits(0)
	s.loseState().reset("all_topics = { shift_by = -30 }\ntrigger = \"INC-1\"").Apply().Exits(0).Warns(s.named("this reset is already done in ORDERS:0"))
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
}
