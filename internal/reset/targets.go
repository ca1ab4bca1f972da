package reset

import (
	"cmp"
	"math"

	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// aim sets the offset of a partition's move.
func (m *Move) aim(r position.Reading, found lookup, spec request.Spec) Problem {
	log := r.After
	if m.earlier != nil && !m.goesToLogStart() {
		m.Offset = m.earlier.Offset // A retry works nothing out again.
	} else if problem := m.resolveTarget(r, found, spec.TargetOf(m.Key.Topic).Missing); problem != nil {
		return problem
	}
	// The lookup came after the reading, and may have seen the log grow.
	log.End = max(log.End, found.logEnd)

	inRange := min(max(m.Offset, log.Start), log.End)
	if inRange == m.Offset {
		return nil
	}
	if !spec.Clamp {
		return OutOfRange{m.Key, m.Offset, log, m.earlier != nil}
	}
	isReversed := cmp.Compare(inRange, r.ShiftBase())*cmp.Compare(m.Target.Number, 0) < 0
	if m.earlier == nil && m.Target.Kind == request.ShiftBy && isReversed {
		return ReversedShift{m.Key, r.ShiftBase(), log}
	}
	m.Offset, m.Estimate = inRange, true
	m.concerns = append(m.concerns, Clamped)
	return nil
}

// goesToLogStart is true for the one target that neither a retry nor a pin keeps: retention moves it, and
// following that skips nothing.
func (m *Move) goesToLogStart() bool { return m.Target.Kind == request.ToEarliest }

func (m *Move) resolveTarget(r position.Reading, found lookup, missing request.Kind) Problem {
	kind, now, log := m.Target.Kind, r.Position(), r.After
	switch {
	case found.err != nil && kind == request.FromGroup:
		return UnreadableSource{m.Key, m.Target.Group, found.err}
	case found.err != nil:
		return Unreadable{m.Key, found.err}
	case kind == request.FromGroup && found.offset == none && missing == "":
		return NothingToCopy{m.Key, m.Target.Group}
	case kind == request.FromGroup && found.offset == none:
		kind, m.concerns = missing, append(m.concerns, NoCommit)
	}

	switch {
	case kind == request.ToOffset, kind == request.Restore:
		m.Offset = m.Target.Number
	case kind == request.ToEarliest:
		m.Offset = log.Start
	case kind == request.ToLatest:
		m.Offset = log.End
	case kind == request.Skip && !now.HasOffset():
		return Unskippable{Key: m.Key, Offsets: m.Target.Spans(), Why: NoOffset}
	case kind == request.Skip:
		// Past the log's end, it is the offsets to skip that are out of range.
		m.Offset = min(r.ResumePoint(), log.End)
	case kind == request.ShiftBy && !now.HasOffset():
		return NothingToShift{m.Key}
	case kind == request.ShiftBy && r.Exact.Err != nil:
		return InexactShift{m.Key, r.Exact.Err}
	case kind == request.ShiftBy && !now.IsExact():
		return BlurredShift{m.Key, now}
	case kind == request.ShiftBy:
		m.Offset = r.ShiftBase() + min(m.Target.Number, math.MaxInt64-r.ShiftBase())
	case kind == request.FromGroup, kind == request.Undo, kind == request.RestoreByTime:
		m.Offset = found.offset
	case found.offset == none:
		m.Offset, m.concerns = log.End, append(m.concerns, NoLaterRecord)
	default:
		m.Offset = found.offset
		if m.Offset == log.Start && log.Start > 0 && !found.exact {
			m.concerns = append(m.concerns, OlderRecordsGone)
		}
	}
	isAtARecord := kind == request.ToTime && len(m.concerns) == 0
	m.Estimate = kind != request.ToOffset && kind != request.Undo && !isAtARecord
	return nil
}

func (m *Move) setDistance(distance position.Distance, measured bool) {
	m.Distance, m.Measured = distance, measured
	m.Replayed, m.Skipped = distance.Replayed.Most, distance.Skipped.Most
}

// heedsDirection is false for a move that is there for its acknowledgements.
func (m *Move) heedsDirection() bool { return m.Target.Kind != request.Skip && !m.resumesAWish() }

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
