package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// A write that gets no answer leaves a fifth of the budget, at most this much, for
// finding out what became of it.
const maxReadBackReserve = 30 * time.Second

// write gives each move its outcome.
func (e *Engine) write(ctx context.Context, group string, moves []*move) {
	left := shareoffsets.Remaining(ctx)
	writing, cancel := context.WithTimeout(ctx, left-min(left/5, maxReadBackReserve))
	defer cancel()

	deletes := where(moves, func(m *move) bool { return m.key.isTopic() })
	alters := where(moves, func(m *move) bool { return !m.key.isTopic() })
	// Alters go first, as they create a missing group.
	partial := e.alter(writing, group, alters)
	doubtfulDeletes := e.delete(writing, group, deletes)

	unconfirmed := where(alters, func(m *move) bool { return m.outcome == shareoffsets.Unknown })
	if partial || slices.ContainsFunc(alters, (*move).isConfirmedFirstTime) {
		e.readBackAlters(ctx, group, unconfirmed, e.secureFirstTimers(ctx, group, alters))
	}
	e.readBackDeletes(ctx, group, doubtfulDeletes)

	for _, m := range moves {
		// This refusal says nothing of the earlier request, which may still land.
		if m.earlier.outcome == shareoffsets.Unknown && m.outcome != shareoffsets.Succeeded {
			m.outcome = shareoffsets.Unknown
		}
	}
}

func where(moves []*move, keep func(*move) bool) []*move {
	return slices.DeleteFunc(slices.Clone(moves), func(m *move) bool { return !keep(m) })
}

// settle takes a mutation's result, or the error with which it never started.
func (m *move) settle(result shareoffsets.Result, err error) {
	m.outcome, m.err = result.Outcome, result.Err
	if err != nil {
		m.outcome, m.err = shareoffsets.NotAttempted, shareoffsets.NeverSent(err)
	}
}

// alter reports whether a request may have been applied only in part.
func (e *Engine) alter(ctx context.Context, group string, moves []*move) (partial bool) {
	offsets := make(map[shareoffsets.Partition]int64, len(moves))
	for _, m := range moves {
		offsets[m.key.partition()] = m.offset
	}
	results, err := e.writer.Alter(ctx, group, offsets, shareoffsets.Remaining(ctx))
	for _, m := range moves {
		result := results[m.key.partition()]
		m.settle(result, err)
		partial = partial || result.Stumbled || result.Outcome == shareoffsets.Unknown
	}
	return partial
}

// delete returns the moves whose result a read could correct.
func (e *Engine) delete(ctx context.Context, group string, moves []*move) (doubtful []*move) {
	topics := make([]string, len(moves))
	for i, m := range moves {
		topics[i] = m.key.Topic
	}
	results, err := e.writer.Delete(ctx, group, topics, shareoffsets.Remaining(ctx))
	for _, m := range moves {
		result := results[m.key.Topic]
		m.settle(result, err)
		nothingToDelete := m.err.HasCode(shareoffsets.UnknownTopicOrPartition) || m.err.HasCode(shareoffsets.GroupIDNotFound)
		succeededLate := m.outcome == shareoffsets.Succeeded && result.Stumbled
		if nothingToDelete || succeededLate || m.outcome == shareoffsets.Unknown {
			doubtful = append(doubtful, m)
		}
	}
	return doubtful
}

func (m *move) isFirstTime() bool { return m.stood[0].resume == none || !m.stood[0].before.hasOffset() }

func (m *move) isConfirmedFirstTime() bool {
	return m.outcome == shareoffsets.Succeeded && m.isFirstTime()
}

