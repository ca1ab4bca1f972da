package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// An owner who is alive closes an intent within moments. One who is not leaves a wait
// of minutes, in which a read-back is worth repeating only now and then.
const intentReadBackInterval = 5 * time.Second

// awaitClosed returns once an open intent is closed: by its owner, by what a read-back
// finds, or as unknown when its budget has passed. Each request has the job's budget, and
// the wait has none.
func (e *Engine) awaitClosed(ctx context.Context, job Job, intent journal.Intent) error {
	// Our clock only says when to try. The broker's decides whether it counts.
	expiresAfter := func(now time.Time) time.Time {
		return e.now().Add(min(intent.Appended.Add(intent.Budget).Sub(now), intent.Budget))
	}
	expires := expiresAfter(e.now())
	var nextReadBack time.Time
	for range kafka.Backoff(kafka.Forever).Tries(ctx) {
		hasExpired := !e.now().Before(expires)
		if hasExpired || !e.now().Before(nextReadBack) {
			if err := e.closeIfSettled(ctx, job, intent, hasExpired); err != nil {
				return err
			}
			nextReadBack = e.now().Add(intentReadBackInterval)
			tell(ctx, WaitingForRunner{intent, max(expires.Sub(e.now()), 0)})
		}

		limited, cancel := context.WithTimeout(ctx, job.Budget)
		read, err := e.history.ReadToEnd(limited, intent.Run)
		cancel()
		if err != nil || !read.IsOpen(intent.ID) {
			return err
		}
		if hasExpired {
			expires = expiresAfter(read.LastAppended)
		}
	}
	return ctx.Err()
}

func (e *Engine) closeIfSettled(ctx context.Context, job Job, intent journal.Intent, hasExpired bool) error {
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	moves := e.readBackLater(ctx, intent.Run.Group, intent.Attempts, hasExpired)
	switch {
	case !slices.ContainsFunc(moves, isUnknown):
		return e.history.Close(ctx, intent.Run, intent.ID, attemptsOf(moves))
	case hasExpired:
		return e.history.Expire(ctx, intent, attemptsOf(moves))
	}
	return nil
}

// readBackLater is for attempts whose own apply did not get to read them back. It leaves unknown whatever it cannot read.
func (e *Engine) readBackLater(ctx context.Context, group string, attempts run.Attempts, hasExpired bool) []*Move {
	ctx, cancel := context.WithTimeout(ctx, briefReadTimeout)
	defer cancel()
	moves := make([]*Move, len(attempts))
	for i, attempt := range attempts {
		attempt.GiveUp()
		moves[i] = &Move{Attempt: attempt}
	}
	metadata, err := e.cluster.Metadata(ctx, names.TopicsOf(attempts.Keys()))
	if err != nil {
		return moves
	}
	sameLog := where(moves, func(m *Move) bool {
		return metadata.ClusterID == m.Origin.Cluster && metadata.Topics[m.Key.Topic].ID == m.Origin.TopicID
	})
	// That there is nothing to delete does not show that the delete is over.
	isVisibleDelete := func(m *Move) bool { return isDelete(m) && (m.HadOffsets() || hasExpired) }

	w := writer{Engine: e, group: group}
	// An offset that has landed does not show that its acknowledgements have.
	w.readBackAlters(ctx, where(sameLog, func(m *Move) bool { return isAlter(m) && !needsSession(m) }))
	w.readBackDeletes(ctx, where(sameLog, isVisibleDelete))
	return moves
}
