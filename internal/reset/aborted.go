package reset

import (
	"context"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// abortedBatch is a target inside a batch of a transaction that is aborted, or may yet be. Pins store it.
//
// A group that reads only what is committed must not start there: Kafka fails each fetch
// after it has acquired the records, and gives up those that follow at the delivery limit.
type abortedBatch struct {
	Target int64 `json:"target"`
	// Border is where to start instead. Err is why the target could not be looked at.
	Border int64         `json:"border"`
	Err    *status.Error `json:"error,omitempty"`
}

func (e *Engine) findAborted(ctx context.Context, s *survey, moves map[names.Key]*Move) map[names.Key]abortedBatch {
	targets := map[names.Key]int64{}
	for key, m := range moves {
		isNewOffset := m.earlier == nil || m.goesToLogStart()
		isInsideLog := 0 < m.Offset && m.Offset < s.readings[key].After.End
		if isAlter(m) && isNewOffset && isInsideLog {
			targets[key] = m.Offset
		}
	}
	aborted := map[names.Key]abortedBatch{}
	for key, border := range e.cluster.BatchBorders(ctx, s.metadata, targets) {
		// A plan needs no READ, and without it Kafka refuses the write.
		if !border.Err.IsDenial() {
			aborted[key] = abortedBatch{targets[key], border.Offset, border.Err}
		}
	}
	return aborted
}

// leaveAbortedBatch moves an offset out of one, unless a pin has fixed it.
func (m *Move) leaveAbortedBatch(aborted map[names.Key]abortedBatch, isFixed bool) Problem {
	batch, isFound := aborted[m.Key]
	switch {
	case !isFound || batch.Target != m.Offset:
	case batch.Err != nil:
		return Unreadable{m.Key, batch.Err}
	case isFixed:
		return StalePlan{m.Key, InsideAborted}
	default:
		m.Offset, m.concerns = batch.Border, append(m.concerns, InAbortedBatch)
	}
	return nil
}
