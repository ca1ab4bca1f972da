package reset

import (
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// lookup is what the cluster said about a target that depends on more than the
// group's own reading: a time, or another group.
type lookup struct {
	// offset is -1 if no record is late enough, or the group has none.
	offset int64
	// exact is true if a record has exactly the time that was asked for.
	exact bool
	// logEnd is an offset that the log is known to have reached.
	logEnd int64
	err    *kafka.Error
}

// aim gives the moves their offsets, and keeps those that have no problem.
func (e *Engine) aim(ctx context.Context, p *Prepared, moves []*Move) error {
	byTarget := map[request.Target][]names.Key{}
	for _, m := range moves {
		if kind := m.Target.Kind; m.earlier == nil && (kind == request.ToTime || kind == request.ByDuration || kind == request.FromGroup) {
			byTarget[m.Target] = append(byTarget[m.Target], m.Key)
		}
	}
	now, lookups := e.now(), map[names.Key]lookup{}
	for _, target := range slices.SortedFunc(maps.Keys(byTarget), func(a, b request.Target) int { return byTarget[a][0].Compare(byTarget[b][0]) }) {
		var err error
		switch target.Kind {
		case request.FromGroup:
			err = e.lookUpGroup(ctx, p, target.Group, byTarget[target], lookups)
		case request.ByDuration:
			err = e.lookUpTime(ctx, now.Add(-time.Duration(target.Number)*time.Millisecond), byTarget[target], lookups)
		default:
			err = e.lookUpTime(ctx, time.UnixMilli(target.Number), byTarget[target], lookups)
		}
		if err != nil {
			return err
		}
	}

	concerned := map[Concern][]names.Key{}
	for _, m := range moves {
		if isAlter(m) {
			concerns, problem := m.aim(p.readings[m.Key], lookups[m.Key], p.spec.Clamp)
			if problem != nil {
				p.problems = append(p.problems, problem)
				continue
			}
			for _, concern := range concerns {
				concerned[concern] = append(concerned[concern], m.Key)
			}
		}
		p.moves = append(p.moves, m)
	}
	for _, concern := range slices.Sorted(maps.Keys(concerned)) {
		p.warnings = append(p.warnings, Caution{concern, concerned[concern]})
	}
	return nil
}

// lookUpTime must follow the reading of the logs' ends. A partition without a late
// enough record goes to that end, and so cannot skip one produced in between.
func (e *Engine) lookUpTime(ctx context.Context, at time.Time, partitions []names.Key, into map[names.Key]lookup) error {
	located, err := e.cluster.Locate(ctx, partitions, at)
	for p, found := range located {
		into[p] = lookup{offset: found.Offset, exact: found.Time.UnixMilli() == at.UnixMilli(), logEnd: found.Offset, err: found.Err}
	}
	return err
}

// aim sets the offset of a partition's move. It is pure.
func (m *Move) aim(r position.Reading, found lookup, clamp bool) (concerns []Concern, problem Problem) {
	switch {
	case found.err != nil && m.Target.Kind == request.FromGroup:
		return nil, UnreadableSource{m.Key, m.Target.Group, found.err}
	case found.err != nil:
		return nil, Unreadable{m.Key, found.err}
	}
	now, log := r.Position(), r.After

	kind := m.Target.Kind
	switch {
	case m.earlier != nil:
	case kind == request.ToOffset:
		m.Offset = m.Target.Number
	case kind == request.ToEarliest:
		m.Offset = log.Start
	case kind == request.ToLatest:
		m.Offset = log.End
	case kind == request.ShiftBy && !now.HasOffset():
		return nil, NothingToShift{m.Key}
	case kind == request.ShiftBy:
		m.Offset = history.SaturatingSum(now.Low, m.Target.Number)
	case kind == request.FromGroup && found.offset == none:
		return nil, NothingToCopy{m.Key, m.Target.Group}
	case kind == request.FromGroup:
		m.Offset = found.offset
	case found.offset == none:
		m.Offset, concerns = log.End, append(concerns, NoLaterRecord)
	default:
		m.Offset = found.offset
		if m.Offset == log.Start && log.Start > 0 && !found.exact {
			concerns = append(concerns, OlderRecordsGone)
		}
	}
	if m.earlier == nil {
		m.Estimate = kind != request.ToOffset && (kind != request.ToTime || len(concerns) > 0)
	}
	// The lookup came after the reading, and may have seen the log grow.
	log.End = max(log.End, found.logEnd)

	if inRange := min(max(m.Offset, log.Start), log.End); inRange != m.Offset {
		if !clamp {
			return nil, OutOfRange{m.Key, m.Offset, log, m.earlier != nil}
		}
		m.Offset, m.Estimate, concerns = inRange, true, append(concerns, Clamped)
	}
	if now.HasOffset() && r.Offset.Lag != 0 && now.Start < m.Offset && m.Offset <= now.High {
		concerns = append(concerns, MayDropUnfinished)
	}
	return concerns, nil
}
