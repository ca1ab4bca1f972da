package reset

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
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
	err    *shareoffsets.Error
}

// resolve gives the moves their offsets, and keeps those that have no problem.
func (e *Engine) resolve(ctx context.Context, c *checked, moves []*move) error {
	byTarget := map[Target][]shareoffsets.Partition{}
	for _, m := range moves {
		if kind := m.target.Kind; !m.isRetry() && (kind == ToTime || kind == ByDuration || kind == FromGroup) {
			byTarget[m.target] = append(byTarget[m.target], m.key.partition())
		}
	}
	now, lookups := e.now(), map[shareoffsets.Partition]lookup{}
	for _, target := range slices.SortedFunc(maps.Keys(byTarget), func(a, b Target) int { return byTarget[a][0].Compare(byTarget[b][0]) }) {
		var err error
		switch target.Kind {
		case FromGroup:
			err = e.lookUpGroup(ctx, c, target.Group, byTarget[target], lookups)
		case ByDuration:
			err = e.lookUpTime(ctx, now.Add(-time.Duration(target.Number)*time.Millisecond), byTarget[target], lookups)
		default:
			err = e.lookUpTime(ctx, time.UnixMilli(target.Number), byTarget[target], lookups)
		}
		if err != nil {
			return err
		}
	}

	concerned := map[concern][]Key{}
	for _, m := range moves {
		if !m.key.isTopic() {
			p := m.key.partition()
			concerns, problem := m.resolve(c.readings[p], lookups[p], c.spec.Clamp)
			if problem != nil {
				c.problems = append(c.problems, *problem)
				continue
			}
			for _, concern := range concerns {
				concerned[concern] = append(concerned[concern], m.key)
			}
		}
		c.moves = append(c.moves, m)
	}
	for _, concern := range slices.Sorted(maps.Keys(concerned)) {
		c.warnings = append(c.warnings, concern.note(concerned[concern]))
	}
	return nil
}

// lookUpTime must follow the reading of the logs' ends. A partition without a late
// enough record goes to that end, and so cannot skip one produced in between.
func (e *Engine) lookUpTime(ctx context.Context, at time.Time, partitions []shareoffsets.Partition, into map[shareoffsets.Partition]lookup) error {
	located, err := e.reader.Locate(ctx, partitions, at)
	for p, found := range located {
		into[p] = lookup{offset: found.Offset, exact: found.Time.UnixMilli() == at.UnixMilli(), logEnd: found.Offset, err: found.Err}
	}
	return err
}

// resolve sets the offset of a partition's move. It is pure.
func (m *move) resolve(r reading, found lookup, clamp bool) (concerns []concern, problem *Note) {
	if found.err != nil {
		return nil, new(lookupFailedNote(m.key, m.target, found.err))
	}
	position, log := r.position(), r.after

	kind := m.target.Kind
	switch {
	case m.isRetry():
	case kind == ToOffset:
		m.offset = m.target.Number
	case kind == ToEarliest:
		m.offset = log.Start
	case kind == ToLatest:
		m.offset = log.End
	case kind == ShiftBy && !position.hasOffset():
		return nil, new(nothingToShiftNote(m.key))
	case kind == ShiftBy:
		m.offset = saturatingSum(position.Low, m.target.Number)
	case kind == FromGroup && found.offset == none:
		return nil, new(nothingToCopyNote(m.key, m.target.Group))
	case kind == FromGroup:
		m.offset = found.offset
	case found.offset == none:
		m.offset, concerns = log.End, append(concerns, noLaterRecord)
	default:
		m.offset = found.offset
		if m.offset == log.Start && log.Start > 0 && !found.exact {
			concerns = append(concerns, olderRecordsGone)
		}
	}
	if !m.isRetry() {
		m.estimate = kind != ToOffset && (kind != ToTime || len(concerns) > 0)
	}
	// The lookup came after the reading, and may have seen the log grow.
	log.End = max(log.End, found.logEnd)

	if inRange := min(max(m.offset, log.Start), log.End); inRange != m.offset {
		if !clamp {
			return nil, new(outOfRangeNote(m, log))
		}
		m.offset, m.estimate, concerns = inRange, true, append(concerns, clamped)
	}
	if position.hasOffset() && r.offset.Lag != 0 && position.Start < m.offset && m.offset <= position.High {
		concerns = append(concerns, mayDropUnfinished)
	}
	return concerns, nil
}

func saturatingSum(a, b int64) int64 {
	if b > 0 && a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}
