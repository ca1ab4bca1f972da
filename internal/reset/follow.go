package reset

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// followPlan gives a move the offset that was reviewed, unless the plan has gone stale.
func (p *prepared) followPlan(m *Move, unreadable *kafka.Error) (*Move, Problem) {
	planned := p.reviewed.byKey[m.Key]
	switch {
	case p.reviewed.refused[m.Key] != nil:
		return nil, p.reviewed.refused[m.Key]
	case planned == nil && m.earlier == nil:
		return nil, Unplanned{m.Key}
	case planned == nil || m.hasOtherOffsetThan(planned):
		return nil, StalePlan{m.Key, TriedSince}
	case planned.Origin.Cluster != m.Origin.Cluster:
		return nil, StalePlan{m.Key, OtherCluster}
	case unreadable != nil:
		return nil, Unreadable{m.Key, unreadable}
	case planned.Origin.TopicID != m.Origin.TopicID:
		return nil, StalePlan{m.Key, TopicRecreated}
	case isDelete(m):
		return m, nil
	}
	if problem := p.checkSource(m, planned); problem != nil {
		return nil, problem
	}

	r := p.readings[m.Key]
	m.Offset, m.concerns = planned.Offset, planned.aimingConcerns()
	if m.goesToLogStart() {
		m.Offset = max(m.Offset, r.After.Start)
	}
	if m.Offset < r.After.Start || m.Offset > max(r.After.End, p.lookups[m.Key].logEnd) {
		return nil, StalePlan{m.Key, LeftTheLog}
	}
	if problem := p.leaveAbortedBatch(m); problem != nil {
		return nil, problem
	}
	carried := acknowledge.Union(planned.Accept, planned.OutOfReach, planned.Forgone)
	if problem := m.aimAcknowledgements(r, carried, p.windowFrom(m.Key, m.Offset), p.mayRisk && isRisky(planned)); problem != nil {
		return nil, problem
	}
	return m, p.measureAgainstPlan(m, planned, r)
}

// hasOtherOffsetThan is true for a retry of an attempt that the plan did not know of, and
// whose offset it does not have.
func (m *Move) hasOtherOffsetThan(planned *Move) bool {
	if m.earlier == nil || m.goesToLogStart() {
		return false
	}
	isKnown := planned.earlier != nil && planned.earlier.Offset == m.earlier.Offset
	return !isKnown && planned.Offset != m.earlier.Offset
}

func (p *prepared) checkSource(m, planned *Move) Problem {
	now, asked := p.lookups[m.Key]
	switch {
	case m.Target.Kind != request.FromGroup || !asked:
	case planned.earlier != nil || p.spec.AllowActiveSource:
	case now.err != nil:
		return UnreadableSource{m.Key, m.Target.Group, now.err}
	case now.source.Differs(p.reviewed.lookups[m.Key].source):
		return StalePlan{m.Key, SourceMoved}
	}
	return nil
}

// measureAgainstPlan rests on this: a finished record stays finished, unless something
// has moved the group back. So what the plan knew of the records below the target still
// holds, though records that were produced since hide it from a reading that is not exact.
func (p *prepared) measureAgainstPlan(m, planned *Move, r position.Reading) Problem {
	distance, measured := m.distanceFrom(r)
	resume, then := r.ResumePoint(), planned.Before[0]
	hasFallen := r.Position().HasFallenFrom(then.Position)
	if r.Exact.State == nil && !hasFallen && !p.mayHaveBeenReset(r.Position()) {
		resume = max(resume, planned.resume)
		if planned.Measured {
			skipped := &distance.Skipped
			skipped.Most = max(skipped.Least, min(skipped.Most, planned.Skipped-planned.AtRisk.Count()))
		}
	}
	m.setDistance(distance, measured)
	m.judgeDirection(p.spec.Direction, resume, r.Frontier())
	m.countRisk()
	// What the direction left out of the plan was reviewed as skipping nothing.
	startsToSkip := planned.Outcome == run.NotNeeded && distance.Skipped.Least > 0
	skipsMore := m.Skipped > planned.Skipped || startsToSkip
	if !measured || !planned.Measured {
		skipsMore = hasFallen && resume < m.Offset // There are no two counts to compare.
	}
	if m.Outcome != run.NotNeeded && skipsMore {
		return StalePlan{m.Key, SkipsMore}
	}
	return nil
}

// mayHaveBeenReset is false only if the bounds rule out any reset since the plan. One leaves
// nothing finished above the start offset, until a new member consumes.
func (p *prepared) mayHaveBeenReset(now position.Position) bool {
	mayHaveHadNewMember := p.group.Epoch < p.reviewed.group.Epoch || p.group.HasAssignedSince(p.reviewed.lastEpochWithoutNewMember-1)
	return mayHaveHadNewMember || now.Low == now.Start
}

// aimingConcerns leaves out those that a new reading judges again.
func (m *Move) aimingConcerns() []Concern {
	return slices.DeleteFunc(slices.Clone(m.concerns), func(c Concern) bool { return c == MayDropUnfinished || c == MayHideFinished })
}

// outsideThePlan is for a topic that all_topics stood for at the first attempt, and no
// longer did when the plan was read. The attempt stands in for the plan's reading.
func (m *Move) outsideThePlan() (*Move, Problem) {
	if m.earlier == nil {
		return nil, Unplanned{m.Key}
	}
	m.Offset, m.Origin, m.Before = m.earlier.Offset, m.earlier.Origin, slices.Clone(m.earlier.Before)
	m.Accept, m.Reject = m.earlier.Accept, m.earlier.Reject
	m.resume = m.Before[0].Position.Start
	distance := position.Distance{Replayed: position.Range{Most: m.earlier.Replayed}, Skipped: position.Range{Most: m.earlier.Skipped}}
	m.setDistance(distance, isAlter(m) && m.HadOffsets())
	return m, nil
}
