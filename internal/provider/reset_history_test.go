package provider_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// refused applies a configuration that passes the check, and to which Kafka says no.
func (s *story) refused(arguments string) {
	s.t.Helper()
	grant := s.kafka.DenyGroup(s.t, kadm.OpRead, s.group)
	defer grant()
	s.reset(arguments).Apply().Fails("GROUP_AUTHORIZATION_FAILED")
}

// withoutPayments applies a configuration whose writes to payments are denied.
func (s *story) withoutPayments(arguments string) clitest.Result {
	s.t.Helper()
	grant := s.kafka.DenyTopic(s.t, kadm.OpRead, s.payments)
	defer grant()
	return s.reset(arguments).Apply()
}

func (s *story) expectRollback(csv string) {
	s.t.Helper()
	require.Equal(s.t, s.named(csv), s.results().RollbackCSV, "rollback_csv")
}

func TestRemovingARefusedTriggerGoesOnWithTheRunBeforeIt(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	shift := "topics = { ORDERS = { shift_by = -30 }, PAYMENTS = { shift_by = -30 } }\n"
	s.withoutPayments(shift).Exits(0)

	s.refused(shift + `trigger = "INC-2"`)
	s.reset(shift).Apply().Exits(0)

	s.expectStarts(offsets{"ORDERS:0": 70, "PAYMENTS:0": 70})
	s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:0": 1})
	s.expectRollback("ORDERS,0,100\nPAYMENTS,0,100\n")
}

func TestRemovingARefusedTriggerDoesNotResolveItsTargetAnew(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	s.reset("all_topics = { to_offset = 20 }\ntrigger = \"INC-1\"").Apply().Exits(0)
	const latest = "all_topics = { to = \"latest\" }\n"
	s.refused(latest + `trigger = "INC-2"`)
	s.kafka.Consume(t, s.group, s.orders, 10)
	s.kafka.Produce(t, s.orders, 0, 500)
	s.kafka.Produce(t, s.payments, 0, 500)

	s.reset(latest).Apply().Warns("is cancelled", "the cancelled one too, writes every entry")

	s.expectOutcomes(texts{"ORDERS:0": "failed", "PAYMENTS:0": "succeeded"})
	s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:0": 2})
	require.EqualValues(t, 100, s.kafka.StartOffsets(t, s.group)[s.payments+":0"], "the offset that it first resolved to")
}

func TestUndoingARefusedEditTakesInNoNewTopicOrPartition(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	s.reset(`all_topics = { to = "earliest" }`).Apply().Exits(0)
	s.seed(s.payments, 50)
	s.kafka.GrowTopic(t, s.orders, 2)

	s.refused(`all_topics = { to = "latest" }`)
	s.expectOutcomes(texts{"ORDERS:0": "failed", "ORDERS:1": "failed", "PAYMENTS:0": "failed"})
	s.reset(`all_topics = { to = "earliest" }`).Apply().Exits(0)

	s.expectWrites(counts{"ORDERS:0": 1})
	s.expectOutcomes(texts{"ORDERS:0": "succeeded"})
}

func TestUndoingARefusedEditLeavesAnEntryAcceptedOrHeld(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	s.seed(s.payments, 50, 50)
	const original = "topics = { ORDERS = { to_offset = 10 }, PAYMENTS = { to_offset = 10 } }\n"
	const decided = original + `resolve = { "PAYMENTS:0" = "accept" }`
	s.withoutPayments(original).Exits(0)
	s.kafka.SetOffsets(t, s.group, s.payments, 50, 60)
	s.reset(decided).Apply().Fails(s.named("PAYMENTS:1 is held"))

	s.refused(strings.Replace(decided, "PAYMENTS = { to_offset = 10", "PAYMENTS = { to_offset = 20", 1))
	s.kafka.SetOffsets(t, s.group, s.payments, 50, 50) // Only the hold can now stop a retry.
	s.reset(decided).Apply().Exits(0).Warns(s.named("PAYMENTS:1 is held"))

	s.expectWrites(counts{"ORDERS:0": 1})
	s.expectOutcomes(texts{"ORDERS:0": "succeeded", "PAYMENTS:0": "accepted", "PAYMENTS:1": "failed"})
}

func TestARefusedCorrectionOrTriggerKeepsTheRollback(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	s.reset(`topics = { ORDERS = { to = "latest" } }`).Apply().Exits(0)

	for _, edit := range []string{`topics = { ORDERS = { to_offset = 50 } }`, "topics = { ORDERS = { to = \"latest\" } }\ntrigger = \"2\""} {
		s.refused(edit)
		s.expectRollback("ORDERS,0,20\n")
		require.Equal(t, keys(s, offsets{"ORDERS:0": 20}), s.results().PreviousOffsets)
	}
}

func TestARefusedTriggerPutsNoRemovedEntryBackInTheRollback(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 10)
	s.reset(`topics = { PAYMENTS = { to_offset = 90 } }`).Apply().Exits(0)
	const shift = "topics = { ORDERS = { shift_by = -30 } }\n"
	s.reset(shift).Apply().Exits(0)

	s.refused(shift + `trigger = "INC-2"`)
	s.expectRollback("ORDERS,0,100\n")
}

