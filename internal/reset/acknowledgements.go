package reset

import (
	"context"
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

func hasWish(m *Move) bool { return !m.Wish().IsEmpty() }

// concernsAcknowledgements reports whether the move, or an undo of it, has any to make.
func (m *Move) concernsAcknowledgements() bool {
	return hasWish(m) || slices.ContainsFunc(m.Before, func(before run.Before) bool { return len(before.Finished) > 0 })
}

// resumesAWish is true for a retry of an attempt that may have erased what it was to acknowledge.
func (m *Move) resumesAWish() bool {
	return m.earlier != nil && m.earlier.Written != nil && !m.earlier.Wish().IsEmpty()
}

// wouldFinish has the offsets that the move acknowledges, less those that only its own earlier alter has left unfinished.
func (m *Move) wouldFinish() acknowledge.Spans {
	if m.resumesAWish() {
		return m.Reject
	}
	return acknowledge.Union(m.Accept, m.Reject)
}

// aimAcknowledgements sets what a move finishes after its alter. carried is what an undo or
// from_group found finished. A skip goes by the reading, which is fresh also where it is pinned.
func (m *Move) aimAcknowledgements(r position.Reading, carried acknowledge.Spans, window acknowledge.Window, mayRisk bool) Problem {
	finished := acknowledge.Finished(r)
	wish := acknowledge.Wish{Start: m.Offset, Accept: carried}
	switch {
	case m.resumesAWish(), m.earlier != nil && m.Target.Kind != request.Skip:
		// What has been rejected since must not reach the dead-letter topic again.
		wish.Accept = acknowledge.Union(m.earlier.Accept, m.earlier.Reject.Within(finished))
		wish.Reject = m.earlier.Reject.Without(finished)
	case m.Target.Kind == request.Restore:
		// A mirror that is behind lacks some of them.
		wish.Accept = m.Target.Spans().Within(acknowledge.Between(0, r.After.End))
	case m.Target.Kind == request.Skip:
		wish.Accept, wish.Reject = finished, m.Target.Spans()
		if outside := wish.Reject.Without(acknowledge.Between(r.After.Start, r.After.End)); len(outside) > 0 {
			return Unskippable{Key: m.Key, Offsets: outside, Why: OutsideTheLog, Log: r.After}
		}
		if done := wish.Reject.Within(finished); len(done) > 0 {
			return Unskippable{Key: m.Key, Offsets: done, Why: AlreadyFinished}
		}
	}

	within, beyond := window.Split(wish)
	if len(beyond.Reject) > 0 {
		return Unskippable{Key: m.Key, Offsets: beyond.Reject, Why: BeyondTheWindow, From: m.Offset, Window: window}
	}
	m.Accept, m.Reject, m.OutOfReach = within.Accept, within.Reject, beyond.Accept
	m.AtRisk = window.AtRisk(within)
	// A skip cannot do without its session, and is refused for want of consent.
	if len(m.AtRisk) > 0 && !mayRisk && m.Target.Kind != request.Skip {
		m.Accept, m.AtRisk, m.Forgone = nil, nil, within.Accept
	}
	return nil
}

// distanceFrom adds what a restore into a copy repeats of the other log. For a group that is new here, that is all.
func (m *Move) distanceFrom(r position.Reading) (position.Distance, bool) {
	d, measured := m.distanceInThisLog(r)
	if m.repeatsOfBackup == nil {
		return d, measured
	}
	if !m.HadOffsets() {
		d.Replayed.Most, measured = m.OutOfReach.Count()+m.Forgone.Count(), true
	}
	if measured {
		d.Replayed.Most += *m.repeatsOfBackup
	}
	return d, measured
}

// distanceInThisLog is that of the move's offset, less the repeats that its acknowledgements
// spare, and with the unfinished offsets that they finish.
func (m *Move) distanceInThisLog(r position.Reading) (position.Distance, bool) {
	d, measured := r.DistanceTo(m.Offset)
	if !measured || !hasWish(m) {
		return d, measured
	}
	acknowledged := acknowledge.Union(m.Accept, m.Reject)
	finished := acknowledged.Within(acknowledge.Finished(r)).Count()
	others := acknowledged.Count() - finished
	// Without an exact state, some of the others can be finished too.
	var hidden int64
	if r.Exact.State == nil {
		hidden = min(others, max(0, r.Position().High-r.ResumePoint()))
		d.Replayed.Most = min(d.Replayed.Most, r.After.End-m.Offset-others)
	}
	d.Replayed = position.Range{Least: max(0, d.Replayed.Least-finished-hidden), Most: max(0, d.Replayed.Most-finished)}
	if m.Target.Kind == request.Skip {
		hidden = 0 // They are rejected either way.
	}
	skipped := m.wouldFinish().Without(acknowledge.Finished(r)).Count()
	d.Skipped = d.Skipped.Plus(position.Range{Least: max(0, skipped-hidden), Most: skipped})
	return d, true
}

// countRisk adds the offsets that are at risk to the most that a move skips.
func (m *Move) countRisk() {
	if m.Measured {
		m.setDistance(m.Distance.Plus(position.Distance{Skipped: position.Range{Most: m.AtRisk.Count()}}), true)
	}
}

// noteRepeats adds what going back to a partition's rollback would repeat.
func (m *Move) noteRepeats(r position.Reading, window acknowledge.Window) {
	back, _ := r.DistanceTo(r.ResumePoint())
	restorable, _ := window.Split(acknowledge.WishToRestore(r))
	spared := restorable.Accept.Count()
	if len(window.AtRisk(restorable)) > 0 {
		spared = 0 // An undo opens no session then, unless it has a max_skip.
	}
	m.RollbackRepeats = m.RollbackRepeats.Plus(back.Replayed)
	m.UndoRepeats = m.UndoRepeats.Plus(back.Replayed).Plus(position.Range{Least: -spared, Most: -spared})
}

// acknowledge follows the alters that Kafka has confirmed, and no others: only their
// fresh delivery counts make a release harmless.
func (e *Engine) acknowledge(ctx context.Context, p *prepared) {
	moves := where(where(p.moves, isSucceeded), hasWish)
	job := acknowledge.Job{Group: p.spec.Group, Epoch: p.group.Epoch, Wishes: make(map[names.Key]acknowledge.Wish, len(moves))}
	for _, m := range moves {
		job.Wishes[m.Key] = m.Wish()
	}
	results, err := e.sessions.Run(ctx, job)
	for _, m := range moves {
		result := results[m.Key]
		if err != nil {
			result = acknowledge.Result{Left: m.Wish(), Err: kafka.NeverSent(err)}
		}
		if result.Err != nil {
			m.Outcome = run.Partial
			m.Err = &kafka.Error{Code: result.Err.Code, Message: result.Err.Message + whatIsLeft(result), ACL: result.Err.ACL}
		}
	}
}

// whatIsLeft is stored with the attempt, so that each later plan can say it too.
func whatIsLeft(result acknowledge.Result) (text string) {
	willRepeat, wereNot := "will", "were not"
	if result.IsUncertain {
		willRepeat, wereNot = "may", "may not have been"
	}
	if offsets := result.Left.Accept; len(offsets) > 0 {
		text += fmt.Sprintf(" Finished offsets %v %s be delivered again.", offsets, willRepeat)
	}
	if offsets := result.Left.Reject; len(offsets) > 0 {
		text += fmt.Sprintf(" Offsets %v %s skipped.", offsets, wereNot)
	}
	if len(result.AtRisk) > 0 {
		text += fmt.Sprintf(" Kafka may have given up offsets %v, if it handed them out twice: a retry brings them back.", result.AtRisk)
	}
	return text
}
