package reset

import (
	"math"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// consentProblems refuses the skips that no target asks for. A max_skip takes its place.
func (j Judge) consentProblems(moves []*Move) []Problem {
	if j.spec.MaxSkip != nil {
		return nil
	}
	unasked := where(moves, func(m *Move) bool { return j.couldSkip(m) > m.consent(j.spec) || isRisky(m) })
	if len(unasked) == 0 {
		return nil
	}
	skip := UnaskedSkip{Keys: keysOf(unasked), IsCertain: true, BackOnlyPasses: true, ExactMayPass: true}
	for _, m := range unasked {
		r, hasOffset := j.survey.readings[m.Key], m.HadOffsets()
		skip.Most += j.couldSkip(m)
		skip.AtRisk += m.AtRisk.Count()
		skip.IsCertain = skip.IsCertain && m.Measured && m.Distance.Skipped.IsExact()
		skip.BackOnlyPasses = skip.BackOnlyPasses && hasOffset && r.Frontier() <= m.Offset && m.heedsDirection()
		skip.ExactMayPass = skip.ExactMayPass && r.NeedsState() && m.Distance.Skipped.Least <= m.consent(j.spec)
		if !hasOffset {
			skip.WithoutOffset = append(skip.WithoutOffset, m.Key)
		}
	}
	skip.MaxSkip = countOf(j.work, moves).LeastMaxSkip()
	return []Problem{skip}
}

// consent is how many unfinished offsets a move's own target asks to skip.
func (m *Move) consent(spec request.Spec) int64 {
	kind, missing := m.Target.Kind, spec.TargetOf(m.Key.Topic).Missing
	if slices.Contains(m.concerns, NoCommit) {
		kind = missing
	}
	switch {
	// What these pass over was finished before that run, or when the backup was made.
	case kind == request.Undo, kind == request.Restore, kind == request.RestoreByTime:
		return math.MaxInt64
	case kind == request.ToLatest, kind == request.Delete, spec.Direction == request.ForwardOnly:
		return math.MaxInt64
	case kind == request.Skip:
		return m.Target.Spans().Count()
	case kind == request.ShiftBy:
		return max(0, m.Target.Number)
	case missing == request.ToLatest && m.earlier != nil:
		return m.earlier.Skipped // A retry does not look at the source again.
	}
	return 0
}

// couldSkip is the worst case, also for a move that cannot be measured.
func (j Judge) couldSkip(m *Move) int64 {
	switch {
	case m.Measured:
		return m.Skipped
	case m.HadOffsets():
		unfinished := m.wouldFinish().Without(acknowledge.Finished(j.survey.readings[m.Key]))
		return max(0, m.Offset-m.resume) + unfinished.Count()
	case j.survey.listedWithoutOffset[m.Key]:
		return max(0, m.Offset-j.survey.readings[m.Key].After.Start)
	}
	return 0
}
