package reset

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// review is a pinned reset as its plan shows it.
type review struct {
	pinned  *survey
	verdict *verdict
}

// hold gives a move the offset that was reviewed, unless the plan has gone stale.
func (j Judge) hold(m *Move, unreadable *status.Error) (destination, Problem) {
	planned := j.reviewed.verdict.byKey[m.Key]
	if problem := j.staleness(m, planned, unreadable); problem != nil || isDelete(m) {
		return destination{}, problem
	}
	log := j.survey.logAround(m.Key)
	offset := planned.Offset
	if m.goesToLogStart() {
		offset = max(offset, log.Start)
	}
	if offset < log.Start || offset > log.End {
		return destination{}, StalePlan{m.Key, LeftTheLog}
	}
	return destination{
		offset:   offset,
		finished: place.Union(planned.Accept, planned.OutOfReach, planned.Forgone),
		concerns: slices.DeleteFunc(slices.Clone(planned.concerns), isAssessedAgain),
		planned:  &plannedMove{planned, j.hasOnlyAdvanced(m, planned)},
	}, nil
}

func isAssessedAgain(c Concern) bool { return c == MayDropUnfinished || c == MayHideFinished }

// staleness says why the plan has no offset that still means what it did. planned can be nil.
func (j Judge) staleness(m, planned *Move, unreadable *status.Error) Problem {
	switch refusal := j.reviewed.verdict.refused[m.Key]; {
	case refusal != nil:
		return refusal
	case planned == nil && m.earlier == nil:
		return Unplanned{m.Key}
	case planned == nil || m.hasOtherOffsetThan(planned):
		return StalePlan{m.Key, TriedSince}
	case planned.Origin.Cluster != m.Origin.Cluster:
		return StalePlan{m.Key, OtherCluster}
	case unreadable != nil:
		return Unreadable{m.Key, unreadable}
	case planned.Origin.TopicID != m.Origin.TopicID:
		return StalePlan{m.Key, TopicRecreated}
	}
	return j.sourceStaleness(m, planned)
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

func (j Judge) sourceStaleness(m, planned *Move) Problem {
	now, isAsked := j.survey.lookups[m.Key]
	switch {
	case m.Target.Kind != request.FromGroup || !isAsked:
	case planned.earlier != nil || j.spec.AllowActiveSource:
	case now.err != nil:
		return UnreadableSource{m.Key, m.Target.Group, now.err}
	case now.source.Differs(j.reviewed.pinned.lookups[m.Key].source):
		return StalePlan{m.Key, SourceMoved}
	}
	return nil
}

// plannedMove is a move as it was reviewed.
type plannedMove struct {
	*Move
	// stillHolds is true if what the plan knew of the records below the target can sharpen the new reading.
	stillHolds bool
}

// hasOnlyAdvanced rests on this: a finished record stays finished, unless something has moved the
// group back. Records that were produced since the plan hide that from a reading that is not exact.
func (j Judge) hasOnlyAdvanced(m, planned *Move) bool {
	r := j.survey.readings[m.Key]
	if r.Exact.State != nil || m.hasFallenSince(planned) {
		return false
	}
	// A reset leaves nothing finished above the start offset, until a new member consumes.
	looksReset := r.Position().Low == r.Position().Start
	return !looksReset && !j.mayHaveHadNewMember()
}

func (m *Move) hasFallenSince(planned *Move) bool {
	return m.Before[0].Position.HasFallenFrom(planned.Before[0].Position)
}

func (j Judge) mayHaveHadNewMember() bool {
	now, then := j.survey.group, j.reviewed.pinned
	isAnotherGroup := now.Epoch < then.group.Epoch
	return isAnotherGroup || now.HasAssignedSince(then.emptyEpoch)
}

// skipsMoreThan is for a move that has been assessed.
func (m *Move) skipsMoreThan(planned *Move) bool {
	switch {
	case m.Outcome == run.NotNeeded:
		return false
	case !m.Measured || !planned.Measured:
		return m.hasFallenSince(planned) && m.resume < m.Offset // There are no two counts to compare.
	}
	// What the direction left out of the plan was reviewed as skipping nothing.
	startsToSkip := planned.Outcome == run.NotNeeded && m.Distance.Skipped.Least > 0
	return m.Skipped > planned.Skipped || startsToSkip
}
