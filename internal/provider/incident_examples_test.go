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
				s.Apply().Fails("The reset is incomplete").Warns("went on without")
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
