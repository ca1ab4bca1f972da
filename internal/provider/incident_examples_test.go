package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// consumeHistory has the group finish 100 records, of which the last 60 are from the last hour.
func (s *story) consumeHistory(groups ...string) (deployedAt string) {
	s.t.Helper()
	old, recent := time.Now().Add(-3*time.Hour), time.Now().Add(-time.Hour)
	s.kafka.CreateTopic(s.t, s.orders, 1, 0)
	s.kafka.ProduceAt(s.t, s.orders, 0, slices.Concat(slices.Repeat([]time.Time{old}, 40), slices.Repeat([]time.Time{recent}, 60))...)
	for _, group := range groups {
		s.kafka.SetOffsets(s.t, group, s.orders, 100)
	}
	return recent.Add(-time.Minute).Format(time.RFC3339)
}

func inAnHour() string { return time.Now().Add(time.Hour).Format(time.RFC3339) }

func TestThePlanExample(t *testing.T) {
	s := newStory(t)
	s.consumeHistory(s.group)
	s.useExample("data-sources/share_group_offset_plan/data-source.tf")
	s.Apply().Exits(0).Warns("60 to replay, 0 to skip")
	s.expectStarts(offsets{"ORDERS:0": 40})
	s.Plan().Quiet()
}

func TestTheIncidentGuideStartsTheConsumersWhateverBecomesOfTheReset(t *testing.T) {
	t.Parallel()
	for _, refused := range []bool{false, true} {
		t.Run(fmt.Sprint("refused=", refused), func(t *testing.T) {
			s := newStory(t)
			s.Env = []string{fmt.Sprintf(`TF_VAR_incident={ id = "INC-1", deployed_at = %q, not_after = %q }`, s.consumeHistory(s.group), inAnHour())}
			s.useExample("guides/incident/incident.tf")
			s.WriteFile("replicas", "")
			require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "scale.sh"), []byte("#!/bin/sh\necho $1 >> replicas\n"), 0o755))
			member := s.kafka.Join(t, s.group, s.orders)
			require.Nil(t, s.Plan("-out="+savedPlan).Exits(2).Warns("60 to replay").Find("warning", "not known"))
			grant, writes := func() {}, counts{"ORDERS:0": 1}
			if refused {
				grant, writes = s.kafka.DenyGroup(t, kadm.OpRead, s.group), counts{}
			}

			running := s.StartApply(savedPlan)
			require.Eventually(t, func() bool { return s.ReadFile("replicas") == "0\n" }, time.Minute, 20*time.Millisecond)
			member.Leave()
			result := running.Wait()
			grant()

			require.Equal(t, "0\n3\n", s.ReadFile("replicas"))
			if refused {
				result.Fails("The reset is incomplete", "GROUP_AUTHORIZATION_FAILED")
				s.Apply().Fails("The reset is incomplete").Warns("has lapsed")
			} else {
				result.Exits(0)
				s.Plan().Quiet()
			}
			s.expectWrites(writes)
		})
	}
}

func TestAResetForEachGroupKeepsWorking(t *testing.T) {
	s := newStory(t)
	matching := []string{s.group + "-a", s.group + "-b", s.group + "-c"}
	s.consumeHistory(append(matching, "other-"+s.group)...)
	s.useExample("../internal/provider/testdata/recipes/for-each.tf")
	s.Env = []string{"TF_VAR_not_after=" + inAnHour()}
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: matching[1], Times: 1, Effect: kafkatest.DropRequest})

	s.Apply().Fails(matching[1], "tainted")
	s.WriteFile("for-each.tf", strings.Replace(s.ReadFile("for-each.tf"), "  trigger ", s.named("  resolve = { \"ORDERS:0\" = \"retry\" }\n  trigger "), 1))
	s.Apply().Exits(0)
	s.Plan().Exits(0)
	for _, group := range matching {
		require.Equal(t, keys(s, offsets{"ORDERS:0": 40}), s.kafka.StartOffsets(t, group))
		require.Equal(t, keys(s, counts{"ORDERS:0": 1}), s.kafka.Writes(group))
	}
	require.Empty(t, s.kafka.Writes("other-"+s.group))

	s.kafka.SetOffsets(t, s.group+"-later", s.orders, 100)
	s.Env = []string{"TF_VAR_not_after=2020-01-01T00:00:00Z"}
	s.Plan().Fails(s.group+"-later", "not_after has passed")
}

func TestTheReviewGuide(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	s.kafka.CreateTopic(t, s.payments, 101, 0)
	for _, file := range []string{"comment.sh", "check.sh", "policy.jq"} {
		s.useExample("guides/review/" + file)
	}
	review := func(configured *story) (comment string, check clitest.Result) {
		t.Helper()
		require.NotEqual(t, 1, configured.Plan("-out="+savedPlan).Code)
		s.Shell(s.ReadFile("comment.sh")).Exits(0)
		return s.ReadFile("comment.md"), s.Shell(s.ReadFile("check.sh"))
	}
	refuses := func(configured *story, why string) {
		t.Helper()
		_, check := review(configured)
		require.Equal(t, resetAddress+": "+why+"\n", check.Exits(1).Output)
	}

	refuses(s.reset(shiftBack), "its offsets are not pinned")
	refuses(s.pinned(`topics = { ORDERS = { to = "latest" } }`, ""), "it skips up to 50 offsets")
	refuses(s.pinned(`topics = { ORDERS = { delete = true } }`, ""), "what it skips cannot be measured")
	refuses(s.pinned(`topics = { PAYMENTS = { to = "latest" } }`, ""), "it writes 101 entries")
	s.WriteFile("late.tf", `resource "terraform_data" "late" {}`)
	refuses(s.pinned(shiftBack+"depends_on = [terraform_data.late]", ""), "its offsets are not pinned")

	comment, check := review(s.pinned(shiftBack, ""))
	check.Exits(0)
	require.Contains(t, comment, s.named("| `ORDERS:0` | 50 | 20 |"))
	s.applySaved().Exits(0)

	s.kafka.Consume(t, s.group, s.orders, 80)
	for _, arguments := range []string{"", "max_skip = 5"} {
		comment, check = review(s.pinned(shiftBack, arguments))
		check.Exits(0)
		require.Empty(t, comment, "a finished reset has nothing to review")
	}
}

func TestTheReviewCommentOfARetrySaysWhatIsLeftToWrite(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 50)
	s.useExample("guides/review/comment.sh")
	comment := func() string {
		s.pinned(`topics = { ORDERS = { to_offset = 90 }, PAYMENTS = { to = "latest" } }`, "").save()
		return s.Shell(s.ReadFile("comment.sh") + "cat comment.md").Exits(0).Output
	}
	require.NotContains(t, comment(), "has run before")
	s.kafka.DenyTopic(t, kadm.OpRead, s.payments)
	s.applySaved().Exits(1)
	s.kafka.Produce(t, s.payments, 0, 25)

	require.Contains(t, comment(), s.named(`It will now write only `+"`"+`{"PAYMENTS:0":100}`))
}
