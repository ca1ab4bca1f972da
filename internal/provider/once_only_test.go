package provider_test

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// killAfterTheWrite has the provider's default settings, and leaves no state.
func (s *story) killAfterTheWrite(args ...string) {
	s.t.Helper()
	barrier := kafkatest.NewBarrier(s.t)
	s.inject(kafkatest.Alter, 1, barrier.HoldAfter)
	running := s.StartApply(args...)
	<-barrier.Reached()
	running.SignalAll(syscall.SIGKILL)
	running.Wait()
	s.loseState()
}

func TestASavedPlanThatWasKilledIsNotWrittenAgainOnceConsumersHaveResumed(t *testing.T) {
	t.Parallel()
	for _, trigger := range []string{`trigger = "INC-1"`, ""} {
		t.Run(trigger, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 100)
			s.reset(shiftBack + trigger + "\n" + `timeouts { create = "8s" }`).save()
			s.killAfterTheWrite(savedPlan)
			s.kafka.Consume(t, s.group, s.orders, 30)

			result := s.applySaved().Fails(s.named("ORDERS:0 is held"), "may have been killed")
			require.NotContains(t, result.Output, "Not written again", "there is one account of it")
			require.Nil(t, result.Find("warning", "is held"))
			s.expectWrites(counts{"ORDERS:0": 1})
		})
	}
}

func TestAPartialFailureExitsOneUntilItIsSettled(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	grant := s.kafka.DenyTopic(t, kadm.OpRead, s.payments)
	s.reset("all_topics = { shift_by = -30 }")
	s.WriteFile("other.tf", `resource "terraform_data" "other" {}`)
	for range 3 {
		s.Apply().Fails(s.named("PAYMENTS:0 was not reset: TOPIC_AUTHORIZATION_FAILED"))
	}
	require.NotNil(t, s.Instance("terraform_data.other"))

	grant()
	s.Apply().Exits(0)
	s.Plan().Quiet()
	s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:0": 1})
	require.Equal(t, kafkatest.Received{s.payments + ":0": kafkatest.Span(70, 99)}, s.kafka.Drain(t, s.group, s.payments, 30))
}

func TestAfterAFirstApplyThatFailedInPartNothingIsWrittenTwice(t *testing.T) {
	t.Parallel()
	const both, createsFirst = "all_topics = { shift_by = -30 }\n", "lifecycle { create_before_destroy = true }\n"
	for name, journal := range map[string]struct {
		setUp, spoil func(s *story)
		why          string
	}{
		"with a journal": {func(s *story) { s.journaled() }, func(*story) {}, ""},
		"without":        {func(s *story) { s.withoutJournal() }, func(*story) {}, "The journal is off"},
		"deleted":        {func(s *story) { s.journaled() }, func(s *story) { s.kafka.DeleteTopic(s.t, s.journal()) }, "The journal does not have it"},
		"denied":         {func(s *story) { s.journaled() }, func(s *story) { s.kafka.DenyTopic(s.t, kadm.OpRead, s.journal()) }, "READ on topic"},
	} {
		for manner, c := range map[string]struct {
			configure func(s *story)
			args      []string
		}{
			"direct":                {func(s *story) { s.reset(both + "trigger = 1") }, nil},
			"pinned, no refresh":    {func(s *story) { s.pinned(both, "trigger = 1") }, []string{"-refresh=false"}},
			"create_before_destroy": {func(s *story) { s.reset(both + createsFirst) }, nil},
			"both":                  {func(s *story) { s.reset(both + createsFirst + "trigger = 1") }, []string{"-refresh=false"}},
		} {
			t.Run(name+", "+manner, func(t *testing.T) {
				s := newStory(t)
				journal.setUp(s)
				s.seed(s.orders, 100)
				s.seed(s.payments, 100)
				c.configure(s)
				grant := s.kafka.DenyTopic(t, kadm.OpRead, s.payments)
				s.Apply().Fails("tainted")
				grant()
				journal.spoil(s)

				if journal.why != "" {
					s.Apply(c.args...).Fails(s.named("already written ORDERS:0"), journal.why, "terraform untaint", "change trigger")
					s.expectWrites(counts{"ORDERS:0": 1})
					s.untaint()
				}
				if name == "denied" {
					s.Apply(c.args...).Fails("journal_enabled = false", "Nothing was written")
					s.withoutJournal()
				}
				s.Apply(c.args...).Exits(0)
				s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:0": 1})
				s.expectRollback("ORDERS,0,100\nPAYMENTS,0,100\n")
			})
		}
	}
}

