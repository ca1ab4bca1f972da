package history

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

func TestAStoredRecordOfFormat2ReadsAsItWasWritten(t *testing.T) {
	stored, err := os.ReadFile("testdata/format-2.json")
	require.NoError(t, err)
	log, err := Decode(stored)
	require.NoError(t, err)

	results := log.Results()
	var entries []string
	for _, e := range results.Entries {
		entries = append(entries, fmt.Sprint(e.Key, " ", e.Outcome, " to ", e.Offset, " settled=", e.IsSettled(), " lapsed=", e.Lapse != nil))
	}
	require.Equal(t, []string{
		"orders:0 succeeded to 40 settled=true lapsed=false",
		"orders:1 not_needed to 40 settled=true lapsed=false",
		"orders:2 unknown to 40 settled=false lapsed=false",
		"orders:3 unknown to 40 settled=true lapsed=false",
		"payments:0 failed to 40 settled=false lapsed=true",
	}, entries)
	require.Equal(t, map[names.Key]int64{names.Partition("orders", 0): 100, names.Partition("orders", 2): 80, names.Partition("orders", 3): 90}, results.Rollback)
	require.EqualValues(t, 60, results.Replayed)

	target := request.Target{Kind: request.ToOffset, Number: 40}
	require.False(t, Decide(request.Spec{
		Group: "billing-workers", Trigger: new("INC-1"), AllTopics: new(request.WholeTopic(target)),
		Topics: map[string]request.TopicTarget{"orders": request.SomePartitions(target, 0, 1, 2, 3)},
	}, log).Runs())
}
