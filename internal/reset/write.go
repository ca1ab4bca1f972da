package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// A write that gets no answer leaves a fifth of the budget, at most this much, for
// finding out what became of it.
const maxReadBackReserve = 30 * time.Second

// writer is the writes of one apply.
type writer struct {
	*Engine
	group     string
	mayResend func(context.Context) bool
}

func (e *Engine) writerFor(v *verdict) writer {
	mayResend := func(ctx context.Context) bool {
		return e.hasHadNoMember(ctx, v.spec.Group, &v.group) && e.history.IsOpen(ctx, v.work.ID, v.stamp.ID)
	}
	return writer{e, v.spec.Group, mayResend}
}

// hasHadNoMember reports whether none has joined since the check. One that has may have
// consumed a write that landed, which no read-back can then see.
func (e *Engine) hasHadNoMember(ctx context.Context, id string, checked *kafka.Group) bool {
	now, err := e.cluster.Inspect(ctx, id)
	if err != nil || !now.HasStayedEmptySince(checked.Epoch) {
		return false
	}
	checked.Epoch = now.Epoch // The next look allows for one more alter.
	return true
}

// write gives each move its outcome.
func (w writer) write(ctx context.Context, moves []*Move) {
	left := kafka.Remaining(ctx)
	writing, cancel := context.WithTimeout(ctx, left-min(left/5, maxReadBackReserve))
	defer cancel()

	alters, deletes := where(moves, isAlter), where(moves, isDelete)
	// Alters go first, as they create a missing group.
	w.alter(writing, alters)
	w.delete(writing, deletes)

	unconfirmed := where(alters, isUnknown)
	mayBeForgotten := func(m *Move) bool { return m.result.PartlyRefused || m.isConfirmedFirstTime() }
	if len(unconfirmed) > 0 || slices.ContainsFunc(alters, mayBeForgotten) {
		w.secureFirstOffsets(ctx, alters)
	}
	w.readBackAlters(ctx, unconfirmed)
	w.readBackDeletes(ctx, where(deletes, (*Move).isDoubtfulDelete))
}

func (w writer) alter(ctx context.Context, moves []*Move) {
	offsets := make(map[names.Key]int64, len(moves))
	for _, m := range moves {
		offsets[m.Key] = m.Offset
	}
	partitionOf := func(m *Move) names.Key { return m.Key }
	send(w, moves, partitionOf, w.readBackAlters, func(filter kafka.ResendFilter[names.Key]) (map[names.Key]kafka.Result, error) {
		return w.offsets.Alter(ctx, w.group, offsets, kafka.Remaining(ctx), filter)
	})
}

func (w writer) delete(ctx context.Context, moves []*Move) {
	topicOf := func(m *Move) string { return m.Key.Topic }
	send(w, moves, topicOf, w.readBackDeletes, func(filter kafka.ResendFilter[string]) (map[string]kafka.Result, error) {
		return w.offsets.Delete(ctx, w.group, names.TopicsOf(keysOf(moves)), kafka.Remaining(ctx), filter)
	})
}

// briefReadTimeout bounds the read-back before a resend. A share coordinator that is
// down would stall it for a minute, and the resend is what can get through.
const briefReadTimeout = 5 * time.Second

// send makes one mutation of moves. What Kafka turns away in doubt is read back
// first, and sent again only if it is not found written.
func send[K comparable](w writer, moves []*Move, entity func(*Move) K, readBack func(context.Context, []*Move), mutate func(kafka.ResendFilter[K]) (map[K]kafka.Result, error)) {
	byEntity, found := make(map[K]*Move, len(moves)), map[*Move]bool{}
	for _, m := range moves {
		byEntity[entity(m)] = m
	}
	results, err := mutate(func(ctx context.Context, results map[K]kafka.Result, again []K) []K {
		turnedAway := make([]*Move, len(again))
		for i, e := range again {
			turnedAway[i] = byEntity[e]
			turnedAway[i].take(results[e])
		}
		brief, cancel := context.WithTimeout(ctx, briefReadTimeout)
		defer cancel()
		readBack(brief, where(turnedAway, isUnknown))
		again = slices.DeleteFunc(again, func(e K) bool {
			found[byEntity[e]] = isSucceeded(byEntity[e])
			return found[byEntity[e]]
		})
		if len(again) > 0 && !w.mayResend(ctx) {
			return nil
		}
		return again
	})
	for _, m := range moves {
		if err != nil {
			m.take(kafka.Result{Outcome: status.NotAttempted, Err: kafka.NeverSent(err)})
		} else if !found[m] {
			m.take(results[entity(m)])
		}
	}
}

func (m *Move) take(result kafka.Result) {
	m.result, m.Outcome, m.Err = result, result.Outcome, result.Err
}

func (m *Move) succeed() { m.Outcome, m.Err = status.Succeeded, nil }

// doubt takes back a confirmation.
func (m *Move) doubt(why string) {
	m.Outcome, m.Err = status.Unknown, &status.Error{Code: status.UnknownServerError, Message: why}
}
