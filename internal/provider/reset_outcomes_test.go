package provider_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestAnAlterThatLandsWithAnErrorIsReadBackAndWrittenOnce(t *testing.T) {
	t.Parallel()
	for _, code := range []*kerr.Error{kerr.UnknownServerError, kerr.CoordinatorLoadInProgress, {Code: 999, Message: "from the future"}} {
		t.Run(code.Message, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 100)
			s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Topic: s.orders, Times: 1, Effect: kafkatest.FailAfterApplying(code)})

			s.reset(`topics = { ORDERS = { shift_by = -30 } }`).Apply().Exits(0)
			s.expectOutcomes(texts{"ORDERS:0": "succeeded"})
			s.Apply().Quiet()
			s.expectWrites(counts{"ORDERS:0": 1})
		})
	}
}

func TestAVagueCodeWithNoWriteToSeeIsHeld(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.inject(kafkatest.Alter, 1, kafkatest.Reject(kerr.UnknownServerError))
	s.reset(`topics = { ORDERS = { shift_by = -30 } }`).Apply().Fails("may or may not have been reset: UNKNOWN_SERVER_ERROR")
	s.Apply().Fails("is held")
	s.expectWrites(counts{})
}

func TestAnOffsetThatKafkaFailsToReadIsNotTakenForDeleted(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 70)
	held := kafkatest.NewBarrier(t)
	s.inject(kafkatest.Delete, 1, held.HoldBefore)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Delete, Group: s.group, Topic: s.orders, Times: 1, Effect: kafkatest.Reject(kerr.UnknownServerError)})

	run := s.reset(`topics = { ORDERS = { delete = true } }`).StartApply()
	<-held.Reached()
	heal := s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Group: s.group, Effect: kafkatest.NoOffsetAfter(0)})
	held.Release()
	run.Wait()
	heal()

	s.expectOutcomes(texts{"ORDERS": "unknown"})
	s.expectStarts(offsets{"ORDERS:0": 70})
}

func TestADeleteWithATopLevelErrorIsSettledByReadingIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		effect            kafkatest.Effect
		outcome, rollback string
	}{
		"gone":                    {kafkatest.FailAfterApplying(kerr.UnknownServerError), "succeeded", "ORDERS,0,70\nPAYMENTS,0,5\n"},
		"gone, and asks a resend": {kafkatest.FailAfterApplying(kerr.NotCoordinator), "succeeded", "ORDERS,0,70\nPAYMENTS,0,5\n"},
		"intact":                  {kafkatest.Reject(kerr.UnknownServerError), "unknown", "ORDERS,0,70\nPAYMENTS,0,5\n"},
		"intact, and may follow":  {kafkatest.Reject(kerr.RequestTimedOut), "unknown", "ORDERS,0,70\nPAYMENTS,0,5\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 70)
			s.seed(s.payments, 5)
			s.inject(kafkatest.Delete, 1, c.effect)
			s.reset(`topics = { ORDERS = { delete = true }, PAYMENTS = { to = "latest" } }`).Apply()
			s.expectOutcomes(texts{"ORDERS": c.outcome, "PAYMENTS:0": "succeeded"})
			s.expectRollback(c.rollback)
			require.Len(t, s.kafka.Requests(kafkatest.Delete, s.group), 1)
		})
	}
}

// A fault of metadata is for the whole cluster, so this test has its own.
func TestMetadataWithoutAClusterIsAskedForAgain(t *testing.T) {
	t.Parallel()
	s := storyOn(t, kafkatest.New(t, kafkatest.Options{Version: kafkatest.VersionFromEnv()}))
	s.resetTo40()
	for _, effect := range []kafkatest.Effect{kafkatest.AskForNewBootstrap, kafkatest.NoBrokers} {
		for skip := range 2 { // At first contact, and after it.
			fault := kafkatest.Fault{API: kafkatest.Metadata, Skip: skip, Times: 3, Effect: effect}
			s.WriteFile("fleet.tf", "")
			s.kafka.Inject(t, fault)
			s.Plan("-refresh-only").Quiet()

			s.WriteFile("fleet.tf", `data "share_group_offsets" "fleet" { group_pattern = "." }
				output "groups" { value = keys(data.share_group_offsets.fleet.results) }`)
			s.kafka.Inject(t, fault)
			s.Apply("-refresh=false").Quiet()
			require.Equal(t, []string{s.group}, clitest.Output[[]string](s.Workspace, "groups"))
			s.WriteFile("fleet.tf", "")
			s.Apply().Exits(0)
		}
	}
}

func TestAWrittenOffsetThatReadsAsNoneMayBeKafkasFailure(t *testing.T) {
	s := newStory(t)
	s.resetTo40()
	remove := s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Group: s.group, Effect: kafkatest.NoOffsetAfter(0)})
	warning := s.Plan("-refresh-only").Warns(s.named("Drift in ORDERS:0"), "Kafka may be failing to read it").Find("warning")
	require.NotContains(t, warning.Detail, "trigger")

	remove()
	s.kafka.DeleteOffsets(t, s.group, s.orders)
	s.Plan("-refresh-only").Warns(s.named("Drift in ORDERS:0"), "offset is gone")
}
