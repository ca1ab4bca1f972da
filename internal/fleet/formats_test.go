package fleet

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// The fixtures are of a fleet of two groups that went to offset 40. The second group's write was refused, and lapsed.
func TestFormat1StillOpensAndHasTheSameTargets(t *testing.T) {
	text, err := os.ReadFile("testdata/plan-1.txt")
	require.NoError(t, err)
	plan, err := DecodePlan(strings.TrimSpace(string(text)))
	require.NoError(t, err)
	data, err := os.ReadFile("testdata/state-1.json")
	require.NoError(t, err)
	state, err := DecodeState(data)
	require.NoError(t, err)

	to40 := request.TopicTarget{Target: request.Target{Kind: request.ToOffset, Number: 40}}
	wish, err := Query{Selection: state.Selection, Spec: request.Spec{AllTopics: &to40}}.wish()
	require.NoError(t, err)
	require.True(t, plan.Equal(wish))

	r, err := newRoster(Job{Plan: &Plan{plan.Heading, plan.packed}, Trigger: "INC-1", Prior: state}, []*Plan{plan})
	require.NoError(t, err)
	require.Empty(t, r.problems)
	require.Equal(t, []string{"workers-255-01"}, r.due)
	require.Equal(t, kafka.Succeeded, state.Groups["workers-255-00"].Outcome)
	job, err := r.jobOf(r.due[0])
	require.NoError(t, err)
	require.EqualValues(t, 40, job.Pin.DryRun().Moves[0].Offset)
	require.False(t, job.Decide().MayWrite())
}

func TestTheDigestOfARestoreDoesNotChange(t *testing.T) {
	saved := backup.Document{
		Format: 1, ClusterID: "primary", Topics: map[string]backup.Topic{"orders": {ID: "log", Partitions: 1}},
		Groups: map[string]map[names.Key]backup.Partition{"workers": {names.Partition("orders", 0): {Offset: new(int64(40))}}},
	}
	wish, err := Query{Restore: &Restore{saved, ByTime, map[string]string{"orders": "primary.orders"}}}.wish()
	require.NoError(t, err)
	require.Equal(t, "cd842b3799a528cbb99baf5e0780297bd480c4203824d02d79b3061e6a1391f6", wish.Targets)
}
