package position

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// timedLog answers as ListOffsets does for one partition.
type timedLog struct {
	millis         []int64
	probes, rounds int
	// isTiered makes it keep no record on the broker.
	isTiered bool
}

func (l *timedLog) at(offset int) kafka.Located {
	found := kafka.Located{Offset: int64(offset)}
	if offset >= 0 {
		found.Time = time.UnixMilli(l.millis[offset])
	}
	return found
}

func (l *timedLog) LocateEach(_ context.Context, times map[names.Key][]time.Time) (map[names.Key][]kafka.Located, error) {
	var found []kafka.Located
	for _, at := range times[timed] {
		found = append(found, l.at(slices.IndexFunc(l.millis, func(ms int64) bool { return ms >= at.UnixMilli() })))
	}
	l.probes, l.rounds = l.probes+len(found), l.rounds+1
	return map[names.Key][]kafka.Located{timed: found}, nil
}

func (l *timedLog) LocateNewest(context.Context, []names.Key) (map[names.Key]kafka.Located, error) {
	if l.isTiered {
		return map[names.Key]kafka.Located{timed: l.at(none)}, nil
	}
	return map[names.Key]kafka.Located{timed: l.at(slices.Index(l.millis, slices.Max(l.millis)))}, nil
}

var timed = names.Partition("orders", 0)

const firstMillis = 1_772_000_000_000

func (l *timedLog) search(t *testing.T, isSharp Sharpness, offsets ...int64) *timeline {
	timelines, err := searchTimes(t.Context(), l, map[names.Key][]int64{timed: offsets}, time.UnixMilli(2*firstMillis), isSharp)
	require.NoError(t, err)
	return timelines[timed]
}

func forAges(now int64) Sharpness {
	return func(_ names.Key, earliest, latest time.Time) bool {
		return IsCloseEnough(time.UnixMilli(now), earliest, latest)
	}
}

func TestTheIndexBoundsTheLatestTimeUpToAnOffset(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		log, now := &timedLog{isTiered: seed%2 == 0}, int64(firstMillis)
		for range 1 + random.IntN(200) {
			log.millis = append(log.millis, now)
			now += []int64{0, 0, 1, 7, 1000, 86_400_000, -50}[random.IntN(7)]
		}
		now = slices.Max(log.millis) + random.Int64N(5000)
		offsets := make([]int64, 1+random.IntN(20))
		for i := range offsets {
			offsets[i] = random.Int64N(int64(len(log.millis)))
		}

		exact := log.search(t, ToTheMillisecond, offsets...)
		require.LessOrEqual(t, log.rounds, 2*42, "seed %d", seed)
		near := log.search(t, forAges(now), offsets...)
		for _, offset := range offsets {
			want := slices.Max(log.millis[:offset+1])
			found, _ := exact.bounds(offset)
			require.Equal(t, want, found.UnixMilli(), "seed %d", seed)

			earliest, latest := near.bounds(offset)
			require.True(t, earliest.UnixMilli() <= want && want <= latest.UnixMilli(), "seed %d", seed)
			if offset == 0 || want > slices.Max(log.millis[:offset]) {
				require.True(t, IsCloseEnough(time.UnixMilli(now), earliest, latest), "seed %d leaves a record that the index has in doubt", seed)
			}
		}
	}
}

func steadyLog() *timedLog {
	log := &timedLog{}
	for i := range int64(100_000) {
		log.millis = append(log.millis, 1_772_000_000_000+i*250)
	}
	return log
}

func TestASteadyLogTakesTwoRounds(t *testing.T) {
	log := steadyLog()
	earliest, _ := log.search(t, ToTheMillisecond, 31_337).bounds(31_337)
	require.Equal(t, log.millis[31_337], earliest.UnixMilli())
	require.Equal(t, 2, log.rounds)
}

func TestGroupsShareTheProbesForTheirAges(t *testing.T) {
	log, offsets := steadyLog(), []int64{}
	for offset := int64(0); offset < 100_000; offset += 10 {
		offsets = append(offsets, offset)
	}
	log.search(t, forAges(slices.Max(log.millis)), offsets...)
	require.Less(t, log.probes, 300)
}
