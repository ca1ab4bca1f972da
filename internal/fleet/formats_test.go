package fleet

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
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
	asked, err := Query{Selection: state.Selection, Spec: request.Spec{AllTopics: &to40}}.asked()
	require.NoError(t, err)
	require.True(t, plan.Equal(asked))

	r, err := newRoster(Job{Plan: &Plan{Header: plan.Header, packed: plan.packed}, Trigger: "INC-1", Prior: state}, []*Plan{plan})
	require.NoError(t, err)
	require.Empty(t, r.problems)
	require.Equal(t, []string{"workers-255-01"}, r.due)
	require.Equal(t, status.Succeeded, state.Groups["workers-255-00"].Outcome)
	job, err := r.jobOf(r.due[0])
	require.NoError(t, err)
	require.EqualValues(t, 40, job.Pin.DryRun().Moves[0].Offset)
	require.False(t, job.Decide().MayWrite())
}

func TestTheDigestOfARestoreDoesNotChange(t *testing.T) {
	saved, err := backup.Decode(`{"backup": "terraform-provider-share", "format": 1, "cluster_id": "primary",
		"topics": {"orders": {"id": "log", "partitions": 1}}, "groups": {"workers": {"orders:0": {"offset": 40}}}}`)
	require.NoError(t, err)
	asked, err := Query{Restore: &Restore{Backup: saved, MatchBy: ByTime, Renames: map[string]string{"orders": "primary.orders"}}}.asked()
	require.NoError(t, err)
	require.Equal(t, "b57b129ac0b8196e0106a886af84916066e87c520ade10f083ec6801e9e2ec84", asked.Targets)
}
