package journal

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

func TestStoredRecordsReadAsTheyWereWritten(t *testing.T) {
	for _, folder := range []string{"format-1", "format-2"} {
		t.Run(folder, func(t *testing.T) {
			stored, err := os.ReadFile("testdata/" + folder + "/run.jsonl")
			require.NoError(t, err)
			l := newLedger(func(run.ID) bool { return true })
			for offset, value := range bytes.Split(bytes.TrimSpace(stored), []byte("\n")) {
				l.take(kafka.Record{Offset: int64(offset), Value: value})
			}

			rows := l.rows()
			require.NoError(t, l.damage)
			require.Len(t, rows, 1)
			require.Equal(t, run.NewID("billing-workers", new("INC-4312")), rows[0].Run)
			require.Equal(t, "ada", rows[0].Actor)
			require.True(t, rows[0].Complete())
			require.EqualValues(t, 30, rows[0].Replayed)
			require.Equal(t, map[names.Key]int64{orders0: 100}, rows[0].Rollback)
		})
	}
}
