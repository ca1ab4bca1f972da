package provider_test

import (
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const skip37 = "topics = { ORDERS = { skip = { 0 = [37] } } }\n"

// except lists the offsets from first to last, but for some.
func except(first, last int64, left ...int64) []int64 {
	return slices.DeleteFunc(kafkatest.Span(first, last), func(offset int64) bool { return slices.Contains(left, offset) })
}

func (s *story) expectUnfinished(offsets []int64) {
	s.t.Helper()
	require.Equal(s.t, offsets, s.kafka.Drain(s.t, s.group, s.orders, len(offsets))[s.orders+":0"])
}

func TestASkipTakesOutJustItsRecordsOnce(t *testing.T) {
	t.Parallel()
	const targets = "topics = { ORDERS = { skip = { 0 = [37, 99, 20], 1 = [] } } }\n"
	for name, configure := range map[string]func(s *story){
		"direct":           func(s *story) { s.reset(targets + "trigger = 1") },
		"pinned":           func(s *story) { s.pinned(targets, "trigger = 1") },
		"with a direction": func(s *story) { s.reset(targets + "trigger = 1\ndirection = \"forward_only\"") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 20, 100)
			configure(s)
			s.Apply().Exits(0).Warns("0 to replay, 3 to skip", s.named("never delivered: 20, 37, 99 of ORDERS:0"), s.named("release these unfinished records: 21 to 36, 38 to 98 of ORDERS:0. Each then has a delivery count of 1")).
				Warns("would be dropped, as the group has no dead-letter topic")
			s.expectOutcomes(texts{"ORDERS:0": "succeeded"})
			s.Plan().Quiet()
			s.loseState().Apply().Exits(0).Warns("Not written again")
			s.expectWrites(counts{"ORDERS:0": 1})
			s.expectUnfinished(except(20, 99, 20, 37, 99))
		})
	}
}

func TestAnUndoBringsASkippedRecordBack(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	s.reset(skip37 + "trigger = 1").Apply().Exits(0)
	undone := s.reset("all_topics = { undo = \"1\" }\ntrigger = 2").Apply().Exits(0)
	require.Nil(t, undone.Find("warning", "skipped on purpose"))
	s.expectDelivery(s.orders, 20, 99)
}

func TestAReplayNamesEachRecordThatWasSkippedOnPurpose(t *testing.T) {
	const again = "skipped on purpose would be delivered again: "
	s := newStory(t).journaled()
	s.seed(s.orders, 20)
	s.reset(skip37 + "trigger = 1").Apply().Exits(0)
	s.reset("topics = { ORDERS = { skip = { 0 = [60] } } }\ntrigger = 2").Apply().Exits(0)
	s.kafka.SetOffsets(t, s.group, s.orders, 100)

	other := s.otherPipeline()
	other.reset("all_topics = { to_offset = 30 }\ntrigger = 3").Plan().Warns(again+s.named("37 of ORDERS:0"), `"1"`).Warns(again+"60", `"2"`)
	planned := other.fleet("group_ids = [\"GROUP\"]\nall_topics = { to_offset = 40 }", incident1).Plan().Warns(again + "60")
	require.Nil(t, planned.Find("warning", again+"37"))
	const undoFirst = "all_topics = { undo = \"1\" }\n"
	other.WriteFile("main.tf", s.named(planBlock(undoFirst)+"data \"share_fleet_plan\" \"test\" {\ngroup_ids = [\"GROUP\"]\n"+undoFirst+"}"))
	other.Apply().Exits(0)
	for _, address := range []string{"share_group_offset_plan.test", "share_fleet_plan.test"} {
		markdown := clitest.Attributes[struct{ Markdown string }](other.Workspace, address).Markdown
		require.Contains(t, markdown, again+"60", address)
		require.NotContains(t, markdown, again+"37", address)
	}
	s.withoutJournal().reset("all_topics = { to_offset = 40 }\ntrigger = 3").Plan().Warns(again + "60")
}

