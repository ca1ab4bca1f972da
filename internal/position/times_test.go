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
	Cluster
	millis []int64
	probes int
}

func (l *timedLog) at(offset int) map[names.Key]kafka.Located {
	found := kafka.Located{Offset: int64(offset)}
	if offset >= 0 {
		found.Time = time.UnixMilli(l.millis[offset])
	}
	return map[names.Key]kafka.Located{timed: found}
}

func (l *timedLog) Locate(_ context.Context, times map[names.Key]time.Time) (map[names.Key]kafka.Located, error) {
	l.probes++
	return l.at(slices.IndexFunc(l.millis, func(ms int64) bool { return ms >= times[timed].UnixMilli() })), nil
}

func (l *timedLog) LocateNewest(context.Context, []names.Key) (map[names.Key]kafka.Located, error) {
	return l.at(slices.Index(l.millis, slices.Max(l.millis))), nil
}

var timed = names.Partition("orders", 0)

func TestTheTimeAtAnOffsetIsTheLatestUpToIt(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		log, now := &timedLog{}, []int64{0, 1_772_000_000_000}[random.IntN(2)]
		for range 1 + random.IntN(200) {
			log.millis = append(log.millis, now)
			now = max(0, now+[]int64{0, 0, 1, 7, 1000, 86_400_000, -50}[random.IntN(7)])
		}
		offset := random.IntN(len(log.millis))

		times, err := NewReader(log, nil).TimesAt(t.Context(), map[names.Key]int64{timed: int64(offset)})
		require.NoError(t, err)
		require.Equal(t, slices.Max(log.millis[:offset+1]), times[timed].UnixMilli(), "seed %d", seed)
		require.LessOrEqual(t, log.probes, 2*41, "seed %d", seed)
	}
}

func TestASteadyLogTakesTwoProbes(t *testing.T) {
	log := &timedLog{}
	for i := range int64(100_000) {
		log.millis = append(log.millis, 1_772_000_000_000+i*250)
	}
	times, err := NewReader(log, nil).TimesAt(t.Context(), map[names.Key]int64{timed: 31_337})
	require.NoError(t, err)
	require.Equal(t, log.millis[31_337], times[timed].UnixMilli())
	require.Equal(t, 2, log.probes)
}
