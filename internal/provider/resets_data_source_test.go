package provider_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

func TestTheAuditTrailHasEachRequestNewestFirst(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.seed(s.payments, 40)
	s.withoutPayments("all_topics = { to_offset = 40 }\ntrigger = \"INC-1\"").Exits(1)
	ranAt := s.results().RanAt
	partial := auditedRun{s.group, new("INC-1"), new(tester), ranAt, false, 60, 0, keys(s, texts{"ORDERS:0": "succeeded", "PAYMENTS:0": "failed"}), s.named("ORDERS,0,100\n")}
	require.Equal(t, []auditedRun{partial}, s.audit(""))

	s.Apply().Exits(0)
	s.seed(s.orders+"-other", 60)
	s.otherPipeline().reset("topics = { ORDERS-other = { to_offset = 50 } }\ntrigger = \"INC-1\"").Apply().Exits(0)
	s.otherPipeline().reset(shiftBack + `trigger = "INC-2"`).Apply().Exits(0)
	var rollbacks []string
	for _, run := range s.audit(`group_pattern = "^GROUP$"`) {
		require.True(t, run.Complete)
		rollbacks = append(rollbacks, *run.Trigger+" "+run.RollbackCSV)
	}
	require.Equal(t, []string{s.named("INC-2 ORDERS,0,40\n"), s.named("INC-1 ORDERS-other,0,60\n"), "INC-1 " + s.results().RollbackCSV}, rollbacks)

	require.Len(t, s.audit(`trigger = "INC-2"`), 1)
	require.Len(t, s.audit(fmt.Sprintf("since = %q", ranAt.Format(time.RFC3339))), 3)
	require.Empty(t, s.audit(`since = "2999-01-01T00:00:00Z"`))
	s.otherPipeline().Configure(`data "share_group_resets" "test" { group_pattern = "^other" }`).Plan().Exits(0).Warns("has no run of a group that matches")
}

func TestTheAuditTrailSaysWhatItCannotRead(t *testing.T) {
	s := newStory(t)
	s.WriteFile("main.tf", `data "share_group_resets" "test" {}`)
	s.withoutJournal().Plan().Fails("no journal to read", "journal_enabled")
	s.journaled().Plan().Exits(0).Warns("does not exist")

	s.kafka.CreateTopic(t, s.journal(), 1, 2)
	s.kafka.DeleteRecords(t, s.journal(), 0, 1)
	s.Plan().Exits(0).Warns("Runs may be missing")
	s.kafka.DenyTopic(t, kadm.OpRead, s.journal())
	s.Plan().Fails("could not be read", "READ on topic")
}

func TestTheJournalGuideGetsARollbackWithoutState(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.Env = []string{"KAFKA_BOOTSTRAP_SERVERS=" + s.kafka.Bootstrap(), "KAFKA_ENABLE_TLS=false",
		"GITHUB_ACTOR=ada", "GITHUB_SERVER_URL=https://git.example.com", "GITHUB_REPOSITORY=billing/infra", "GITHUB_RUN_ID=7"}
	s.WriteFile("provider.tf", `provider "share" {}`)
	s.reset(shiftBack + `trigger = "INC-4312"`).Apply().Exits(0)

	s.loseState().WriteFile("main.tf", "")
	s.useExample("data-sources/share_group_resets/data-source.tf")
	s.Apply().Quiet()
	require.Equal(t, s.named("ORDERS,0,100\n"), clitest.Output[string](s.Workspace, "rollback_csv"))
	require.Contains(t, clitest.Output[[]string](s.Workspace, "who")[0], "ada https://git.example.com/billing/infra/actions/runs/7")
}
