package provider_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// lastWarning is the one that a person reads last.
func lastWarning(t *testing.T, result clitest.Result) string {
	t.Helper()
	warnings := regexp.MustCompile(`(?m)^Warning: `).Split(result.Output, -1)
	return strings.Join(strings.Fields(warnings[len(warnings)-1]), " ")
}

func TestAnApplySaysWhatCameAboutAndWhatItsPlanShowed(t *testing.T) {
	t.Parallel()
	const targets = "topics = { ORDERS = { to_offset = 0 } }\n"
	for name, c := range map[string]struct {
		configure func(s *story)
		subject   string
	}{
		"pinned": {func(s *story) { s.pinned(targets, incident1) }, `group "GROUP"`},
		"fleet":  {func(s *story) { s.fleet("group_ids = [\"GROUP\"]\n"+targets, incident1) }, "1 group"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).journaled()
			s.kafka.CreateTopic(t, s.orders, 1, 1100)
			s.kafka.SetOffsets(t, s.group, s.orders, 100)
			c.configure(s)
			s.Plan("-out=" + savedPlan).Says(s.named(`Preview of reset "INC-1" of ` + c.subject + ": 100 to replay, 0 to skip"))
			s.kafka.Consume(t, s.group, s.orders, 1000)

			last := lastWarning(t, s.Run("apply", "-no-color", savedPlan).Exits(0))
			require.Contains(t, last, s.named(`Reset "INC-1" of `+c.subject+" is done: 1100 replayed, 0 skipped"))
			require.Contains(t, last, "The preview showed 100 to replay, 0 to skip")
			require.Contains(t, last, `all_topics = { undo = "INC-1" }`)
			s.expectDelivery(s.orders, 0, 1099)
		})
	}
}

func TestAResultCountsOnlyWhatKafkaHasConfirmed(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	grant := s.kafka.DenyTopic(t, kadm.OpRead, s.payments)
	s.reset("topics = { ORDERS = { to_offset = 40 }, PAYMENTS = { to_offset = 90 } }\n" + incident1)
	s.Apply().Fails(s.named("PAYMENTS:0 was not reset")).Warns("is done only in part: 60 replayed, 0 skipped")

	grant()
	s.Apply().Exits(0).Warns("is done: 10 replayed, 0 skipped", "Another apply wrote part of this run. In all: 70 replayed, 0 skipped.")
}

func TestWhatWouldStopAFleetComesFirstAndItsMarkdownHasEveryWarning(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(3)
	s.kafka.DeleteRecords(t, s.orders, 0, 100)
	s.kafka.Join(t, groups[2], s.orders)
	s.fleet(ofTheStory+"all_topics = { by_duration = \"1h\" }\n", incident1)
	s.WriteFile("outputs.tf", `output "markdown" { value = data.share_fleet_plan.test.markdown }`)

	printed := s.Run("plan", "-no-color").Exits(0).Output
	markdown, warnings, _ := strings.Cut(printed[strings.Index(printed, "Changes to Outputs"):], "\nWarning: ")
	require.Regexp(t, fmt.Sprintf(`(?s)^Group %q cannot be reset: it has 1 member.*\nWarning: Preview of .*\nWarning: [^\n]*Older records are gone`, groups[2]), warnings)
	require.Equal(t, 1, strings.Count(warnings, "Older records are gone"), "three groups have it")
	require.Regexp(t, fmt.Sprintf(`(?s)have members.*%s.*\| Group \|.*Older records are gone.*%s.*%[1]s`, groups[2], groups[1]), markdown)
}

func TestWhatWouldStopAResetComesFirstAndEachCauseComesOnce(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 100, 100)
	s.seed(s.payments, 100)
	s.kafka.Join(t, s.group, s.orders)
	s.reset("topics = { ORDERS = { to_offset = 900 }, PAYMENTS = { to_offset = 40 } }")

	printed := s.Run("plan", "-no-color").Exits(0).Output
	require.Regexp(t, `(?s)it has 1 member.*\nWarning: \S+:0 cannot be reset: offset 900 .*\(and 2 similar warnings\).*\nWarning: Preview of`, printed)
	require.Contains(t, strings.Join(strings.Fields(printed), " "), s.named("The same cause applies to ORDERS:1, ORDERS:2."))
	require.Equal(t, 1, strings.Count(printed, "offset 900"))
}

func TestAddedPartitionsAreOneWarningWhoseAdviceDropsNothing(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	s.reset("topics = { ORDERS = { to = \"latest\" } }\n" + incident1).Apply().Exits(0)
	s.kafka.GrowTopic(t, s.orders, 7)
	s.kafka.Produce(t, s.orders, 0, 5)
	s.kafka.Produce(t, s.orders, 6, 5)

	plan := s.Plan().Exits(0).Warns("new_partition", s.named("ORDERS:1, ORDERS:2, ORDERS:3, ORDERS:4, ORDERS:5, ORDERS:6"), "Do not change trigger")
	require.Len(t, plan.Diagnostics, 1)

	advice := regexp.MustCompile(`start_at = .*`).FindString(plan.Diagnostics[0].Detail)
	s.WriteFile("group.tf", s.named("resource \"share_group\" \"test\" {\n  group_id = \"GROUP\"\n  "+advice+"\n}\n"))
	s.Apply().Exits(0).Warns(s.named(`Start of group "GROUP" is done: 6 partitions, with 5 records waiting`))
	received := s.kafka.Drain(t, s.group, s.orders, 10)
	require.Equal(t, kafkatest.Span(100, 104), received[s.orders+":0"])
	require.Equal(t, kafkatest.Span(0, 4), received[s.orders+":6"])
}

func TestAResetBesideItsUndoNamesThatRunOnce(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20, 30, 40)
	s.reset("topics = { ORDERS = { to = \"latest\" } }\ntrigger = \"INC-4312\"").Apply().Succeeds()
	s.useExample("guides/rollback/undo.tf")
	s.Apply().Succeeds()

	s.Plan().Exits(0).Says(s.named(`Reset "INC-4312" of group "GROUP" has been undone by "INC-4312-undo"`)).Warns(s.named("ORDERS:0, ORDERS:1, ORDERS:2"))

	s.loseState().Apply().Exits(0).Warns(`Not written again: this reset has been undone by "INC-4312-undo"`)
	s.expectWrites(counts{"ORDERS:0": 2, "ORDERS:1": 2, "ORDERS:2": 2})
}

func TestTheMarkdownOfEachPlanSaysWhatBecomesOfASkippedRecord(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 37)
	s.WriteFile("main.tf", s.named(fmt.Sprintf(`
		data "share_group_offset_plan" "one" {
		  group_id = "GROUP"
		  %s}
		data "share_fleet_plan" "many" {
		  group_ids = ["GROUP"]
		  %[1]s}
		output "markdown" { value = [data.share_group_offset_plan.one.markdown, data.share_fleet_plan.many.markdown] }`, skip37)))
	s.Apply().Quiet()
	for _, markdown := range clitest.Output[[2]string](s.Workspace, "markdown") {
		require.Contains(t, markdown, "would be dropped, as the group has no dead-letter topic")
	}
}
