package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// These tests apply the examples that the docs show.

func TestTheResetAndOffsetsExamples(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, time.Date(2026, 12, 24, 13, 4, 0, 0, time.UTC), time.Date(2026, 12, 24, 13, 5, 0, 0, time.UTC))
	s.kafka.SetOffsets(t, s.group, s.orders, 2)
	s.seed(s.payments, 100, 100)

	s.useExample("resources/share_group_offset_reset/resource.tf")
	s.Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 1, "PAYMENTS:0": 100, "PAYMENTS:1": 100})

	s.useExample("data-sources/share_group_offsets/data-source.tf")
	s.Apply().Quiet()
	lag := clitest.Output[map[string]*int64](s.Workspace, "lag")
	require.Len(t, lag, 2)
	require.Nil(t, lag[s.group+"-audit"])
}

// afterTheDeploy gives a topic 100 records, of which the last 60 are from after the time that the guides replay from.
func (s *story) afterTheDeploy(topic string, finished int) {
	s.t.Helper()
	deploy := time.Date(2026, 12, 24, 13, 5, 0, 0, time.UTC)
	s.kafka.CreateTopicWith(s.t, topic, 1, map[string]string{"retention.ms": "-1"})
	s.kafka.ProduceAt(s.t, topic, 0, slices.Concat(slices.Repeat([]time.Time{deploy.Add(-time.Hour)}, 40), slices.Repeat([]time.Time{deploy}, 60))...)
	s.kafka.SetOffsets(s.t, s.group, topic, 0)
	s.kafka.Consume(s.t, s.group, topic, finished)
}

// expectDelivery has a consumer take all that the group has left in a topic of one partition.
func (s *story) expectDelivery(topic string, first, last int64) {
	s.t.Helper()
	require.Equal(s.t, kafkatest.Span(first, last), s.kafka.Drain(s.t, s.group, topic, int(last-first+1))[topic+":0"])
}

// behindOnPayments leaves the group 30 records short of any time that an example replays from.
func (s *story) behindOnPayments() (expectNoneDropped func()) {
	s.t.Helper()
	s.kafka.CreateTopicWith(s.t, s.payments, 1, map[string]string{"retention.ms": "-1"})
	s.kafka.ProduceAt(s.t, s.payments, 0, append(hourly(0, 40), time.Now())...)
	s.kafka.SetOffsets(s.t, s.group, s.payments, 10)
	return func() { s.expectDelivery(s.payments, 10, 40) }
}

func TestTheReplayGuideThenTheRollbackGuide(t *testing.T) {
	s := newStory(t)
	s.afterTheDeploy(s.orders, 100)
	s.useExample("guides/replay/replay.tf")
	s.Apply().Exits(0).Warns("60 to replay, 0 to skip")
	require.Equal(t, kafkatest.Span(40, 49), s.kafka.Consume(t, s.group, s.orders, 10)[s.orders+":0"])
	s.kafka.Produce(t, s.orders, 0, 5)

	expectNoneDropped := s.behindOnPayments()

	s.useExample("guides/rollback/undo.tf")
	s.Apply().Exits(0)
	expectNoneDropped()
	s.expectDelivery(s.orders, 100, 104)
	s.Plan().Exits(0)

	// A later incident in the replay's block does not fire the undo again.
	s.WriteFile("replay.tf", strings.Replace(s.ReadFile("replay.tf"), "INC-4312", "INC-4400", 1))
	s.Apply().Exits(0)
	s.expectDelivery(s.orders, 40, 104)
}

