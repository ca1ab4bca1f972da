//go:build kafka

package provider_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// oneBehind has the group accept all 300 records but 137, which it releases.
func (s *story) oneBehind() *story {
	s.release(s.orders, 300, func(offset int64) bool { return offset == 137 })
	return s
}

func TestExactGuardsAndRollbacks(t *testing.T) {
	s := newStory(t).inexact().oneBehind()
	const before = `topics = { ORDERS = { to_offset = 100 } }`
	s.pinned(before, "max_skip = 0").Plan().Fails("skip up to 1 offset", "__share_group_state")

	s.exact().pinned(before, "max_skip = 0\nmax_replay = 198").Plan().Fails("it would replay 199 offsets")
	result := s.pinned(before, "max_skip = 0").Apply().Exits(0).Warns("199 to replay, 0 to skip")
	require.Nil(t, result.Find("warning", "may be skipped"))
	require.Equal(t, s.named("ORDERS,0,137\n"), s.results().RollbackCSV)
	s.Plan().Quiet()
}

func TestAnExactShiftCountsFromTheFirstUnfinishedOffset(t *testing.T) {
	s := newStory(t).oneBehind().exact()
	s.reset("topics = { ORDERS = { shift_by = 1 } }\nmax_skip = 1").Apply().Exits(0).Warns("162 to replay, 1 to skip")
	s.expectStarts(offsets{"ORDERS:0": 138})
}

func TestAnExactDirectionSeesFinishedRecordsAboveAHole(t *testing.T) {
	s := newStory(t).exact()
	s.release(s.orders, 100, below(50))
	s.pinned("topics = { ORDERS = { to_offset = 70 } }\ndirection = \"back_only\"", "max_skip = 50").Apply().Exits(0).Warns("30 to replay, 50 to skip")
	s.expectStarts(offsets{"ORDERS:0": 70})
}

func TestAResetToOnePastARecordSkipsItAndRepeatsWhatIsAbove(t *testing.T) {
	s := newStory(t).oneBehind()
	s.reset("topics = { ORDERS = { offsets = { 0 = 138 } } }\ndirection = \"forward_only\"\nmax_skip = 1").Apply().Exits(0).Warns("162 to replay, 1 to skip")
	s.expectDelivery(s.orders, 138, 299)
}

func TestASkipByHandIsDrift(t *testing.T) {
	t.Parallel()
	for _, afterConsumers := range []bool{false, true} {
		t.Run(fmt.Sprint("after consumers=", afterConsumers), func(t *testing.T) {
			s := newStory(t).exact()
			s.kafka.CreateTopic(t, s.orders, 1, 4100)
			s.kafka.SetOffsets(t, s.group, s.orders, 100)
			s.reset(`topics = { ORDERS = { to_offset = 89 } }`).Apply().Exits(0)
			if afterConsumers {
				s.kafka.Consume(t, s.group, s.orders, 10)
			}
			s.Plan().Quiet()

			s.kafka.RunTool(t, kafkatest.ShareGroupsTool, "--reset-offsets", "--group", s.group, "--topic", s.orders, "--to-latest", "--execute")
			s.Apply("-refresh-only").Exits(0).Warns("reset_elsewhere", s.orders+":0")
			s.kafka.Join(t, s.group, s.orders).Leave()
			s.Apply("-refresh-only").Exits(0)
			require.Equal(t, keys(s, findings{"ORDERS:0": {"reset_elsewhere"}}), s.results().Drift)

			s.reset("topics = { ORDERS = { to_offset = 89 } }\ntrigger = 2").Apply().Exits(0)
			s.Plan().Quiet()
		})
	}
}

func TestRetentionThatTakesAHoleIsDriftWhenExact(t *testing.T) {
	s := newStory(t).inexact()
	s.release(s.orders, 300, below(100))
	s.kafka.DeleteRecords(t, s.orders, 0, 100)
	s.expectFindings("check_drift = true", findings{})
	s.exact().expectFindings("check_drift = true", findings{"ORDERS:0": {"below_log_start"}})
}

func TestAnExpiredMarkerIsNotCalledARecord(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.reset(`topics = { ORDERS = { to_offset = 50 } }`).Apply().Exits(0)
	s.kafka.Consume(t, s.group, s.orders, 50)
	s.kafka.ProduceInTransaction(t, s.orders, 0, kgo.TryCommit, time.Time{})
	s.kafka.SetOffsets(t, s.group, s.orders, 101) // As a group that stopped before the marker.
	s.kafka.DeleteRecords(t, s.orders, 0, 102)
	s.Plan().Warns("below_log_start", "at least 1 offset that the group had not finished", "a transaction's marker")
}

