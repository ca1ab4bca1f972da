package released

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/run/stored"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

var samplesFile = flag.String("samples", "testdata/f096eb6.jsonl.gz", "the applies to open")

type sample struct {
	Config struct {
		Group     string
		Trigger   *string
		Topics    map[string]request.TopicTarget
		AllTopics *request.TopicTarget `json:"all_topics"`
		Resolve   map[names.Key]request.Decision
		Continue  bool
	}
	State   json.RawMessage
	Results results
	// Pending has the offset of each retry, or -1 where that is not known.
	Pending  map[names.Key]int64
	Expanded bool

	Pin           string
	PinnedOffsets map[names.Key]int64 `json:"pinned_offsets"`
	Journal       []struct {
		Time  time.Time
		Value json.RawMessage
	}
	Audit []row
}

type results struct {
	Outcomes, Errors  map[names.Key]string
	StartOffsets      map[names.Key]int64 `json:"start_offsets"`
	PreviousOffsets   map[names.Key]int64 `json:"previous_offsets"`
	RollbackCSV       string              `json:"rollback_csv"`
	Complete          bool
	RanAt             time.Time `json:"ran_at"`
	Replayed, Skipped int64
}

type row struct {
	GroupID           string `json:"group_id"`
	Trigger           *string
	Actor             string
	StartedAt         time.Time `json:"started_at"`
	Complete          bool
	Replayed, Skipped int64
	Outcomes          map[names.Key]string
	RollbackCSV       string `json:"rollback_csv"`
}

func forEachSample(t *testing.T, test func(*testing.T, sample)) {
	file, err := os.Open(*samplesFile)
	require.NoError(t, err)
	defer file.Close()
	lines, err := gzip.NewReader(file)
	require.NoError(t, err)
	line := 0
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var s sample
		require.NoError(t, decoder.Decode(&s))
		line++
		t.Run(fmt.Sprint(line), func(t *testing.T) { test(t, s) })
	}
	require.Greater(t, line, 300)
}

func (s sample) spec() request.Spec {
	c := s.Config
	return request.Spec{Group: c.Group, Trigger: c.Trigger, Topics: c.Topics, AllTopics: c.AllTopics, Resolve: c.Resolve, Continue: c.Continue}
}

func (s sample) state(t *testing.T) run.State {
	state, err := stored.State(s.State)
	require.NoError(t, err)
	return state
}

func shown(r run.Results) results {
	got := results{
		Outcomes: map[names.Key]string{}, Errors: map[names.Key]string{}, StartOffsets: map[names.Key]int64{}, PreviousOffsets: r.Previous,
		RollbackCSV: offsetcsv.Format(r.Rollback), Complete: r.Complete(), RanAt: r.RanAt, Replayed: r.Replayed, Skipped: r.Skipped,
	}
	for _, e := range r.Entries {
		got.Outcomes[e.Key] = wording.Outcome(e)
		if !e.IsSettled() {
			got.Errors[e.Key] = wording.Error(e)
		} else if e.Outcome == status.Succeeded && !e.Key.IsTopic() {
			got.StartOffsets[e.Key] = e.Offset
		}
	}
	return got
}

func TestAStateHasTheSameResultsAlsoOnceItIsSavedAgain(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		state := s.state(t)
		got := shown(state.Results())
		if !state.Run.HasWritten() && s.Results.RollbackCSV != "" {
			// The release showed the rollback of the run before. That is now found by going back to it.
			earlier := state.Past[len(state.Past)-1].Run
			assert.Subset(t, slices.Collect(strings.Lines(offsetcsv.Format(earlier.Results(earlier.Written()).Rollback))), slices.Collect(strings.Lines(s.Results.RollbackCSV)))
			got.RollbackCSV, got.PreviousOffsets = s.Results.RollbackCSV, s.Results.PreviousOffsets
		}
		assert.Equal(t, s.Results, got)

		saved, err := state.Encode()
		require.NoError(t, err)
		again, err := stored.State(saved)
		require.NoError(t, err)
		assert.Equal(t, state.Results(), again.Results())
	})
}

func (s sample) expectOnlyPendingWrites(t *testing.T, work run.Work) {
	assert.Equal(t, s.Expanded, work.IsExpanded())
	for _, key := range work.Keys() {
		require.Contains(t, s.Pending, key)
		if retry := work.Step(key).Retries(); retry != nil && s.Journal == nil {
			assert.Equal(t, s.Pending[key], retry.Offset)
		}
	}
}

func TestAStateWritesOnlyTheRetriesThatWerePending(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		work := run.Decide(s.spec(), run.Memory{State: s.state(t)}, run.Cluster{})
		s.expectOnlyPendingWrites(t, work)
		// What is pending and is not written would have been a second write of its run.
		assert.Len(t, s.Pending, len(work.Keys())+len(work.Retargeted))
		if len(s.Pending) == 0 && s.Expanded {
			assert.Equal(t, !s.Results.Complete && !s.Config.Continue, work.Standing().IsDue())
		}
	})
}

func TestAPinHasTheSameOffsets(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		if s.Pin == "" {
			return
		}
		pin, err := reset.DecodePin(s.Pin)
		require.NoError(t, err)
		offsets := map[names.Key]int64{}
		for _, row := range pin.DryRun().Rows {
			offsets[row.Move.Key] = row.Move.Offset
		}
		assert.Equal(t, s.PinnedOffsets, offsets)
	})
}

func TestAJournalHasTheSameAuditTrailAndAddsNoWrite(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		if s.Journal == nil {
			return
		}
		synctest.Test(t, func(t *testing.T) {
			j := s.openJournal(t)
			trail, err := j.Trail(t.Context(), journal.Filter{})
			require.NoError(t, err)
			var rows []row
			for _, r := range trail.Rows {
				got := shown(r.Results)
				rows = append(rows, row{r.Run.Group, r.Run.TriggerOrNil(), r.Actor, r.At, got.Complete, got.Replayed, got.Skipped, got.Outcomes, got.RollbackCSV})
			}
			assert.ElementsMatch(t, s.Audit, rows)

			state := s.state(t)
			read, err := j.ReadToEnd(t.Context(), state.ID)
			require.NoError(t, err)
			if !s.Results.Complete {
				s.expectOnlyPendingWrites(t, run.Decide(s.spec(), run.Memory{State: state, Shared: read.Run}, run.Cluster{}))
			}
		})
	})
}

// openJournal appends the records as far apart as they were, as expiries count by that.
func (s sample) openJournal(t *testing.T) *journal.Journal {
	cluster := kafkatest.New(t, kafkatest.Options{InMemory: true})
	cluster.CreateTopicWith(t, journal.DefaultTopic, 1, map[string]string{"message.timestamp.type": "LogAppendTime"})
	for _, record := range s.Journal {
		time.Sleep(time.Until(record.Time))
		cluster.Append(t, journal.DefaultTopic, kafkatest.Record{Value: string(record.Value)})
	}
	client, err := kafka.New(kafka.Config{Seeds: cluster.Addresses(), Options: cluster.ClientOptions()})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return journal.New(client, journal.DefaultTopic, "")
}