func TestATargetIsNotCorrectedUnderItsTrigger(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 70)
	to := func(offset int) *story {
		return s.reset(fmt.Sprintf("topics = { ORDERS = { to_offset = %d } }\ntrigger = \"INC-1\"", offset))
	}
	to(40).Apply().Exits(0)
	to(20).Apply().Fails(s.named("ORDERS:0 cannot be reset"), "to_offset = 40", "change trigger")
	s.expectRollback("ORDERS,0,70\n")
	to(20).loseState().Apply().Fails("already used with another target")

	to(40).Apply().Exits(0)
	s.expectRollback("ORDERS,0,70\n")
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAMigrationWithoutATriggerIsNotRepeatedAfterLostState(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.kafka.SetOffsets(t, s.group+"-old", s.orders, 30)
	s.reset("create_group = true\nall_topics = { from_group = \"GROUP-old\" }").Apply().Exits(0)
	ranAt := s.results().RanAt.Format(time.RFC3339)
	s.kafka.Consume(t, s.group, s.orders, 70)

	s.loseState().Apply().Fails(s.named("ORDERS:0 has been reset before"), ranAt, "remove the block", "set trigger")
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestATopicThatIsCreatedAgainIsAnotherEntry(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.reset(incident).Apply().Exits(0)
	s.kafka.DeleteTopic(t, s.orders)
	s.seed(s.orders, 60, 60)

	s.Apply().Exits(0).Warns("topic_recreated")
	s.expectWrites(counts{"ORDERS:0": 1})
	s.loseState().Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 30, "ORDERS:1": 30})
	s.expectRollback("ORDERS,0,60\nORDERS,1,60\n")
	require.Len(t, s.audit(`group_pattern = "^GROUP$"`), 2)
}

func TestARetryNeverCarriesItsOffsetIntoAnotherLog(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	const both = "all_topics = { shift_by = -30 }\n"
	s.withoutPayments(both).Exits(1)
	s.untaint().kafka.DeleteTopic(t, s.payments)
	s.seed(s.payments, 40)

	s.Apply().Fails(s.named("PAYMENTS:0 is held: the topic has been deleted and created again"))
	s.reset(both+`resolve = { "PAYMENTS:0" = "retry" }`).Apply().Fails("means nothing in this log", "change trigger")
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAJournalThatIsMirroredSaysNothingOfTheOtherCluster(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.reset(incident).Apply().Exits(0)

	mirror := *s
	mirror.kafka = kafkatest.New(t, kafkatest.Options{Version: kafkatest.VersionFromEnv()})
	mirror.kafka.CreateTopicWith(t, s.journal(), 1, soundJournal())
	mirror.kafka.Append(t, s.journal(), s.kafka.Records(t, s.journal())...)
	mirror.seed(s.orders, 60)
	mirror.journaled().loseState().Apply().Exits(0)
	mirror.expectStarts(offsets{"ORDERS:0": 30})
	mirror.expectRollback("ORDERS,0,60\n")
}

func TestAJournalThatIsCopiedBehindAnotherRecordForgetsNoRun(t *testing.T) {
	copyBehindARecord := func(s *story) {
		records := s.kafka.Records(s.t, s.journal())
		s.kafka.DeleteTopic(s.t, s.journal())
		s.kafka.CreateTopicWith(s.t, s.journal(), 1, soundJournal())
		s.kafka.Append(s.t, s.journal(), append([]kafkatest.Record{{Value: "hello"}}, records...)...)
	}
	t.Parallel()
	t.Run("one that was killed", func(t *testing.T) {
		s := newStory(t).journaled()
		s.seed(s.orders, 100)
		s.reset(incident).Apply().Exits(0)
		s.reset(shiftBack + `trigger = "INC-2"`).killAfterTheWrite()
		copyBehindARecord(s)
		s.Apply().Exits(0)
		s.expectWrites(counts{"ORDERS:0": 2})
	})
	t.Run("one of format 1", func(t *testing.T) {
		s := newStory(t).openReleased("record-format-2/direct-corrected").withItsJournal()
		copyBehindARecord(s.story)
		s.loseState().Apply().Exits(0).Warns("Not written again")
		s.expectWrites(counts{})
	})
}

func TestALapseDoesNotHideAnEarlierSuccess(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.reset(incident + continuing).Apply().Exits(0)
	want := s.results()

	grant := s.kafka.DenyTopic(t, kadm.OpRead, s.journal())
	s.loseState().Apply().Exits(0).Warns("went on without")
	s.Plan().Exits(0)
	grant()
	s.Apply().Exits(0).Warns("Not written again")
	require.Equal(t, want, s.results())
	s.Plan().Quiet()
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAWriteIsNotSentAgainOnceAMemberHasComeAndGone(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.inject(kafkatest.Alter, 1, kafkatest.After(func() { s.kafka.Consume(t, s.group, s.orders, 30) }))
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Topic: s.orders, Times: 1, Effect: kafkatest.FailAfterApplying(kerr.NotCoordinator)})

	s.reset(incident).Apply().Fails(s.named("ORDERS:0 may or may not have been reset: NOT_COORDINATOR"))
	require.Len(t, s.kafka.Requests(kafkatest.Alter, s.group), 1)
}

