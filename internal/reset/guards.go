package reset

import (
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Guard is a limit on how far a run may go, named as its argument is.
type Guard string

// The guards.
const (
	MaxReplay Guard = "max_replay"
	MaxSkip   Guard = "max_skip"
)

// Measure adds up how far moves go, and lists those that cannot be measured.
func Measure(moves []*Move) (total position.Distance, unmeasured []names.Key) {
	for _, m := range moves {
		if !m.Measured {
			unmeasured = append(unmeasured, m.Key)
		}
		total = total.Plus(m.Distance)
	}
	return total, unmeasured
}

// guardProblems counts the worst case.
func guardProblems(spec request.Spec, moves []*Move) (problems []Problem) {
	total, unmeasured := Measure(moves)
	check := func(guard Guard, limit *int64, actual position.Range) {
		if limit != nil && actual.Most > *limit {
			problems = append(problems, BrokenGuard{guard, *limit, actual})
		}
		if limit != nil && len(unmeasured) > 0 {
			problems = append(problems, BlindGuard{guard, unmeasured})
		}
	}
	check(MaxReplay, spec.MaxReplay, total.Replayed)
	check(MaxSkip, spec.MaxSkip, total.Skipped)
	return problems
}
