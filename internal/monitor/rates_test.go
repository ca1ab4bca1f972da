package monitor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// samplesOf has a look every 10 s, at a group that has got this far in a log that ends there.
func samplesOf(progress, ends []int64) (samples []sample) {
	for i := range progress {
		at := time.Unix(int64(10*i), 0)
		samples = append(samples, sample{at: at, ends: ends[i], progress: place.Range{Least: progress[i], Most: progress[i]}, isMeasured: true})
	}
	return samples
}

func rising(from, step int64) (counts []int64) {
	for i := range int64(intervals + 1) {
		counts = append(counts, from+i*step)
	}
	return counts
}

func TestARateIsGivenOnlyWhereTheWatchCanTellIt(t *testing.T) {
	for name, c := range map[string]struct {
		progress, ends []int64
		isAtRest       bool
		want           Rates
	}{
		"catching up":             {rising(0, 1000), rising(9000, 500), false, Rates{new(100.0), new(50.0), new(2 * time.Minute)}},
		"draining a quiet topic":  {rising(0, 1000), rising(9000, 0), false, Rates{new(100.0), new(0.0), new(30 * time.Second)}},
		"falling behind":          {rising(0, 500), rising(9000, 1000), false, Rates{new(50.0), new(100.0), nil}},
		"slowly falling behind":   {rising(0, 900), rising(0, 1000), false, Rates{new(90.0), new(100.0), nil}},
		"keeping up":              {rising(0, 500), rising(20, 500), false, Rates{new(50.0), new(50.0), new(time.Duration(0))}},
		"idle":                    {rising(70, 0), rising(70, 0), true, Rates{new(0.0), new(0.0), new(time.Duration(0))}},
		"stalled":                 {rising(0, 0), rising(9000, 500), true, Rates{new(0.0), new(50.0), nil}},
		"inside one long poll":    {rising(0, 0), rising(9000, 500), false, Rates{nil, new(50.0), nil}},
		"two long polls":          {[]int64{0, 0, 500, 500, 500, 1000, 1000}, rising(9000, 0), false, Rates{nil, new(0.0), nil}},
		"a stray record":          {rising(0, 1000), []int64{9000, 9000, 9060, 9060, 9060, 9060, 9060}, false, Rates{new(100.0), nil, new(31 * time.Second)}},
		"reset during the watch":  {[]int64{500, 600, 700, 0, 100, 200, 900}, rising(9000, 0), false, Rates{nil, new(0.0), nil}},
		"looks that are too slow": {rising(0, 1000)[:3], rising(9000, 500), false, Rates{}},
	} {
		require.Equal(t, c.want, ratesOf(samplesOf(c.progress, c.ends), c.isAtRest), name)
	}
}

func TestABlurIsNoProgress(t *testing.T) {
	samples := samplesOf(rising(0, 10), rising(9000, 500))
	for i := range samples {
		samples[i].progress.Most += 100
	}
	require.Nil(t, ratesOf(samples, false).Finish)
}

func TestAPartitionWithoutAnOffsetLeavesOnlyTheArrivals(t *testing.T) {
	samples := samplesOf(rising(0, 1000), rising(9000, 500))
	samples[0].isMeasured = false
	require.Equal(t, Rates{Arrival: new(50.0)}, ratesOf(samples, false))
}