// secureFirstTimers makes sure of the partitions that were new to the group. Kafka
// records them only after its reply, and not at all if the request partly failed or
// the coordinator goes down just then. "All partitions" then omits them, and the
// next consumer discards their offsets. Sending them again by themselves heals that.
//
// It returns the last listing of the group.
func (e *Engine) secureFirstTimers(ctx context.Context, group string, alters []*move) listing {
	confirmed := where(alters, func(m *move) bool { return m.outcome == shareoffsets.Succeeded })
	last := e.awaitListed(ctx, group, confirmed)
	forgotten := where(confirmed, func(m *move) bool { return m.isFirstTime() && !last.keeps(m) })
	if last != nil && len(forgotten) > 0 {
		e.alter(ctx, group, forgotten)
		last = e.awaitListed(ctx, group, forgotten)
	}

	message := "Kafka confirmed this offset, but does not list the partition for the group, so a consumer may discard it."
	if last == nil {
		message = "Kafka confirmed this offset, but it can forget a partition's first offset, and the run could not check."
	}
	for _, m := range confirmed {
		if m.outcome != shareoffsets.Succeeded || !last.keeps(m) {
			m.outcome, m.err = shareoffsets.Unknown, &shareoffsets.Error{Code: shareoffsets.UnknownServerError, Message: message}
		}
	}
	return last
}

// listing is the partitions that Kafka has for a group. It is nil if it could not be read.
type listing map[shareoffsets.Partition]shareoffsets.Offset

func (e *Engine) list(ctx context.Context, group string) listing {
	offsets, _ := e.reader.QueryGroup(ctx, group, shareoffsets.All(), shareoffsets.Remaining(ctx)) // On any error it has no partitions.
	return offsets.Partitions
}

// listingGrace is far longer than a healthy coordinator takes to record a partition.
const listingGrace = 2 * time.Second

// awaitListed gives Kafka a moment to list the first-time partitions that it confirmed.
func (e *Engine) awaitListed(ctx context.Context, group string, moves []*move) listing {
	grace, cancel := context.WithTimeout(ctx, listingGrace)
	defer cancel()
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		last := e.list(ctx, group)
		omitted := slices.ContainsFunc(moves, func(m *move) bool { return m.isConfirmedFirstTime() && !last.keeps(m) })
		if last == nil || !omitted || grace.Err() != nil {
			return last
		}
		select {
		case <-time.After(pause):
		case <-grace.Done():
		}
	}
}

// keeps reports whether the group's next consumer would use what m wrote.
func (l listing) keeps(m *move) bool {
	if l == nil {
		return !m.isFirstTime()
	}
	_, listed := l[m.key.partition()]
	return listed
}

// readBackAlters counts a move as succeeded if its partition is now at the
// target, and was not before.
func (e *Engine) readBackAlters(ctx context.Context, group string, moves []*move, listed listing) {
	partitions := make([]shareoffsets.Partition, len(moves))
	for i, m := range moves {
		partitions[i] = m.key.partition()
	}
	readings, err := e.read(ctx, group, partitions)
	if err != nil {
		return
	}
	for _, m := range moves {
		r, before := readings[m.key.partition()], m.stood[0].before
		if r.err() != nil {
			continue
		}
		m.now = new(r.position())
		if m.now.isAt(m.offset) && m.now.differs(before) && !before.isAt(m.offset) && listed.keeps(m) {
			m.outcome, m.err = shareoffsets.Succeeded, nil
		}
	}
}

// readBackDeletes counts a delete as succeeded if its topic has no offsets. It
// selects the partitions, because a partial delete hides them from "all".
func (e *Engine) readBackDeletes(ctx context.Context, group string, moves []*move) {
	for _, m := range moves {
		partitions := make([]shareoffsets.Partition, len(m.stood))
		for i, s := range m.stood {
			partitions[i] = shareoffsets.Partition{Topic: m.key.Topic, Number: s.partition}
		}
		offsets, err := e.reader.ReadGroup(ctx, group, shareoffsets.Only(partitions...))
		gone := err == nil && offsets.Err == nil
		for _, offset := range offsets.Partitions {
			gone = gone && offset.Err == nil && offset.Start == none
		}
		switch {
		case gone:
			m.outcome, m.err = shareoffsets.Succeeded, nil
		case m.outcome == shareoffsets.Succeeded:
			m.outcome, m.err = shareoffsets.Unknown, &shareoffsets.Error{
				Code: shareoffsets.UnknownServerError, Message: "Kafka confirmed the delete only on a retry, and a read did not show the offsets gone.",
			}
		}
	}
}
