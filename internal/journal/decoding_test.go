package journal

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func TestAHeaderReadsAsItWasWrittenWhateverItsTexts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	pieces := []string{`"`, `\`, `\"`, `}`, `]`, `{`, `,"run":`, `\u0041`, "\x00", "\n", "<", "\u2028", "é", "😀", "a", " "}
	text := func() (text string) {
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 2000 {
		attempt := attemptAt("a", orders0, status.Unknown)
		attempt.Actor, attempt.Err.Message = text(), text()
		written := record{header: header{Journal: marker, Format: format, Type: intentRecord, ID: text(), Group: text(), Trigger: new(text()), Actor: text()}}
		written.Outcomes = outcomesOf(run.Attempts{attempt})
		written.setRun(run.Run{Attempts: run.Attempts{attempt}}, nil)
		values, err := written.encode(1000)
		require.NoError(t, err)

		var read *appended
		parts := decoder{}
		for _, value := range values {
			read, err = parts.decode(kafka.Record{Value: value})
			require.NoError(t, err)
		}
		require.NoError(t, read.parse())
		require.Equal(t, written, read.record)
	}
}

// The standard library is the judge of the faster one.
func TestStoredHeadersReadAlikeAndNoneThatIsCutShortReads(t *testing.T) {
	for _, folder := range []string{"format-1", "format-2"} {
		stored, err := os.ReadFile("testdata/" + folder + "/run.jsonl")
		require.NoError(t, err)
		for value := range bytes.SplitSeq(bytes.TrimSpace(stored), []byte("\n")) {
			var want header
			require.NoError(t, json.Unmarshal(value, &want))
			read, err := decoder{}.decode(kafka.Record{Value: value})
			require.NoError(t, err)
			require.Equal(t, want, read.header)

			for end := range value {
				_, err := decoder{}.decode(kafka.Record{Value: value[:end]})
				require.ErrorAs(t, err, new(DamagedRecord), "cut to %s", value[:end])
			}
		}
	}
}