func TestACSVBackupIsRestoredThroughTheFunctionOrKafkasTool(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	t.Parallel()
	for name, c := range map[string]struct{ exact, function bool }{"bounds": {false, true}, "exact": {true, true}, "exact, with Kafka's tool": {true, false}} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.release(s.orders, 300, func(offset int64) bool { return offset == 299 })
			expectNoneDropped := s.behindOnPayments()
			other := s.group + ", eu"
			s.kafka.SetOffsets(t, other, s.orders, 290)
			if !c.exact {
				s.inexact()
			}
			s.useExample("guides/backup/backup.tf")
			s.WriteFile("csv.tf", `output "csv" { value = data.share_group_offsets.fleet.csv }`)
			s.Shell("terraform apply -auto-approve && terraform output -raw csv > backup.csv").Exits(0)
			for _, group := range []string{s.group, other} {
				s.kafka.SetOffsets(t, group, s.orders, 300)
			}

			if c.function {
				restorer := s.otherPipeline()
				restorer.WriteFile("backup.csv", s.ReadFile("backup.csv"))
				restorer.useExample("guides/backup/restore-csv.tf")
				restorer.Apply().Exits(0)
			} else {
				for _, group := range []string{s.group, other} {
					s.kafka.RunTool(t, kafkatest.ShareGroupsTool, "--reset-offsets", "--group", group, "--from-file", filepath.Join(s.Dir, "backup.csv"), "--execute")
				}
			}

			expectNoneDropped()
			start := s.kafka.StartOffsets(t, s.group)[s.orders+":0"]
			require.True(t, start == 299 || !c.exact && start < 299, "the group starts at %d", start)
			require.Equal(t, kafkatest.Span(start, 299), s.kafka.Drain(t, s.group, s.orders, int(300-start))[s.orders+":0"])
			require.Equal(t, keys(s, offsets{"ORDERS:0": 290}), s.kafka.StartOffsets(t, other))
		})
	}
}

func TestLagSecondsKeepsItsBound(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		age     func(i int) time.Duration
		markers bool
		isLoose bool
	}{
		"steady": {age: func(i int) time.Duration { return time.Duration(200-i) * 37 * time.Second }},
		"bursty": {age: func(i int) time.Duration {
			return time.Duration(1<<(20-i/10))*time.Second - time.Duration(i%10)*time.Millisecond
		}},
		"out of order": {age: func(i int) time.Duration { return time.Duration(200-i+i*7919%60) * time.Minute }, isLoose: true},
		"markers":      {age: func(i int) time.Duration { return time.Duration(200-i) * time.Minute }, markers: true, isLoose: true},
	} {
		t.Run(name, func(t *testing.T) {
			s, times := newStory(t).inexact(), make([]time.Time, 200)
			for i := range times {
				times[i] = ago(c.age(i))[0]
			}
			s.kafka.CreateTopic(t, s.orders, 1, 0)
			for batch := range slices.Chunk(times, 50) {
				if c.markers {
					s.kafka.ProduceInTransaction(t, s.orders, 0, kgo.TryCommit, batch...)
				} else {
					s.kafka.ProduceAt(t, s.orders, 0, batch...)
				}
			}
			consumed := []int{1, 57, 100, 183}
			var consuming sync.WaitGroup
			for _, n := range consumed {
				s.kafka.SetOffsets(t, fmt.Sprint(s.group, "-", n), s.orders, 0)
				consuming.Go(func() { s.kafka.Consume(t, fmt.Sprint(s.group, "-", n), s.orders, n) })
			}
			consuming.Wait()

			for _, arguments := range []string{"summary_only = true", "", "# exact"} {
				if arguments == "# exact" {
					s.exact()
				}
				began := time.Now()
				fleet := s.look(withPositions + arguments)
				fleet.applied.Quiet()
				for _, n := range consumed {
					oldest := slices.MinFunc(times[n:], time.Time.Compare)
					shown, least := float64(*fleet.Results[fmt.Sprint(s.group, "-", n)].MaxLagSeconds), began.Sub(oldest).Seconds()
					require.LessOrEqual(t, shown, time.Since(oldest).Seconds(), "after %d records, with %q", n, arguments)
					require.True(t, c.isLoose || shown >= least-max(1, least/20), "after %d records, with %q: %v of %v", n, arguments, shown, least)
				}
			}
		})
	}
}

func TestABackOnlyPlanThatShowedNoSkipSkipsNoReleasedRecord(t *testing.T) {
	s := newStory(t).exact()
	s.kafka.CreateTopic(t, s.orders, 1, 200)
	s.kafka.SetOffsets(t, s.group, s.orders, 0)
	s.pinned("topics = { ORDERS = { to_offset = 50 } }\ndirection = \"back_only\"", "").save()
	s.kafka.ConsumeWith(t, s.group, s.orders, 200, func(offset int64) kgo.AckStatus {
		if offset < 50 {
			return kgo.AckRelease
		}
		return kgo.AckAccept
	})

	s.applySaved().Fails("skip")

	s.expectWrites(counts{})
}
