package provider_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestGuardsCountUnfinishedRecordsBelowTheProgress(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		records, released   int
		target, guard, want string
	}{
		"a replay": {300, 100, "to_offset = 150", "max_skip = 0", "skip up to 100 offsets"},
		"a shift":  {100, 50, "shift_by = 1", "max_skip = 1", "skip up to 50 offsets"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).inexact()
			s.release(s.orders, c.records, below(int64(c.released)))
			topics := "topics = { ORDERS = { " + c.target + " } }\n"

			s.reset(topics+c.guard).Apply().Fails(c.want, "not which", "raise max_skip").
				Warns("Unfinished records may be skipped").Warns(fmt.Sprintf("up to %d to skip", c.released), fmt.Sprintf(" to %d", c.released))
			s.pinned(topics, c.guard).Plan().Fails(c.want)
			s.expectWrites(counts{})
		})
	}
}

func TestWhatRetentionHasRemovedIsNotSkipped(t *testing.T) {
	s := newStory(t).inexact()
	s.kafka.CreateTopic(t, s.orders, 1, 172)
	s.startWithLag(s.group, s.orders, 1)
	s.kafka.DeleteRecords(t, s.orders, 0, 172)

	s.reset("topics = { ORDERS = { shift_by = -5 } }\nout_of_range = \"clamp\"").Apply().Fails("clamping would shift it the other way")
	s.reset("topics = { ORDERS = { to = \"earliest\" } }\nmax_skip = 0").Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 172})
}

func TestNoRunOnABrokerGoesFurtherThanItsGuardsAllow(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, random := newStory(t), rand.New(rand.NewPCG(seed, 0))
			const records = 60
			released := make([]bool, records)
			for range 1 + random.IntN(3) {
				from := random.IntN(records)
				for offset := from; offset < min(from+random.IntN(15), records); offset++ {
					released[offset] = true
				}
			}
			s.release(s.orders, records, func(offset int64) bool { return released[offset] })
			target, skipped, replayed := random.IntN(records), 0, 0
			for offset, unfinished := range released {
				if unfinished && offset < target {
					skipped++
				} else if !unfinished && offset >= target {
					replayed++
				}
			}
			apply := func(maxSkip, maxReplay int) clitest.Result {
				topics, guards := fmt.Sprintf("topics = { ORDERS = { to_offset = %d } }\n", target), fmt.Sprintf("max_skip = %d\nmax_replay = %d", maxSkip, maxReplay)
				if seed%2 == 0 {
					return s.pinned(topics, guards).Apply()
				}
				return s.reset(topics + guards).Apply()
			}

			if skipped > 0 {
				apply(random.IntN(skipped), records).Fails("max_skip is")
				apply(skipped-1, records).Fails("max_skip is")
			}
			if replayed > 0 {
				apply(records, replayed-1).Fails("max_replay is")
			}
			s.expectWrites(counts{})
			apply(records, records).Exits(0)
			require.GreaterOrEqual(t, *s.results().Skipped, int64(skipped))
			require.GreaterOrEqual(t, *s.results().Replayed, int64(replayed))
		})
	}
}

func TestAShiftUnderLiveProducersStartsFromTheTrueProgress(t *testing.T) {
	t.Parallel()
	for name, blurredReads := range map[string]int{"the blur passes": 3, "the blur lasts": 0} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).inexact()
			s.release(s.orders, 400, below(0))
			s.kafka.Produce(t, s.orders, 0, 1)
			s.reset("direction = \"forward_only\"\ntopics = { ORDERS = { shift_by = 1 } }").Plan("-out=" + savedPlan).Exits(2)
			produce := func() { s.kafka.Produce(t, s.orders, 0, 100) }
			s.inject(kafkatest.Describe, blurredReads, kafkatest.Before(produce))
			s.inject(kafkatest.Describe, blurredReads, kafkatest.After(produce))

			if result := s.applySaved(); blurredReads == 0 {
				result.Fails("the position to shift from is not known exactly")
				s.expectWrites(counts{})
			} else {
				result.Exits(0)
				s.expectStarts(offsets{"ORDERS:0": 401})
			}
		})
	}
}
