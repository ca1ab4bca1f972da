package reset

import (
	"maps"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Guard is a limit on how far a run may go, named as its argument is.
type Guard string

// The guards.
const (
	MaxReplay Guard = "max_replay"
	MaxSkip   Guard = "max_skip"
)

// guards has each one's limit, and what it limits. One reset and a fleet go by this table alike.
var guards = []struct {
	name    Guard
	limit   func(request.Spec) *int64
	measure func(place.Distance) place.Range
}{
	{MaxReplay, func(s request.Spec) *int64 { return s.MaxReplay }, func(d place.Distance) place.Range { return d.Replayed }},
	{MaxSkip, func(s request.Spec) *int64 { return s.MaxSkip }, func(d place.Distance) place.Range { return d.Skipped }},
}

// Tally sums up moves. A fleet's plan stores it.
type Tally struct {
	place.Distance
	Entries    int `json:"entries"`
	Unmeasured int `json:"unmeasured"`
}

// TallyOf sums up moves.
func TallyOf(moves []*Move) Tally {
	total, unmeasured := Measure(moves)
	return Tally{total, len(moves), len(unmeasured)}
}

// Plus adds two tallies.
func (t Tally) Plus(other Tally) Tally {
	return Tally{t.Distance.Plus(other.Distance), t.Entries + other.Entries, t.Unmeasured + other.Unmeasured}
}

// Measure adds up how far moves go, and lists those that cannot be measured.
func Measure(moves []*Move) (total place.Distance, unmeasured []names.Key) {
	for _, m := range moves {
		if !m.Measured {
			unmeasured = append(unmeasured, m.Key)
		}
		total = total.Plus(m.Distance)
	}
	return total, unmeasured
}

// Count is a run as its guards see it: what it has written, and what is left.
type Count struct {
	Written place.Distance
	Left    Tally
}

func countOf(work run.Work, moves []*Move) Count { return countFrom(work.Distances(), moves) }

// countFrom counts a retry of what may have been written once, by whichever of the two goes further.
func countFrom(written run.Distances, moves []*Move) Count {
	written = maps.Clone(written)
	for _, m := range moves {
		if earlier, isRetry := written[m.Key]; isRetry {
			written[m.Key] = place.Exactly(max(0, earlier.Replayed.Most-m.Replayed), max(0, earlier.Skipped.Most-m.Skipped))
		}
	}
	return Count{written.Total(), TallyOf(moves)}
}

// Plus adds two counts.
func (c Count) Plus(other Count) Count {
	return Count{c.Written.Plus(other.Written), c.Left.Plus(other.Left)}
}

// Minus takes out a count that was added.
func (c Count) Minus(part Count) Count {
	left := Tally{c.Left.Minus(part.Left.Distance), c.Left.Entries - part.Left.Entries, c.Left.Unmeasured - part.Left.Unmeasured}
	return Count{c.Written.Minus(part.Written), left}
}

// Total is how far the whole run goes.
func (c Count) Total() place.Distance { return c.Written.Plus(c.Left.Distance) }

// LeastMaxSkip is the lowest that the run passes, or nil if something cannot be measured.
func (c Count) LeastMaxSkip() *int64 {
	if c.Left.Unmeasured > 0 {
		return nil
	}
	return new(c.Total().Skipped.Most)
}

// BrokenGuards goes by the worst case. A run with nothing left to write breaks none.
func (c Count) BrokenGuards(spec request.Spec) (broken []BrokenGuard) {
	if c.Left.Entries == 0 {
		return nil
	}
	for _, guard := range guards {
		limit, actual := guard.limit(spec), guard.measure(c.Total())
		if limit != nil && actual.Most > *limit {
			broken = append(broken, BrokenGuard{guard.name, *limit, actual, guard.measure(c.Written).Most})
		}
	}
	return broken
}

// guardProblems also refuses what a guard cannot measure.
func guardProblems(spec request.Spec, work run.Work, moves []*Move) (problems []Problem) {
	for _, broken := range countOf(work, moves).BrokenGuards(spec) {
		problems = append(problems, broken)
	}
	_, unmeasured := Measure(moves)
	for _, guard := range guards {
		if guard.limit(spec) != nil && len(unmeasured) > 0 {
			problems = append(problems, BlindGuard{guard.name, unmeasured})
		}
	}
	return problems
}
