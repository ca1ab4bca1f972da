package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// An owner who is alive closes an intent within moments. One who is not leaves a wait
// of minutes, in which a read-back is worth repeating only now and then.
const intentReadBackInterval = 5 * time.Second

// settle returns once an open intent is closed: by its owner, by what a read-back finds,
// or as unknown when its budget has passed. Each request has the job's budget, and the
// wait has none.
func (e *Engine) settle(ctx context.Context, job Job, intent journal.Intent) error {
	attempts, err := intent.Attempts()
	if err != nil {
		return err
	}
	// Our clock only says when to try. The broker's decides whether it counts.
	expires := e.now().Add(min(intent.Appended.Add(intent.Budget).Sub(e.now()), intent.Budget))
	var nextReadBack time.Time
	for range kafka.Backoff(kafka.Forever).Tries(ctx) {
		var read journal.Snapshot
		if err := within(ctx, job.Budget, func(ctx context.Context) (err error) {
			if expired := !e.now().Before(expires); expired || !e.now().Before(nextReadBack) {
				if err = e.closeIfSettled(ctx, intent, attempts, expired); err != nil {
					return err
				}
				nextReadBack = e.now().Add(intentReadBackInterval)
				job.Progress(WaitingForRunner{intent, max(expires.Sub(e.now()), 0)})
			}
			read, err = e.journal.Read(ctx, intent.Run)
			return err
		}); err != nil || !read.IsOpen(intent.ID) {
			return err
		}
		if !e.now().Before(expires) {
			expires = e.now().Add(min(intent.Appended.Add(intent.Budget).Sub(read.LastAppended), intent.Budget))
		}
	}
	return ctx.Err()
}

func within(ctx context.Context, timeout time.Duration, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return do(ctx)
}

func (e *Engine) closeIfSettled(ctx context.Context, intent journal.Intent, attempts []history.Attempt, expired bool) error {
	moves := make([]*Move, len(attempts))
	for i, attempt := range attempts {
		attempt.GiveUp()
		moves[i] = &Move{Attempt: attempt}
	}
	_ = within(ctx, glanceTimeout, func(ctx context.Context) error { // What cannot be read stays unknown.
		metadata, err := e.cluster.Metadata(ctx, names.TopicsOf(intent.Keys))
		sameLog := where(moves, func(m *Move) bool { return metadata.Topics[m.Key.Topic].ID == m.Origin.TopicID })
		w := writer{Engine: e, group: intent.Run.Group}
		w.readBackAlters(ctx, where(sameLog, isAlter))
		// That there is nothing to delete does not show that the delete is over.
		w.readBackDeletes(ctx, where(sameLog, func(m *Move) bool { return isDelete(m) && (m.HadOffsets() || expired) }))
		return err
	})
	switch {
	case !slices.ContainsFunc(moves, isUnknown):
		return e.journal.Close(ctx, intent.Run, intent.ID, attemptsOf(moves))
	case expired:
		return e.journal.Expire(ctx, intent, attemptsOf(moves))
	}
	return nil
}
