package journal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func storyOfOthers(t *testing.T) *story {
	s := newStory(t)
	s.ledger.isWanted = func(run.ID) bool { return false }
	return s
}

// attempt appends an intent and its outcome.
func (s *story) attempt(attempts run.Attempts) {
	intent := header{Type: intentRecord, ID: attempts[0].ID, After: s.ledger.lastID}
	intended := make(run.Attempts, len(attempts))
	for i, attempt := range attempts {
		attempt.Outcome, attempt.Err = run.Intended, nil
		intended[i] = attempt
	}
	s.add(intent, intended...)
	s.add(header{Type: outcomeRecord, Closes: []string{intent.ID}, Outcomes: outcomesOf(attempts)})
}

func TestTheIntentsThatAreNeverParsedChangeNothing(t *testing.T) {
	outcomes := []status.Outcome{status.Succeeded, status.Succeeded, status.Succeeded, status.Succeeded, status.Failed, status.Unknown}
	selections := [][]names.Key{{orders0}, {orders1}, {orders0, orders1}}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		s, writes, skips := storyOfOthers(t), run.Writes{}, run.Writes{}
		for n := range 12 {
			var attempts run.Attempts
			topicID := fmt.Sprint(random.IntN(2))
			for _, key := range selections[random.IntN(len(selections))] {
				attempt := attemptAt(fmt.Sprint("a", n), key, outcomes[random.IntN(len(outcomes))])
				attempt.At = time.Unix(int64(n/3), 0).UTC()
				attempt.Origin.TopicID, attempt.Skipped = topicID, random.Int64N(2)
				attempts = append(attempts, attempt)
			}
			s.attempt(attempts)
			writes.Note(testRun, attempts)
			skips.Note(testRun, attempts.Skips())
		}
		read := s.read()
		s.attempt(run.Attempts{attemptAt("later", orders0, status.Unknown)}) // A snapshot stays as it is.
		require.Equal(t, writes, read.Others, "seed %d", seed)
		require.Equal(t, skips, read.Skips, "seed %d", seed)
	}
}

func TestDamageInAnotherRunsLastWriteIsFound(t *testing.T) {
	intent := record{header: header{Type: intentRecord, ID: "a", Group: testRun.Group}}
	intent.setRun(run.Run{Attempts: run.Attempts{attemptAt("a", orders0, run.Intended)}}, nil)
	values, err := intent.encode(largestValue)
	require.NoError(t, err)

	s := storyOfOthers(t).addValues(bytes.Replace(values[0], []byte(`"intended"`), []byte(`"sent"`), 1))
	_, err = s.close("a", orders0, status.Succeeded).ledger.snapshot(testRun)
	require.ErrorContains(t, err, "at offset 0 is damaged")
}
