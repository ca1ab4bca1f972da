package journal

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

func TestStoredRecordsOfFormat1ReadAsTheyWereWritten(t *testing.T) {
	stored, err := os.ReadFile("testdata/format-1/run.jsonl")
	require.NoError(t, err)
	var j Journal
	for offset, value := range bytes.Split(bytes.TrimSpace(stored), []byte("\n")) {
		j.archive.add("billing-workers", kafka.Record{Offset: int64(offset), Value: value})
	}

	rows, err := j.rowsOf("billing-workers", Filter{})
	require.NoError(t, err)
	require.Len(t, rows, 1)
	require.Equal(t, history.RunOf("billing-workers", new("INC-4312")), rows[0].Run)
	require.Equal(t, "ada", rows[0].Actor)
	require.True(t, rows[0].Complete())
	require.EqualValues(t, 30, rows[0].Replayed)
	require.Equal(t, map[names.Key]int64{orders0: 100}, rows[0].Rollback)
}
