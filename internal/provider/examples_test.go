package provider_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// These tests apply the examples that the docs show.

func TestTheResetAndOffsetsExamples(t *testing.T) {
	s := newStory(t).measurable()
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, time.Date(2026, 12, 24, 13, 4, 0, 0, time.UTC), time.Date(2026, 12, 24, 13, 5, 0, 0, time.UTC))
	s.kafka.SetOffsets(t, s.group, s.orders, 2)
	s.seed(s.payments, 100, 100)

	s.useExample("resources/share_group_offset_reset/resource.tf")
	s.Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 1, "PAYMENTS:0": 42, "PAYMENTS:1": 84})

	s.useExample("data-sources/share_group_offsets/data-source.tf")
	s.Apply().Quiet()
	lag := clitest.Output[map[string]*int64](s.Workspace, "lag")
	require.Len(t, lag, 2)
	require.Nil(t, lag[s.group+"-audit"])
}

func TestTheReplayGuideThenTheRollbackGuideThroughTheFunction(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	s := newStory(t).measurable()
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, hourly(0, 100)...)
	s.kafka.SetOffsets(t, s.group, s.orders, 0)
	s.kafka.Consume(t, s.group, s.orders, 100)
	s.Env = []string{"TF_VAR_deployed_at=" + hourly(40, 1)[0].Format(time.RFC3339)}

	s.useExample("guides/replay/replay.tf")
	s.Apply().Exits(0).Warns("60 replayed, 0 skipped")
	s.expectStarts(offsets{"ORDERS:0": 40})

	s.saveRollback()
	s.useExample("guides/rollback/rollback.tf")
	s.Apply().Exits(0).Warns("0 replayed, 60 skipped")
	s.expectStarts(offsets{"ORDERS:0": 100})
	if s.hasNoLagAfterAReset() {
		s.Plan().Exits(0).Warns("reset_elsewhere") // With exact positions, the replay sees its rollback.
	} else {
		s.Plan().Quiet()
	}
}

func TestTheReplayGuideDropsABacklogAsTheIncidentPageSays(t *testing.T) {
	s := newStory(t).measurable()
	s.seed(s.orders, 20)
	s.useExample("guides/replay/replay.tf")
	edit := strings.NewReplacer("to_datetime = var.deployed_at", `to = "latest"`, "back_only", "forward_only", "max_skip       = 0", "max_skip = 80")
	s.WriteFile("replay.tf", edit.Replace(s.ReadFile("replay.tf")))

	s.Apply("-var=deployed_at=").Exits(0).Warns("0 replayed, 80 skipped")
	s.expectStarts(offsets{"ORDERS:0": 100})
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

	s.useExample("guides/migrate/migrate.tf")
	s.Apply().Exits(0)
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