func TestASkipThatCannotBeMadeWritesNothing(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 2, 0)
	s.kafka.ProduceBatch(t, s.orders, 2020)
	s.kafka.ProduceBatch(t, s.orders, 480)
	s.kafka.SetOffsets(t, s.group, s.orders, 20)
	s.kafka.DeleteRecords(t, s.orders, 0, 5)
	for offsets, want := range (texts{
		"0 = [2500]":     "offset 2500 is not in the log",
		"0 = [4, 30]":    "offset 4 is not in the log",
		"0 = [18, 19]":   "offsets 18 to 19 are already finished",
		"0 = [30, 2020]": "offset 2020 is too far ahead to skip yet",
		"1 = [30]":       "the group has no offset to skip from",
	}) {
		s.reset("topics = { ORDERS = { skip = { "+offsets+" } } }").Apply().Fails(want, "Nothing was written")
	}
	s.reset(skip37 + "max_skip = 0").Apply().Fails("it would skip 1 offset")
	s.expectWrites(counts{})
	require.Empty(t, s.kafka.Requests(kafkatest.ShareFetch, s.group))
}

func TestAMisspelledSkipIsRefusedAtValidate(t *testing.T) {
	s := newStory(t)
	for targets, want := range (texts{
		"topics = { ORDERS = { skip = [137] } }":                          "a map of lists",
		"topics = { ORDERS = { skip = { 0 = 137 } } }":                    "a list of offsets",
		"topics = { ORDERS = { skip = { 0 = [-1] } } }":                   "a list of offsets",
		"topics = { ORDERS = { skip = { first = [1] } } }":                "partition",
		"topics = { ORDERS = { skip = { 0 = [1] }, partitions = [0] } }":  "already names its partitions",
		"topics = { ORDERS = { skip = { 0 = [1] }, to = \"earliest\" } }": "exactly one target",
		"all_topics = { skip = { 0 = [1] } }":                             "are for one topic",
	}) {
		s.reset(targets).Validate().Fails(want)
	}
}

func TestASkipThatIsCutShortIsHeldAndSaysWhatIsLeft(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	s.inject(kafkatest.ShareAcknowledge, 1, kafkatest.DropRequest)
	s.reset(skip37+"trigger = 1").Apply().Fails(s.named("ORDERS:0 was reset only in part"), "Offsets 37 may not have been skipped")
	s.expectOutcomes(texts{"ORDERS:0": "partial"})
	s.Apply().Fails(s.named("ORDERS:0 is held: it was reset only in part"), "Offsets 37 may not have been skipped")
	s.loseState().Apply().Fails("is held")
	s.expectWrites(counts{"ORDERS:0": 1})

	s.reset(skip37 + "trigger = 1\n" + `resolve = { "ORDERS:0" = "retry" }`).Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 2})
	s.expectUnfinished(except(20, 99, 37))
}

func TestNoSessionFollowsAnAlterInDoubt(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	s.inject(kafkatest.Alter, 1, kafkatest.DropRequest)
	s.reset(skip37).Apply().Fails("may or may not have been reset", "Offsets 37 may not have been skipped")
	require.Empty(t, s.kafka.Requests(kafkatest.ShareFetch, s.group))
}

func TestASkipThatIsKilledAtAnyStepIsNeverTakenForDone(t *testing.T) {
	t.Parallel()
	for name, api := range map[string]kafkatest.API{"alter": kafkatest.Alter, "fetch": kafkatest.ShareFetch, "acknowledgement": kafkatest.ShareAcknowledge} {
		t.Run("after the "+name, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 0)
			s.kafka.Consume(t, s.group, s.orders, 20)
			if s.kafka.Version() >= "4.3" {
				s.kafka.SetGroupConfig(t, s.group, "share.delivery.count.limit", "2")
			}
			barrier := kafkatest.NewBarrier(t)
			s.inject(api, 1, barrier.HoldAfter)
			running := s.reset(skip37 + "trigger = 1\nmax_skip = 38\n" + `timeouts { create = "8s" }`).StartApply()
			<-barrier.Reached()
			running.SignalAll(syscall.SIGKILL)
			running.Wait()
			barrier.Release()

			s.loseState().Apply().Fails(s.named("ORDERS:0 is held"), "Offsets 37 may not have been skipped")
			s.expectWrites(counts{"ORDERS:0": 1})
			received := s.kafka.Drain(t, s.group, s.orders, 79)[s.orders+":0"]
			require.Subset(t, received, except(20, 99, 37))
			require.Equal(t, api != kafkatest.ShareAcknowledge, slices.Contains(received, 37))
		})
	}
}

func TestTheActionSkipsOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newStory(t)
	s.seed(s.orders, 20)
	s.WriteFile("main.tf", s.named("action \"share_group_offset_reset\" \"test\" {\n config {\n group_id = \"GROUP\"\n"+skip37+"}\n}"))
	s.Apply("-invoke=action.share_group_offset_reset.test").Exits(0)
	s.expectUnfinished(except(20, 99, 37))
}