func TestAnEarlierWriteThatCanStillLandIsNamedAndFoundAsDrift(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	late := kafkatest.NewBarrier(t)
	s.inject(kafkatest.Alter, 1, late.HoldBefore)
	s.reset(incident + `timeouts { create = "5s" }`).Apply().Fails("may or may not")

	newer := s.otherPipeline().reset("topics = { ORDERS = { to_offset = 20 } }\ntrigger = \"INC-2\"")
	warning := []string{s.named("An earlier write may still land in ORDERS:0"), `Trigger "INC-1"`, "offset 70"}
	newer.Plan("-out=" + savedPlan).Warns(warning...)
	newer.applySaved().Exits(0).Warns(warning...)
	newer.Plan("-refresh-only").Quiet()

	late.Release()
	<-late.Passed()
	newer.Plan("-refresh-only").Warns(s.named("Drift in ORDERS:0"), "reset_elsewhere")
}

func TestAJournalOfAnyLengthIsStreamed(t *testing.T) {
	s := newMeteredStory(t).journaled()
	s.seed(s.orders, 100)
	s.reset(incident).Apply().Exits(0)
	model := s.kafka.Records(t, s.journal())
	ids := recordID.FindAllStringSubmatch(model[0].Value+model[1].Value, -1)
	for batch := range 26 {
		var records []kafkatest.Record
		for n := batch * 10_000; n < (batch+1)*10_000; n++ {
			group := fmt.Sprint("other-", n%50_000)
			anew := strings.NewReplacer(s.group, group, "INC-1", fmt.Sprint("INC-", n), ids[0][1], fmt.Sprint("intent-", n), ids[len(ids)-1][1], fmt.Sprint("outcome-", n))
			records = append(records, kafkatest.Record{Key: group, Value: anew.Replace(model[0].Value)}, kafkatest.Record{Key: group, Value: anew.Replace(model[1].Value)})
		}
		s.kafka.Append(t, s.journal(), records...)
	}

	s.WriteFile("audit.tf", s.named(`data "share_group_resets" "test" { group_pattern = "^GROUP$" }`))
	s.underCap(func() { s.loseState().Apply().Exits(0).Warns("Not written again") })
	require.Len(t, clitest.Attributes[struct{ Runs []auditedRun }](s.Workspace, "share_group_resets.test").Runs, 1)
	s.expectWrites(counts{"ORDERS:0": 1})
}

var recordID = regexp.MustCompile(`"id":"(\w+)"`)
