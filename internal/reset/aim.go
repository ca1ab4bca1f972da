package reset

import (
	"cmp"
	"math"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// aim works out where a target leads in the log as it is now.
func (j Judge) aim(m *Move, unreadable *status.Error) (destination, Problem) {
	switch {
	case unreadable != nil:
		return destination{}, Unreadable{m.Key, unreadable}
	case isDelete(m):
		return destination{}, nil
	case m.Target.Kind == request.ToTime && m.Target.Number > j.survey.at.Add(position.MaxClockLead).UnixMilli():
		return destination{}, FutureTime{m.Key, m.Target, j.survey.at}
	}
	to, problem := j.resolve(m)
	if problem != nil {
		return destination{}, problem
	}
	if to, problem = j.keepInLog(m, to); problem != nil {
		return destination{}, problem
	}
	to.finished = j.survey.lookups[m.Key].finished
	to.isEstimate = to.isEstimate && !j.spec.Pinned
	return to, nil
}

// goesToLogStart is true for the one target that neither a retry nor a pin keeps: retention moves it, and
// following that skips nothing.
func (m *Move) goesToLogStart() bool { return m.Target.Kind == request.ToEarliest }

// resolve has a case for each kind of target. What a kind needs beyond the group's own reading, [Engine.lookUp] finds.
func (j Judge) resolve(m *Move) (destination, Problem) {
	r, found := j.survey.readings[m.Key], j.survey.lookups[m.Key]
	switch {
	case m.goesToLogStart():
		return estimated(r.After.Start), nil
	case m.earlier != nil:
		return destination{offset: m.earlier.Offset}, nil // A retry works nothing out again.
	case found.err != nil && m.Target.Kind != request.FromGroup:
		return destination{}, Unreadable{m.Key, found.err}
	}

	// Without a default, the linter finds a kind that is missing.
	switch m.Target.Kind {
	case request.ToOffset:
		return destination{offset: m.Target.Number}, nil
	case request.ToLatest:
		return estimated(r.After.End), nil
	case request.ToTime, request.ByDuration:
		return resolveTime(m, r.After, found), nil
	case request.ShiftBy:
		return resolveShift(m, r)
	case request.FromGroup:
		return j.resolveCopy(m)
	case request.Skip:
		return resolveSkip(m, r)
	case request.Restore:
		return estimated(m.Target.Number), nil
	case request.RestoreByTime:
		return estimated(found.offset, found.concerns...), nil
	case request.Undo:
		if found.offset == none {
			return destination{}, NoRollbackThere{m.Key, undoneID(j.spec.Group, m.Target.Trigger)}
		}
		return destination{offset: found.offset}, nil
	case request.ToEarliest, request.Delete:
	}
	return destination{}, Unreadable{m.Key, &status.Error{Code: status.InvalidRequest, Message: "The target leads to no offset."}}
}

func estimated(offset int64, concerns ...Concern) destination {
	return destination{offset: offset, isEstimate: true, concerns: concerns}
}

func (j Judge) resolveCopy(m *Move) (destination, Problem) {
	log, source := j.survey.readings[m.Key].After, j.survey.lookups[m.Key]
	switch missing := j.spec.TargetOf(m.Key.Topic).Missing; {
	case source.err != nil:
		return destination{}, UnreadableSource{m.Key, m.Target.Group, source.err}
	case source.offset != none:
		return estimated(source.offset), nil
	case missing == request.ToEarliest:
		return estimated(log.Start, NoCommit), nil
	case missing == request.ToLatest:
		return estimated(log.End, NoCommit), nil
	}
	return destination{}, NothingToCopy{m.Key, m.Target.Group}
}

func resolveSkip(m *Move, r position.Reading) (destination, Problem) {
	if !r.Position().HasOffset() {
		return destination{}, Unskippable{Key: m.Key, Offsets: m.Target.Spans(), Why: NoOffset}
	}
	// Past the log's end, it is the offsets to skip that are out of range.
	return estimated(min(r.ResumePoint(), r.After.End)), nil
}

func resolveShift(m *Move, r position.Reading) (destination, Problem) {
	switch now := r.Position(); {
	case !now.HasOffset():
		return destination{}, NothingToShift{m.Key}
	case r.Exact.Err != nil:
		return destination{}, InexactShift{m.Key, r.Exact.Err}
	case !now.IsExact():
		return destination{}, BlurredShift{m.Key, now}
	}
	return estimated(r.ShiftBase() + min(m.Target.Number, math.MaxInt64-r.ShiftBase())), nil
}

// resolveTime is for to_datetime and by_duration.
func resolveTime(m *Move, log kafka.Log, found lookup) destination {
	switch {
	case found.offset == none:
		return estimated(log.End, NoLaterRecord)
	case found.offset == log.Start && log.Start > 0 && !found.exact:
		return estimated(log.Start, OlderRecordsGone)
	}
	return destination{offset: found.offset, isEstimate: m.Target.Kind == request.ByDuration}
}

// keepInLog refuses or clamps an offset that is out of range.
func (j Judge) keepInLog(m *Move, to destination) (destination, Problem) {
	log := j.survey.logAround(m.Key)
	inRange := min(max(to.offset, log.Start), log.End)
	if inRange == to.offset {
		return to, nil
	}
	if !j.spec.Clamp {
		return destination{}, OutOfRange{m.Key, to.offset, log, m.earlier != nil}
	}
	base := j.survey.readings[m.Key].ShiftBase()
	isReversed := cmp.Compare(inRange, base)*cmp.Compare(m.Target.Number, 0) < 0
	if m.earlier == nil && m.Target.Kind == request.ShiftBy && isReversed {
		return destination{}, ReversedShift{m.Key, base, log}
	}
	return estimated(inRange, append(to.concerns, Clamped)...), nil
}
