package stored_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run/stored"
)

func TestARecordOfEachFormatReadsAsItWasWritten(t *testing.T) {
	for _, file := range []string{"format-2.json", "format-3.json"} {
		t.Run(file, func(t *testing.T) { expectTheStoredResults(t, "testdata/"+file) })
	}
}

func expectTheStoredResults(t *testing.T, path string) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	state, err := stored.State(data)
	require.NoError(t, err)

	results := state.Results()
	var entries []string
	for _, e := range results.Entries {
		entries = append(entries, fmt.Sprint(e.Key, " ", e.Outcome, " to ", e.Offset, " settled=", e.IsSettled(), " lapsed=", e.HasLapsed()))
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
}

func TestARecordThatIsNotWholeIsRefused(t *testing.T) {
	const request = `[{"topic":"orders","target":{"kind":"latest"},"partitions":[0]}]`
	for data, want := range map[string]string{
		``:             "it is missing",
		`{"format":3`:  "it is damaged",
		`{}`:           `it lacks its "format"`,
		`{"format":4}`: "only a newer release",
		`{"format":1}`: `it lacks its "entries"`,
		`{"format":2}`: `it lacks its "format", "group" or "request"`,
		`{"format":2,"runs":[{"group":"g","events":[{}]}]}`:                                      "no known kind",
		`{"format":2,"runs":[{"group":"g","events":[{"request":{"entries":` + request + `}}]}]}`: `"orders:0" is in its "request", but not in its "attempts"`,
		`{"format":3,"id":{"group":"g"},"request":` + request + `}`:                              `"orders:0" is in its "request", but not in its "attempts"`,
		`{"format":3,"id":{"group":"g"},"run":{"attempts":[{"topic":"orders"}]}}`:                "lacks its outcome",
	} {
		_, err := stored.State([]byte(data))
		require.ErrorContains(t, err, want, data)
	}
}