func TestNoExampleDropsARecordOfAGroupThatIsBehindOnOneTopic(t *testing.T) {
	t.Parallel()
	const deployedAt = "2026-12-24T14:05:00+01:00"
	for example, refusal := range map[string]string{
		"guides/replay/replay.tf":                             "would skip 30 unfinished offsets in PAYMENTS:0",
		"guides/incident/incident.tf":                         "",
		"resources/share_fleet_reset/resource.tf":             "",
		"guides/recover/recover.tf":                           "",
		"resources/share_group_offset_reset/resource.tf":      "",
		"data-sources/share_group_offset_plan/data-source.tf": "",
		"resources/share_group/start-over.tf":                 "",
		"drift/refresh-only/main.tf":                          "",
		"drift/reset-postcondition/main.tf":                   "",
	} {
		t.Run(example, func(t *testing.T) {
			s := newStory(t)
			s.afterTheDeploy(s.orders, 100)
			expectNoneDropped := s.behindOnPayments()
			s.Env = []string{"TF_VAR_not_after=" + inAnHour(), fmt.Sprintf(`TF_VAR_incident={ id = "INC-1", deployed_at = %q, not_after = %q }`, deployedAt, inAnHour())}
			require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "scale.sh"), []byte("#!/bin/sh\n"), 0o755))
			s.useExample("resources/share_group/resource.tf")
			require.NoError(t, os.Rename(filepath.Join(s.Dir, "resource.tf"), filepath.Join(s.Dir, "group.tf")))
			s.useExample(example)

			if refusal == "" {
				s.Apply().Exits(0)
			} else {
				s.Apply().Fails(s.named(refusal), `direction = "back_only"`)
			}
			expectNoneDropped()
		})
	}
}

func TestTheMigrationGuideDeliversEveryRecordOnce(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	key := s.orders + ":0"
	before, leave := s.kafka.ConsumeAndCommit(t, s.group+"-old", s.orders, 37)
	require.Equal(t, kafkatest.Received{key: kafkatest.Span(0, 36)}, before)

	s.reset("create_group = true\nall_topics = { from_group = \"GROUP-old\" }").Apply().Fails(s.named(`Source group "GROUP-old" was not copied: it has 1 member`))
	s.WriteFile("main.tf", "")
	leave()

	s.kafka.CreateTopic(t, s.payments, 1, 20)
	s.kafka.Commit(t, s.group+"-old", s.payments, 3)
	s.useExample("guides/migrate/migrate.tf")
	s.Apply().Exits(0)
	s.expectDelivery(s.payments, 3, 19)
	require.Equal(t, kafkatest.Received{key: kafkatest.Span(37, 99)}, s.kafka.Drain(t, s.group, s.orders, 63))
}

func TestTheRecoveryGuide(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 100)
	s.inject(kafkatest.Alter, 1, kafkatest.DropRequest)
	s.useExample("guides/recover/recover.tf")
	decided := s.ReadFile("recover.tf")

	s.WriteFile("recover.tf", regexp.MustCompile(`(?s)resolve = \{.*?\}`).ReplaceAllString(decided, ""))
	s.Apply().Fails("may or may not have been reset")
	s.Plan().Exits(2).Warns(s.named("ORDERS:1 is held"))

	s.WriteFile("recover.tf", decided)
	s.Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 40, "ORDERS:1": 100})
}

// saveRollback runs the rollback guide's command.
func (s *story) saveRollback() string {
	s.t.Helper()
	s.useExample("guides/rollback/save.sh")
	s.Shell(s.ReadFile("save.sh")).Exits(0)
	return s.ReadFile("rollback.csv")
}

func TestTheRedriveGuideShowsLettersAndReplaysAWindow(t *testing.T) {
	s := newRedriveStory(t).journaled()
	s.afterTheDeploy(s.orders, 100)
	s.kafka.Produce(t, s.orders, 0, 5)
	s.kafka.SetOffsets(t, s.group, s.orders, 105)
	s.kafka.CreateTopic(t, s.deadLetterTopic(), 1, 0)
	s.withLetters(0, 7, 8).useExample("data-sources/share_redrive_plan/data-source.tf")
	s.WriteFile("data-source.tf", strings.Replace(s.ReadFile("data-source.tf"), "group_id", s.named(fromTheLetters)+"group_id", 1))
	s.useExample("guides/redrive/window.tf")

	s.Apply().Exits(0).Warns("60 records copied")
	require.Contains(t, clitest.Output[string](s.Workspace, "letters"), "| 2 | 7 to 8 |")
	s.expectCopies(copiesIn{0: kafkatest.Span(40, 99)})
	s.expectDelivery(s.orders, 105, 164)
}
