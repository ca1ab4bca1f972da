package provider_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// refused applies a configuration that passes the check, and to which Kafka says no.
func (s *story) refused(arguments string) {
	s.t.Helper()
	s.inject(kafkatest.Alter, 1, kafkatest.Reject(kerr.GroupAuthorizationFailed))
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

func TestARefusedTriggerKeepsThePriorStateAndCanBeBackedOut(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.reset(incident).Apply().Exits(0)
	prior := s.results()

	s.refused(shiftBack + `trigger = "INC-2"`)
	require.Equal(t, prior, s.results())
	s.reset(incident).Plan().Quiet()
	s.reset(shiftBack).Apply().Quiet()
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestARetryAfterARefusalRollsBackToWhereItFoundTheGroup(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.kafka.CreateTopic(t, s.payments, 1, 100)
	const topics = "topics = { ORDERS = { to_offset = 40 }, PAYMENTS = { to_offset = 40 } }\n"
	s.withoutPayments(topics).Exits(1)
	s.kafka.SetOffsets(t, s.group, s.payments, 80)

	s.reset(topics + `resolve = { "PAYMENTS:0" = "retry" }`).Apply().Exits(0)
	s.expectRollback("ORDERS,0,100\nPAYMENTS,0,80\n")
}

func TestARetryAfterADoubtKeepsTheFirstRollback(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	const topics = "topics = { ORDERS = { to_offset = 40 } }\n"
	s.inject(kafkatest.Alter, 1, kafkatest.DropRequest)
	s.reset(topics).Apply().Exits(1)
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
	printed := s.Apply().Exits(1).Find("error", "can be undone")
	require.NotNil(t, printed)
	require.True(t, strings.HasSuffix(printed.Detail, s.named(":\n\n  ORDERS,0,60")), printed.Detail)
	require.Equal(t, s.named("ORDERS,0,60\n"), s.saveRollback())
}

func TestWithoutAJournalAFirstRunThatFindsItsTargetWarnsOfItsRollback(t *testing.T) {
	s := newStory(t).withoutJournal()
	s.seed(s.orders, 40, 100)
	result := s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Apply().Exits(0).Warns(s.named("Already at the target: ORDERS:0 ("), "rollback")
	require.Nil(t, result.Find("warning", "Already at the target", s.named("ORDERS:1")))
}

func TestTwoResetsOfOnePartitionWarn(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 100)
	s.WriteFile("main.tf", s.named(resetBlock("topics = { ORDERS = { to = \"earliest\" } }\ntrigger = 1")+`
		resource "share_group_offset_reset" "other" {
		  group_id = "GROUP"
		  topics   = { ORDERS = { offsets = { 1 = 0 } } }
		  trigger  = 2
		}`))
	result := s.Apply().Exits(0).Warns(s.named("ORDERS:1 was reset twice"), `to = "earliest"`, "to_offset = 0")
	require.Nil(t, result.Find("warning", s.named("ORDERS:0 was reset twice")))
}

func TestWithoutAJournalARevertIsRefused(t *testing.T) {
	s := newStory(t).withoutJournal()
	s.seed(s.orders, 100)
	s.reset(incident).Apply().Exits(0).Warns("The journal is off", "journal_enabled = false")
	ranAt := s.results().RanAt.Format(time.RFC3339)
	s.reset(shiftBack + `trigger = "INC-2"`).Apply().Exits(0)
	s.Plan().Quiet()

	s.reset(incident).Apply().Fails("this trigger has been used before", `Trigger "INC-1" ran at `+ranAt, "put the newer trigger back")
	s.expectWrites(counts{"ORDERS:0": 2})
}

func TestAResetSaysWhenItRanAndHowFarItWent(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 10)
	s.seed(s.payments, 100)
	started := time.Now().Truncate(time.Second)
	s.withoutPayments("all_topics = { to_offset = 40 }\nmax_skip = 30").Exits(1)
	require.WithinRange(t, *s.results().RanAt, started, time.Now())
	require.Equal(t, []int64{60, 30}, []int64{*s.results().Replayed, *s.results().Skipped}, "what was refused went nowhere")

	s.Apply().Exits(0)
	require.EqualValues(t, 120, *s.results().Replayed)
}
