package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// abortedBatch is a target inside a batch of an aborted transaction. Pins store it.
//
// A group that reads only what is committed must not start there: Kafka fails each fetch
// after it has acquired the records, and gives up those that follow at the delivery limit.
type abortedBatch struct {
	Target int64 `json:"target"`
	First  int64 `json:"first"`
}

// judgeFully adds to a survey what only its moves can call for, and then judges it again.
func (e *Engine) judgeFully(ctx context.Context, spec request.Spec, work run.Work, s *survey, reviewed *prepared) (p *prepared, err error) {
	p = judge(spec, work, s, reviewed)
	needsWindow := slices.ContainsFunc(p.moves, (*Move).concernsAcknowledgements)
	if needsWindow {
		if s.window, err = e.sessions.Window(ctx, spec.Group); err != nil {
			return nil, err
		}
	}
	if s.mayReadCommitted {
		s.aborted = e.findAborted(ctx, p)
	}
	if needsWindow || len(s.aborted) > 0 {
		p = judge(spec, work, s, reviewed)
	}
	return p, ctx.Err()
}

func (e *Engine) findAborted(ctx context.Context, p *prepared) map[names.Key]abortedBatch {
	targets := map[names.Key]int64{}
	for _, m := range where(slices.Concat(p.moves, p.unneeded), isAlter) {
		if log := p.readings[m.Key].After; m.earlier == nil && log.Start < m.Offset && m.Offset < log.End {
			targets[m.Key] = m.Offset
		}
	}
	ctx, cancel := context.WithTimeout(ctx, kafka.Remaining(ctx)/2)
	defer cancel()
	aborted := map[names.Key]abortedBatch{}
	for key, first := range e.cluster.AbortedBatches(ctx, p.metadata, targets) {
		aborted[key] = abortedBatch{targets[key], first}
	}
	return aborted
}

// abortedBatchAt returns the first offset of the one that a move's offset is inside.
func (s *survey) abortedBatchAt(m *Move) (first int64, isInside bool) {
	batch, isFound := s.aborted[m.Key]
	return batch.First, isFound && batch.Target == m.Offset
}
