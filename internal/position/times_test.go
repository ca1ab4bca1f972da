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
	return map[names.Key]kafka.Located{timed: l.at(slices.Index(l.millis, slices.Max(l.millis)))}, nil
}

var timed = names.Partition("orders", 0)

func (l *timedLog) search(t *testing.T, tolerance Tolerance, offsets ...int64) func(offset int64) int64 {
	timelines, err := SearchTimes(t.Context(), l, map[names.Key][]int64{timed: offsets}, tolerance)
	require.NoError(t, err)
	return func(offset int64) int64 {
		at, known := timelines[timed].At(offset)
		require.True(t, known)
		return at.UnixMilli()
	}
}

func TestTheTimeAtAnOffsetIsTheLatestUpToItAndAnAgeIsNeverTooLong(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		log, now := &timedLog{}, []int64{0, 1_772_000_000_000}[random.IntN(2)]
		for range 1 + random.IntN(200) {
			log.millis = append(log.millis, now)
			now = max(0, now+[]int64{0, 0, 1, 7, 1000, 86_400_000, -50}[random.IntN(7)])
		}
		now = slices.Max(log.millis) + random.Int64N(5000)
		offsets := make([]int64, 1+random.IntN(20))
		for i := range offsets {
			offsets[i] = random.Int64N(int64(len(log.millis)))
		}

		exact := log.search(t, Exactly, offsets...)
		require.LessOrEqual(t, log.rounds, 2*41, "seed %d", seed)
		near := log.search(t, ageTolerance(time.UnixMilli(now)), offsets...)
		for _, offset := range offsets {
			latest := slices.Max(log.millis[:offset+1])
			require.Equal(t, latest, exact(offset), "seed %d", seed)
			age, shown := now-latest, (now-near(offset))/1000*1000
			require.True(t, shown <= age && age-shown <= max(1000, age/20), "seed %d shows %d ms as %d", seed, age, shown)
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

func TestASteadyLogTakesTwoProbes(t *testing.T) {
	log := steadyLog()
	require.Equal(t, log.millis[31_337], log.search(t, Exactly, 31_337)(31_337))
	require.Equal(t, 2, log.probes)
}

func TestGroupsShareTheProbesForTheirAges(t *testing.T) {
	log, offsets := steadyLog(), []int64{}
	for offset := int64(0); offset < 100_000; offset += 10 {
		offsets = append(offsets, offset)
	}
	log.search(t, ageTolerance(time.UnixMilli(slices.Max(log.millis))), offsets...)
	require.Less(t, log.probes, 300)
}
