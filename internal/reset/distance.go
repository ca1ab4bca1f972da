package reset

import (
	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

func (m *Move) setDistance(distance place.Distance, measured bool) {
	m.Distance, m.Measured = distance, measured
	m.Replayed, m.Skipped = distance.Replayed.Most, distance.Skipped.Most
}

// skipAtMostAs narrows a move's bounds by an earlier count of the same records.
func (m *Move) skipAtMostAs(earlier *Move) {
	if !earlier.Measured {
		return
	}
	d := m.Distance
	d.Skipped.Most = max(d.Skipped.Least, min(d.Skipped.Most, earlier.Skipped-earlier.AtRisk.Count()))
	m.setDistance(d, m.Measured)
}

// distanceFrom adds what a restore into a copy repeats of the other log. For a group that is new here, that is all.
func (m *Move) distanceFrom(r position.Reading) (place.Distance, bool) {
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
func (m *Move) distanceInThisLog(r position.Reading) (place.Distance, bool) {
	d, measured := r.DistanceTo(m.Offset)
	if !measured || !needsSession(m) {
		return d, measured
	}
	acknowledged := place.Union(m.Accept, m.Reject)
	finished := acknowledged.Within(acknowledge.Finished(r)).Count()
	others := acknowledged.Count() - finished
	// Without an exact state, some of the others can be finished too.
	var hidden int64
	if r.Exact.State == nil {
		hidden = min(others, max(0, r.Position().High-r.ResumePoint()))
		d.Replayed.Most = min(d.Replayed.Most, r.After.End-m.Offset-others)
	}
	d.Replayed = place.Range{Least: max(0, d.Replayed.Least-finished-hidden), Most: max(0, d.Replayed.Most-finished)}
	if m.Target.Kind == request.Skip {
		hidden = 0 // They are rejected either way.
	}
	skipped := m.wouldFinish().Without(acknowledge.Finished(r)).Count()
	d.Skipped = d.Skipped.Plus(place.Range{Least: max(0, skipped-hidden), Most: skipped})
	return d, true
}

// countRisk adds the offsets that are at risk to the most that a move skips.
func (m *Move) countRisk() {
	if m.Measured {
		m.setDistance(m.Distance.Plus(place.Distance{Skipped: place.Range{Most: m.AtRisk.Count()}}), true)
	}
}

// noteRepeats adds what going back to a partition's rollback would repeat.
func (m *Move) noteRepeats(r position.Reading, window acknowledge.Window) {
	back, _ := r.DistanceTo(r.ResumePoint())
	restorable, _ := window.Split(acknowledge.Restoring(r))
	spared := restorable.Accept.Count()
	if len(window.AtRisk(restorable)) > 0 {
		spared = 0 // An undo opens no session then, unless it has a max_skip.
	}
	m.RollbackRepeats = m.RollbackRepeats.Plus(back.Replayed)
	m.UndoRepeats = m.UndoRepeats.Plus(back.Replayed).Plus(place.Range{Least: -spared, Most: -spared})
}
