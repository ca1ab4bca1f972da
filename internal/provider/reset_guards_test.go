package provider_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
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
			s := newStory(t)
			s.release(s.orders, c.records, below(int64(c.released)))
			topics := "topics = { ORDERS = { " + c.target + " } }\n"

			s.reset(topics+c.guard).Apply().Fails(c.want, "not which", "raise max_skip").
				Warns("Unfinished records may be skipped").Warns(fmt.Sprintf("up to %d skipped", c.released), fmt.Sprintf(" to %d", c.released))
			s.pinned(topics, c.guard).Plan().Fails(c.want)
			s.expectWrites(counts{})
		})
	}
}

func TestWhatRetentionHasRemovedIsNotSkipped(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 172)
	s.kafka.SetOffsets(t, s.group, s.orders, 0)
	s.kafka.DeleteRecords(t, s.orders, 0, 172)

	s.reset("topics = { ORDERS = { shift_by = -5 } }\nout_of_range = \"clamp\"").Apply().Fails("clamping would shift it the other way")
	s.measurable().reset("topics = { ORDERS = { to = \"earliest\" } }\nmax_skip = 0").Apply().Exits(0)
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
			s := newStory(t)
			s.release(s.orders, 400, below(0))
			s.kafka.Produce(t, s.orders, 0, 1)
			s.reset(`topics = { ORDERS = { shift_by = 1 } }`).Plan("-out=" + savedPlan).Exits(2)
			produce := func() { s.kafka.Produce(t, s.orders, 0, 100) }
			s.inject(kafkatest.Describe, blurredReads, kafkatest.Before(produce))
			s.inject(kafkatest.Describe, blurredReads, kafkatest.After(produce))

			if result := s.applySaved(); blurredReads == 0 {
				result.Fails("producers blur the progress")
				s.expectWrites(counts{})
			} else {
				result.Exits(0)
				s.expectStarts(offsets{"ORDERS:0": 401})
			}
		})
	}
}

func TestASlipIsAnErrorWithSomethingToWrite(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 100)
	inAnyTarget := map[string]string{
		`direction = "back_only"`: "share_group_offset_plan", `not_after = "2020-01-01T00:00:00Z"`: "top level",
		"partition = [0]": "Write partitions", "offset = 5": "to_offset", "max_skip = 0": "top level", "max_replay = 0": "top level",
		`out_of_range = "clamp"`: "beside group_id", `wait_for_empty = "1m"`: "top level", `trigger = "INC-1"`: "top level",
	}
	inAllTopics := map[string]string{`topics = ["ORDERS"]`: "takes no list", `exclude = "ORDERS"`: "leave a topic out", "offsets = { 0 = 1 }": "put them in topics"}
	maps.Copy(inAllTopics, inAnyTarget)
	target := func(slips map[string]string) string {
		return "{\nto_offset = 40\n" + strings.Join(slices.Collect(maps.Keys(slips)), "\n") + "\n}\n"
	}

	result := s.reset("all_topics = " + target(inAllTopics) + "topics = { PAYMENTS = " + target(inAnyTarget) + "}").Plan()
	for place, slips := range map[string]map[string]string{"all_topics": inAllTopics, s.named(`topics["PAYMENTS"]`): inAnyTarget} {
		for slip, advice := range slips {
			result.Fails(strings.Fields(slip)[0]+" does not belong in "+place, advice)
		}
	}
	s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Plan().Warns(s.named("all 2 partitions of ORDERS"))
}
