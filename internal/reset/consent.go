package reset

import (
	"math"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// consentProblems refuses the skips that no target asks for. A max_skip takes its place.
func (p *prepared) consentProblems() []Problem {
	if p.spec.MaxSkip != nil {
		return nil
	}
	unasked := where(p.moves, func(m *Move) bool { return p.couldSkip(m) > m.consent(p.spec) || isRisky(m) })
	if len(unasked) == 0 {
		return nil
	}
	skip := UnaskedSkip{Keys: keysOf(unasked), IsCertain: true, BackOnlyPasses: true, ExactMayPass: true}
	for _, m := range unasked {
		r, hasOffset := p.readings[m.Key], m.HadOffsets()
		skip.Most += p.couldSkip(m)
		skip.AtRisk += m.AtRisk.Count()
		skip.IsCertain = skip.IsCertain && m.Measured && m.Distance.Skipped.IsExact()
		skip.BackOnlyPasses = skip.BackOnlyPasses && hasOffset && r.Frontier() <= m.Offset && m.heedsDirection()
		skip.ExactMayPass = skip.ExactMayPass && hasOffset && r.Exact.State == nil && m.Distance.Skipped.Least <= m.consent(p.spec)
		if !hasOffset {
			skip.Unplaced = append(skip.Unplaced, m.Key)
		}
	}
	skip.MaxSkip = countOf(p.work, p.moves).LeastMaxSkip()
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
func (p *prepared) couldSkip(m *Move) int64 {
	switch {
	case m.Measured:
		return m.Skipped
	case m.HadOffsets():
		unfinished := m.wouldFinish().Without(acknowledge.Finished(p.readings[m.Key]))
		return max(0, m.Offset-m.resume) + unfinished.Count()
	case p.unplaced[m.Key]:
		return max(0, m.Offset-p.readings[m.Key].After.Start)
	}
	return 0
}
