package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// A write that gets no answer leaves a fifth of the budget, at most this much, for
// finding out what became of it.
const maxReadBackReserve = 30 * time.Second

// Execute writes what was prepared without problems.
func (e *Engine) Execute(ctx context.Context, p *Prepared) Report {
	if len(p.moves) > 0 {
		e.write(ctx, p.spec.Group, p.moves)
	}
	return p.report()
}

// write gives each move its outcome.
func (e *Engine) write(ctx context.Context, group string, moves []*Move) {
	left := kafka.Remaining(ctx)
	writing, cancel := context.WithTimeout(ctx, left-min(left/5, maxReadBackReserve))
	defer cancel()

	deletes := where(moves, func(m *Move) bool { return m.Key.IsTopic() })
	alters := where(moves, isAlter)
	// Alters go first, as they create a missing group.
	partial := e.alter(writing, group, alters)
	doubtfulDeletes := e.delete(writing, group, deletes)

	unconfirmed := where(alters, func(m *Move) bool { return m.Outcome == kafka.Unknown })
	if partial || slices.ContainsFunc(alters, (*Move).isConfirmedFirstTime) {
		e.readBackAlters(ctx, group, unconfirmed, e.secureFirstTimers(ctx, group, alters))
	}
	e.readBackDeletes(ctx, group, doubtfulDeletes)
}

func isAlter(m *Move) bool { return !m.Key.IsTopic() }

func keysOf(moves []*Move) []names.Key {
	keys := make([]names.Key, len(moves))
	for i, m := range moves {
		keys[i] = m.Key
	}
	return keys
}

func where(moves []*Move, keep func(*Move) bool) []*Move {
	return slices.DeleteFunc(slices.Clone(moves), func(m *Move) bool { return !keep(m) })
}

// settle takes a mutation's result, or the error with which it never started.
func (m *Move) settle(result kafka.Result, err error) {
	m.Outcome, m.Err = result.Outcome, result.Err
	if err != nil {
		m.Outcome, m.Err = kafka.NotAttempted, kafka.NeverSent(err)
	}
}

// alter reports whether a request may have been applied only in part.
func (e *Engine) alter(ctx context.Context, group string, moves []*Move) (partial bool) {
	offsets := make(map[names.Key]int64, len(moves))
	for _, m := range moves {
		offsets[m.Key] = m.Offset
	}
	results, err := e.offsets.Alter(ctx, group, offsets, kafka.Remaining(ctx))
	for _, m := range moves {
		result := results[m.Key]
		m.settle(result, err)
		partial = partial || result.PartlyRefused || result.Outcome == kafka.Unknown
	}
	return partial
}

// delete returns the moves whose result a read could correct.
func (e *Engine) delete(ctx context.Context, group string, moves []*Move) (doubtful []*Move) {
	topics := make([]string, len(moves))
	for i, m := range moves {
		topics[i] = m.Key.Topic
	}
	results, err := e.offsets.Delete(ctx, group, topics, kafka.Remaining(ctx))
	for _, m := range moves {
		result := results[m.Key.Topic]
		m.settle(result, err)
		nothingToDelete := m.Err.HasCode(kafka.UnknownTopicOrPartition) || m.Err.HasCode(kafka.GroupIDNotFound)
		succeededLate := m.Outcome == kafka.Succeeded && result.PartlyRefused
		if nothingToDelete || succeededLate || m.Outcome == kafka.Unknown {
			doubtful = append(doubtful, m)
		}
	}
	return doubtful
}