func TestARetryAfterARefusalRollsBackToWhereItFoundTheGroup(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.kafka.CreateTopic(t, s.payments, 1, 100)
	const topics = "topics = { ORDERS = { to_offset = 40 }, PAYMENTS = { to_offset = 40 } }\n"
	s.withoutPayments(topics).Exits(0)
	s.kafka.SetOffsets(t, s.group, s.payments, 80)

	s.reset(topics + `resolve = { "PAYMENTS:0" = "retry" }`).Apply().Exits(0)
	s.expectRollback("ORDERS,0,100\nPAYMENTS,0,80\n")
}

func TestARetryAfterADoubtKeepsTheFirstRollback(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	const topics = "topics = { ORDERS = { to_offset = 40 } }\n"
	s.inject(kafkatest.Alter, 1, kafkatest.DropRequest)
	s.reset(topics).Apply().Exits(0)
	s.kafka.SetOffsets(t, s.group, s.orders, 40) // As if it had landed late.

	s.reset(topics + `resolve = { "ORDERS:0" = "retry" }`).Apply().Exits(0)
	s.expectRollback("ORDERS,0,100\n")
}

func TestASecondIncidentThatFailsInPartGivesItsOwnRollback(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	incident := func(trigger string, offset int) {
		s.WriteFile("main.tf", s.named(fmt.Sprintf(`
			resource "share_group_offset_reset" "replay" {
			  group_id   = "GROUP"
			  all_topics = { to_offset = %d }
			  trigger    = %q
			}`, offset, trigger)))
	}
	incident("INC-1", 60)
	s.Apply().Exits(0)

	incident("INC-2", 20)
	s.kafka.DenyTopic(t, kadm.OpRead, s.payments)
	printed := s.Apply().Exits(1).Find("error", "can be rolled back")
	require.NotNil(t, printed)
	require.True(t, strings.HasSuffix(printed.Detail, s.named(":\n\n  ORDERS,0,60")), printed.Detail)
	require.Equal(t, s.named("ORDERS,0,60\n"), s.saveRollback())
}

func TestAFirstRunThatFindsItsTargetWarnsOfItsRollback(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 40, 100)
	result := s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Apply().Exits(0).Warns(s.named("Already at the target: ORDERS:0 ("), "rollback")
	require.Nil(t, result.Find("warning", "Already at the target", s.named("ORDERS:1")))
}

func TestTwoResetsOfOnePartitionWarn(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 100)
	s.WriteFile("main.tf", s.named(resetBlock(`topics = { ORDERS = { to = "earliest" } }`)+`
		resource "share_group_offset_reset" "other" {
		  group_id = "GROUP"
		  topics   = { ORDERS = { offsets = { 1 = 40 } } }
		}`))
	result := s.Apply().Exits(0).Warns(s.named("ORDERS:1 was reset twice"), `to = "earliest"`, "to_offset = 40")
	require.Nil(t, result.Find("warning", s.named("ORDERS:0 was reset twice")))
}

func TestATriggerFromAnEndedRunLooksLikeARevert(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	const topics = "topics = { ORDERS = { shift_by = -10 } }\n"
	s.reset(topics + `trigger = "INC-1"`).Apply().Exits(0)
	ranAt := s.results().RanAt.Format(time.RFC3339)
	require.Nil(t, s.reset(topics+`trigger = "INC-2"`).Apply().Exits(0).Find("warning", "revert"))

	s.reset(topics+`trigger = "INC-1"`).Plan().Exits(2).Warns(`looks like a revert: trigger "INC-1"`, ranAt)
	s.Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 3})
	s.Plan().Quiet()
}

func TestAResetSaysWhenItRanAndHowFarItWent(t *testing.T) {
	s := newStory(t).measurable()
	s.seed(s.orders, 100, 10)
	s.seed(s.payments, 100)
	started := time.Now().Truncate(time.Second)
	s.withoutPayments(`all_topics = { to_offset = 40 }`).Exits(0)
	require.WithinRange(t, *s.results().RanAt, started, time.Now())
	require.Equal(t, []int64{60, 30}, []int64{*s.results().Replayed, *s.results().Skipped}, "what was refused went nowhere")

	s.Apply().Exits(0)
	require.EqualValues(t, 120, *s.results().Replayed)
}

var refusedApplies = flag.Int("refused-applies", 6, "how many refused applies a state's size is measured after")

// Package history's tests show that a log is no larger after 200 refusals than after a few.
func TestAStateDoesNotGrowWithRefusedApplies(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		edit string
		exit int
	}{
		"new triggers":   {"topics = { ORDERS = { shift_by = -1 } }\ntrigger = \"%d\"", 1},
		"lapsed targets": {continuing + "topics = { ORDERS = { shift_by = -%d } }\nout_of_range = \"clamp\"", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, slices.Repeat([]int64{100}, 10)...)
			s.reset(`topics = { ORDERS = { to_offset = 50 } }`).Apply().Exits(0)
			s.kafka.DenyGroup(t, kadm.OpRead, s.group)
			var sizes []int
			for n := range *refusedApplies {
				s.reset(fmt.Sprintf(c.edit, n+1)).Apply().Exits(c.exit)
				sizes = append(sizes, len(s.StateText()))
			}
			t.Logf("%d bytes after one refusal, and %d after %d", sizes[0], sizes[len(sizes)-1], len(sizes))
			require.LessOrEqual(t, slices.Max(sizes), 2*sizes[0])
		})
	}
}
