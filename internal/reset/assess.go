package reset

import (
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// destination is where an entry is to go, as [Judge.aim] or [Judge.hold] has found it.
type destination struct {
	offset int64
	// finished has the offsets above it that an undo or from_group is to keep finished.
	finished   place.Spans
	isEstimate bool
	concerns   []Concern
	// planned is nil unless the destination is a pin's.
	planned *plannedMove
}

// assess makes a move of a destination: what it acknowledges, how far it goes, and whether it is needed.
func (j Judge) assess(m *Move, to destination, mayRisk bool) Problem {
	r := j.survey.readings[m.Key]
	m.Offset, m.Estimate, m.concerns = to.offset, to.isEstimate, to.concerns

	isFixed := to.planned != nil && !m.goesToLogStart()
	if problem := m.leaveAbortedBatch(j.survey.aborted, isFixed); problem != nil {
		return problem
	}
	window := j.survey.windowFrom(m.Key, m.Offset)
	if problem := m.chooseAcknowledgements(r, to.finished, window); problem != nil {
		return problem
	}
	isRiskReviewed := to.planned == nil || isRisky(to.planned.Move)
	m.weighRisk(window, mayRisk && isRiskReviewed)

	m.setDistance(m.distanceFrom(r))
	resume := r.ResumePoint()
	if to.planned != nil && to.planned.stillHolds {
		resume = max(resume, to.planned.resume)
		m.skipAtMostAs(to.planned.Move)
	}
	m.judgeDirection(j.spec.Direction, resume, r.Frontier())
	m.countRisk()

	if to.planned != nil && m.skipsMoreThan(to.planned.Move) {
		return StalePlan{m.Key, SkipsMore}
	}
	return nil
}

// heedsDirection is false for a move that is there for its acknowledgements.
func (m *Move) heedsDirection() bool { return m.Target.Kind != request.Skip && !m.resumesASession() }

// judgeDirection leaves out a measured move that goes the wrong way, or nowhere. Nothing
// below resume is unfinished, and nothing from frontier on is known to be finished. A group
// without an offset has to be given one either way.
func (m *Move) judgeDirection(direction request.Direction, resume, frontier int64) {
	now := m.Before[0].Position
	m.resume = resume
	if !m.heedsDirection() {
		direction = request.AnyDirection
	}
	switch {
	case now.HasOffset() && direction == request.BackOnly && frontier <= m.Offset:
		m.Outcome, m.concerns = run.NotNeeded, nil
		if m.Replayed > 0 || !m.Measured {
			m.concerns = []Concern{MayHideFinished}
		}
	case now.HasOffset() && direction == request.ForwardOnly && resume >= m.Offset:
		m.Outcome, m.concerns = run.NotNeeded, nil
	case !m.Distance.Skipped.IsExact():
		m.concerns = append(m.concerns, MayDropUnfinished)
	}
}
