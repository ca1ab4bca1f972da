package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// abortedBatch is a target inside a batch of a transaction that is aborted, or may yet be. Pins store it.
//
// A group that reads only what is committed must not start there: Kafka fails each fetch
// after it has acquired the records, and gives up those that follow at the delivery limit.
type abortedBatch struct {
	Target int64 `json:"target"`
	// Border is where to start instead. Err is why the target could not be looked at.
	Border int64        `json:"border"`
	Err    *kafka.Error `json:"error,omitempty"`
}

// judgeFully adds to a survey what only its moves can call for, and then judges it again.
func (e *Engine) judgeFully(ctx context.Context, spec request.Spec, work run.Work, s *survey, reviewed *prepared) (p *prepared, err error) {
	p = judge(spec, work, s, reviewed)
	// A batch that does not come must leave time for the rest.
	fetching, cancel := context.WithTimeout(ctx, kafka.Remaining(ctx)/2)
	defer cancel()
	if s.mayReadCommitted {
		s.aborted = e.findAborted(fetching, p)
	}
	if len(s.aborted) > 0 {
		p = judge(spec, work, s, reviewed)
	}
	if slices.ContainsFunc(p.moves, (*Move).concernsAcknowledgements) {
		if s.window, err = e.sessions.Window(ctx, spec.Group); err != nil {
			return nil, err
		}
		s.reaches = e.findReaches(fetching, s, p.moves)
		p = judge(spec, work, s, reviewed)
	}
	return p, ctx.Err()
}

func (e *Engine) findAborted(ctx context.Context, p *prepared) map[names.Key]abortedBatch {
	targets := map[names.Key]int64{}
	for _, m := range where(slices.Concat(p.moves, p.unneeded), isAlter) {
		isAimedNow := m.earlier == nil || m.goesToLogStart()
		if log := p.readings[m.Key].After; isAimedNow && 0 < m.Offset && m.Offset < log.End {
			targets[m.Key] = m.Offset
		}
	}
	aborted := map[names.Key]abortedBatch{}
	for key, border := range e.cluster.BatchBorders(ctx, p.metadata, targets) {
		// A plan needs no READ, and without it Kafka refuses the write.
		if !border.Err.IsDenial() {
			aborted[key] = abortedBatch{targets[key], border.Offset, border.Err}
		}
	}
	return aborted
}

// leaveAbortedBatch moves a target out of one. A pinned offset cannot be moved, unless it follows the log's start.
func (p *prepared) leaveAbortedBatch(m *Move) Problem {
	batch, isFound := p.aborted[m.Key]
	switch {
	case !isFound || batch.Target != m.Offset:
	case batch.Err != nil:
		return Unreadable{m.Key, batch.Err}
	case p.reviewed != nil && !m.goesToLogStart():
		return StalePlan{m.Key, InsideAborted}
	default:
		m.Offset, m.concerns = batch.Border, append(m.concerns, InAbortedBatch)
	}
	return nil
}
