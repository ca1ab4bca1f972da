package reset

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

func needsSession(m *Move) bool { return m.Acknowledges() }

// concernsAcknowledgements reports whether the move, or an undo of it, has any to make.
func (m *Move) concernsAcknowledgements() bool {
	return needsSession(m) || slices.ContainsFunc(m.Before, func(before run.Before) bool { return len(before.Finished) > 0 })
}

// resumesASession is true for a retry of an attempt that may have erased what it was to acknowledge.
func (m *Move) resumesASession() bool {
	return m.earlier != nil && m.earlier.Written != nil && m.earlier.Acknowledges()
}

// wouldFinish has the offsets that the move acknowledges, less those that only its own earlier alter has left unfinished.
func (m *Move) wouldFinish() place.Spans {
	if m.resumesASession() {
		return m.Reject
	}
	return place.Union(m.Accept, m.Reject)
}

// chooseAcknowledgements sets what a move finishes after its alter. carried is what an undo or
// from_group found finished. A skip goes by the reading, which is fresh also where it is pinned.
func (m *Move) chooseAcknowledgements(r position.Reading, carried place.Spans, window acknowledge.Window) Problem {
	finished := acknowledge.Finished(r)
	wanted := acknowledge.Acknowledgements{Start: m.Offset, Accept: carried}
	switch {
	case m.resumesASession(), m.earlier != nil && m.Target.Kind != request.Skip:
		// What has been rejected since must not reach the dead-letter topic again.
		wanted.Accept = place.Union(m.earlier.Accept, m.earlier.Reject.Within(finished))
		wanted.Reject = m.earlier.Reject.Without(finished)
	case m.Target.Kind == request.Restore:
		// A mirror that is behind lacks some of them.
		wanted.Accept = m.Target.Spans().Within(place.Between(0, r.After.End))
	case m.Target.Kind == request.Skip:
		wanted.Accept, wanted.Reject = finished, m.Target.Spans()
		if outside := wanted.Reject.Without(place.Between(r.After.Start, r.After.End)); len(outside) > 0 {
			return Unskippable{Key: m.Key, Offsets: outside, Why: OutsideTheLog, Log: r.After}
		}
		if done := wanted.Reject.Within(finished); len(done) > 0 {
			return Unskippable{Key: m.Key, Offsets: done, Why: AlreadyFinished}
		}
	}

	within, beyond := window.Split(wanted)
	if len(beyond.Reject) > 0 {
		return Unskippable{Key: m.Key, Offsets: beyond.Reject, Why: BeyondTheWindow, From: m.Offset, Window: window}
	}
	m.Accept, m.Reject, m.OutOfReach = within.Accept, within.Reject, beyond.Accept
	return nil
}

// weighRisk notes what a move's session would leave one delivery. Unless that is allowed, the move
// does without the session. A skip cannot, and is refused for want of consent.
func (m *Move) weighRisk(window acknowledge.Window, isAllowed bool) {
	m.IsLimitUnread = window.DeliveryLimit == 0
	atRisk := window.AtRisk(m.acknowledgements())
	switch {
	case len(atRisk) == 0:
	case isAllowed || m.Target.Kind == request.Skip:
		m.AtRisk = atRisk
	default:
		m.Accept, m.Forgone = nil, m.Accept
	}
}

func isRisky(m *Move) bool { return len(m.AtRisk) > 0 }

func breaksMaxSkip(problem Problem) bool {
	broken, is := problem.(BrokenGuard)
	return is && broken.Guard == MaxSkip
}

// acknowledgements are those that the move makes after its alter.
func (m *Move) acknowledgements() acknowledge.Acknowledgements {
	return acknowledge.Acknowledgements{Start: m.Offset, Accept: m.Accept, Reject: m.Reject}
}
