//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

// run is one measurement. Only a metered one has the provider's usage, and only one through the link has traffic.
type run struct {
	took time.Duration
	// cpu is that of Terraform and its providers together.
	cpu      time.Duration
	provider clitest.Usage
	traffic
}

// side does some work once, and fails the test unless the result is right.
type side func() run

func timed(work func()) run {
	start := time.Now()
	work()
	return run{took: time.Since(start)}
}

func timedCommand(command func() clitest.Result) run {
	var result clitest.Result
	r := timed(func() { result = command() })
	r.cpu = result.CPU
	return r
}

func metered(w *clitest.Workspace, work side) (r run) {
	usage := w.Meter(func() { r = work() })
	r.provider = usage
	return r
}

type series []run

// plus adds up the times of each round.
func (s series) plus(other series) series {
	sum := make(series, len(s))
	for i := range s {
		sum[i].took = s[i].took + other[i].took
	}
	return sum
}

// interleave has the sides take turns, so that a slow minute weighs on them all.
func interleave(t *testing.T, rounds int, sides ...side) []series {
	all := make([]series, len(sides))
	for range rounds {
		for i, side := range sides {
			all[i] = append(all[i], side())
		}
	}
	for _, s := range all {
		t.Logf("seconds: %.2f", s.times().values)
	}
	return all
}

// figures are measurements in one unit.
type figures struct {
	values []float64
	format string
}

func (s series) times() figures {
	return s.figures("%.2f s", func(r run) float64 { return r.took.Seconds() })
}

func (s series) peaks() figures {
	return s.figures("%.0f MiB", func(r run) float64 { return float64(r.provider.PeakBytes) / clitest.MiB })
}

func (s series) providerCPU() figures {
	return s.figures("%.2f s", func(r run) float64 { return r.provider.CPU.Seconds() })
}

func (s series) terraformCPU() figures {
	return s.figures("%.2f s", func(r run) float64 { return (r.cpu - r.provider.CPU).Seconds() })
}

func (s series) roundTrips() figures {
	return s.figures("%.0f", func(r run) float64 { return float64(r.roundTrips) })
}

// requestsEach shares the requests out among so many groups or resources.
func (s series) requestsEach(among int) figures {
	return s.figures("%.1f", func(r run) float64 { return float64(r.requests) / float64(among) })
}

func (s series) connections() figures {
	return s.figures("%.0f", func(r run) float64 { return float64(r.connections) })
}

func (s series) fetches() figures {
	return s.figures("%.0f", func(r run) float64 { return float64(r.fetches) })
}

func (s series) figures(format string, value func(run) float64) figures {
	f := figures{format: format}
	for _, r := range s {
		f.values = append(f.values, value(r))
	}
	return f
}

func (f figures) median() float64 {
	sorted := slices.Sorted(slices.Values(f.values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (f figures) String() string { return fmt.Sprintf(f.format, f.median()) }

// table is the results as Markdown.
type table struct{ rows strings.Builder }

func (t *table) String() string {
	return "| Work | Median | Against | Ratio | Target | Result |\n|---|--:|---|--:|---|---|\n" + t.rows.String()
}

func (t *table) add(met bool, cells ...string) {
	result := "**missed**"
	if met {
		result = "met"
	}
	fmt.Fprintf(&t.rows, "| %s | %s |\n", strings.Join(cells, " | "), result)
}

func (t *table) within(work string, ours figures, other string, theirs figures, limit float64) {
	ratio := ours.median() / theirs.median()
	t.add(ratio <= limit, work, ours.String(), other+": "+theirs.String(), fmt.Sprintf("%.2f", ratio), fmt.Sprintf("at most %g", limit))
}

func (t *table) faster(work string, ours, tool series, factor float64) {
	t.fasterThan(work, ours, "Kafka's tool", tool, factor)
}

func (t *table) fasterThan(work string, ours series, other string, theirs series, factor float64) {
	ratio := theirs.times().median() / ours.times().median()
	t.add(ratio >= factor, work, ours.times().String(), other+": "+theirs.times().String(),
		fmt.Sprintf("%.2f times as fast", ratio), fmt.Sprintf("at least %g", factor))
}

// scales compares work on 10,000 of something with a tenth of it.
func (t *table) scales(work string, large, small series) {
	const tenth = "1,000"
	t.within(work, large.times(), tenth, small.times(), 12)
	t.within("The same, the provider's peak memory", large.peaks(), tenth, small.peaks(), 12)
}

func (t *table) atMost(work string, ours figures, limit float64) {
	t.add(ours.median() <= limit, work, ours.String(), "", "", fmt.Sprintf("at most %g", limit))
}

func (t *table) fitsMemory(work string, ours series) { t.fitsIn(work, ours, 256) }

func (t *table) fitsIn(work string, ours series, limit int) {
	t.add(ours.peaks().median() < float64(limit), work, ours.peaks().String(), "", "", fmt.Sprintf("under %d MiB", limit))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return message.NewPrinter(language.English).Sprintf("%d %s", n, noun)
}
