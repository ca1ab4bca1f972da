package reset

import (
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// verdict is what a [Judge] makes of some work. It is what a plan previews, and what an
// apply writes if it has no problems.
type verdict struct {
	spec request.Spec
	work run.Work
	// group and cluster are as the survey found them.
	group   kafka.Group
	cluster run.Cluster
	// stamp is zero until the moves are about to be written.
	stamp run.Stamp

	// moves are to be written, and unneeded are those that the direction leaves out.
	moves, unneeded []*Move
	// holds are retries that found their partition changed.
	holds    []Held
	problems []Problem
	warnings []Notice

	// previewed is what the pin's plan showed, or nil without a pin.
	previewed *Tally

	// byKey has each of moves and unneeded, and refused each entry's problem.
	byKey   map[names.Key]*Move
	refused map[names.Key]Problem
}

func newVerdict(spec request.Spec, work run.Work, s *survey) *verdict {
	return &verdict{spec: spec, work: work, group: s.group, cluster: s.cluster, byKey: map[names.Key]*Move{}, refused: map[names.Key]Problem{}}
}

// ruling is what becomes of one entry. Just one of its fields is set.
type ruling struct {
	move    *Move
	held    *Held
	problem Problem
}

func (v *verdict) add(key names.Key, r ruling) {
	switch {
	case r.problem != nil:
		v.problems = append(v.problems, r.problem)
		v.refused[key] = r.problem
	case r.held != nil:
		v.holds = append(v.holds, *r.held)
	case r.move.Outcome == run.NotNeeded:
		v.unneeded = append(v.unneeded, r.move)
		v.byKey[key] = r.move
	default:
		v.moves = append(v.moves, r.move)
		v.byKey[key] = r.move
	}
}

// sign gives the verdict's attempts what they share as those of one apply.
func (v *verdict) sign(stamp run.Stamp) {
	v.stamp = stamp
	for _, m := range v.byKey {
		m.Stamp = stamp
	}
}
