//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

// scattered is groups that stand anywhere in a day's worth of steady records.
type scattered struct {
	lab    *lab
	began  time.Time
	groups []string
	starts map[string][]int64
}

const (
	scatteredTopic   = "events"
	scatteredRecords = 20_000
	recordInterval   = 24 * time.Hour / scatteredRecords
)

func (l *lab) newScattered(t *testing.T, groups int) *scattered {
	s := &scattered{lab: l, began: time.Now().Add(-24 * time.Hour), starts: map[string][]int64{}}
	s.fill(t, scatteredTopic)
	random := rand.New(rand.NewPCG(1, 0))
	for i := range groups {
		group := fmt.Sprintf("scattered-%05d", i)
		for s.groups = append(s.groups, group); len(s.starts[group]) < Partitions; {
			s.starts[group] = append(s.starts[group], random.Int64N(scatteredRecords))
		}
	}
	for batch := range slices.Chunk(s.groups, 1000) {
		l.kafka.SeedFleet(t, batch, scatteredTopic, func(group string) []int64 { return s.starts[group] })
		l.kafka.DescribeRaw(t, batch, 1)
	}
	return s
}

// fill creates the topic, or a copy of it.
func (s *scattered) fill(t *testing.T, topic string) {
	times := make([]time.Time, scatteredRecords)
	for i := range times {
		times[i] = s.began.Add(time.Duration(i) * recordInterval)
	}
	s.lab.kafka.CreateTopic(t, topic, Partitions, 0)
	for partition := range int32(Partitions) {
		// Small batches, as live producers leave them.
		for batch := range slices.Chunk(times, 200) {
			s.lab.kafka.ProduceAt(t, topic, partition, batch...)
		}
	}
}

// The ways to read them.
const (
	plainly = iota
	withPositions
	exactly
)

var shownSeconds = regexp.MustCompile(`\+ seconds += (\d+)`)

// plan checks the sum of the lags, and that of the ages. A warning would be an inexact read.
func (s *scattered) plan(t *testing.T, groups, way int) side {
	w := s.lab.workspace(t, s.lab.metered)
	w.WriteFile("provider.tf", strings.Replace(w.ReadFile("provider.tf"), "{", fmt.Sprintf("{\n  exact_positions = %t", way == exactly), 1))
	w.Configure(`data "share_group_offsets" "fleet" {
	  summary_only       = true
	  groups_per_request = 1
	  with_positions     = %t
	  groups             = { %s = {} }
	}
	output "lag"     { value = sum([for result in data.share_group_offsets.fleet.results : result.total_lag]) }
	output "seconds" { value = sum([for result in data.share_group_offsets.fleet.results : coalesce(result.max_lag_seconds, 0)]) }`,
		way != plainly, strings.Join(s.groups[:groups], " = {}, "))

	return func() run {
		var result clitest.Result
		measured := metered(w, func() run { return timed(func() { result = w.Run("plan", "-no-color") }) })
		var lag, seconds int64
		for _, group := range s.groups[:groups] {
			for _, start := range s.starts[group] {
				lag += scatteredRecords - start
			}
			seconds += int64((time.Since(s.began) - time.Duration(slices.Min(s.starts[group]))*recordInterval).Seconds())
		}
		require.Regexp(t, fmt.Sprintf(`\+ lag += %d\n`, lag), result.Exits(0).Output)
		require.NotContains(t, result.Output, "No exact position")
		if way != plainly {
			shown, err := strconv.ParseInt(shownSeconds.FindStringSubmatch(result.Output)[1], 10, 64)
			require.NoError(t, err)
			require.True(t, shown <= seconds && shown >= seconds*95/100, "the ages add up to %d s, not %d s", shown, seconds)
		}
		return measured
	}
}

func positions(t *testing.T, lab *lab, table *table) {
	s := lab.newScattered(t, 10_001)
	runs := interleave(t, *rounds, s.plan(t, 1000, plainly), s.plan(t, 1000, withPositions), s.plan(t, 1000, exactly), s.plan(t, 1, exactly),
		s.plan(t, 10_000, withPositions), s.plan(t, 10_000, exactly))
	table.within("Plan of 1,000 scattered groups, `with_positions`", runs[1].times(), "plain", runs[0].times(), 2)
	table.within("The same with `exact_positions`", runs[2].times(), "without", runs[1].times(), 2)
	table.fitsMemory("The provider's peak memory for 1 exact group among 10,000 others", runs[3])

	large := runs[4:]
	for i, name := range []string{"`with_positions`", "`exact_positions`"} {
		table.within("Plan of 10,000 scattered groups, "+name, large[i].times(), "1,000", runs[i+1].times(), 12)
		table.fitsMemory("The provider's peak memory in that plan", large[i])
	}
}
