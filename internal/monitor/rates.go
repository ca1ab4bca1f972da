package monitor

import (
	"math"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// Rates say how fast a group works, and how fast its work comes. Each is nil where the watch did not tell.
type Rates struct {
	// Finish and Arrival are in offsets a second.
	Finish, Arrival *float64
	// CatchUp is the time from the end of the watch until the lag is gone, if the rates hold.
	CatchUp *time.Duration
}

// intervals is how many a watch is cut into. Consumers acknowledge by the poll and producers send by
// the batch, so a count rises in steps. With a step in each interval, one step more or less changes its
// rate by under a fifth. With fewer, the watch may have caught a burst or a pause, and gives no rate.
const intervals = 6

// sample is a group's partitions at one look, added up.
type sample struct {
	at   time.Time
	ends int64
	// progress is known only if every partition is measured.
	progress   place.Range
	isMeasured bool
}

func (r Report) sampleOf(group string) sample {
	s := sample{at: r.Groups[group].Asked, isMeasured: true}
	for _, reading := range r.Readings(group) {
		// A group that keeps up can have passed the end that was read, and one that was reset can stand past the log.
		at, end := reading.Position(), reading.After.End
		s.ends += end
		s.progress = s.progress.Plus(place.Range{Least: min(at.Low, end), Most: min(at.High, end)})
		s.isMeasured = s.isMeasured && reading.IsMeasured()
	}
	return s
}

func (s sample) arrived() place.Range  { return place.Range{Least: s.ends, Most: s.ends} }
func (s sample) finished() place.Range { return s.progress }
func (s sample) lag() int64            { return s.ends - s.progress.Most }

func (s sample) backlog() place.Range { return place.Range{Least: s.lag(), Most: s.lag()} }

// lead is the lag as a count that rises while the group catches up.
func (s sample) lead() place.Range { return place.Range{Least: -s.lag(), Most: -s.lag()} }

// ratesOf takes the samples of a watch. isAtRest says that the group had nothing to do, or has stalled:
// only then is it sure that a group which finished nothing is not in the middle of a long poll.
func ratesOf(samples []sample, isAtRest bool) (rates Rates) {
	if len(samples) <= intervals {
		return rates // The looks took longer than the watch allowed.
	}
	first, beforeLast, last := samples[0], samples[len(samples)-2], samples[len(samples)-1]
	rates.Arrival = steadyRate(samples, sample.arrived)
	if last.ends == first.ends {
		rates.Arrival = new(0.0)
	}
	if slices.ContainsFunc(samples, func(s sample) bool { return !s.isMeasured }) {
		return rates
	}

	rates.Finish = steadyRate(samples, sample.finished)
	if isAtRest && last.progress.Least <= first.progress.Most {
		rates.Finish = new(0.0)
	}
	isFallingBehind := steadyRate(samples, sample.backlog) != nil
	keepsUp := last.progress.Most >= beforeLast.ends && !isFallingBehind
	if gain := steadyRate(samples, sample.lead); gain != nil {
		const longest = float64(math.MaxInt64 / time.Second)
		rates.CatchUp = new(time.Duration(min(math.Ceil(float64(last.lag()) / *gain), longest)) * time.Second)
	} else if keepsUp {
		rates.CatchUp = new(time.Duration(0))
	}
	return rates
}

// steadyRate is nil unless a count has certainly risen from each sample to the next.
func steadyRate(samples []sample, count func(sample) place.Range) *float64 {
	for i, later := range samples[1:] {
		if count(later).Least <= count(samples[i]).Most {
			return nil
		}
	}
	first, last := samples[0], samples[len(samples)-1]
	middle := func(s sample) float64 { return float64(count(s).Least+count(s).Most) / 2 }
	return new((middle(last) - middle(first)) / last.at.Sub(first.at).Seconds())
}
