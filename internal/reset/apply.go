package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/drift"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// Apply takes one reset through a session. Its only error is an interrupt before any write.
// Once a write may have happened there is always a report, even if ctx has ended.
func (e *Engine) Apply(ctx context.Context, job Job) (Report, error) {
	s := e.Open(job)
	for s.Try(ctx) {
		if s.Wait(ctx) && s.Check(ctx) {
			s.Write(ctx)
		}
	}
	if job.Spec.Continue {
		s.Lapse(s.Cause())
	}

	overwritten := e.turnOf(job.Spec.Group).noteWrites(s.state.ID, s.sent)
	learnedEpochs := s.learnEpochs(ctx)
	report, err := s.Record(ctx)
	report.Warnings = slices.Concat(report.Warnings, overwritten)
	report.Epochs = learnedEpochs()
	return report, err
}

// learningTimeout keeps a slow state topic from holding up a reset that has ended.
const learningTimeout = 20 * time.Second

// learnEpochs starts to look at a group that has just been written, so that a refresh can tell another
// reset from this one. It returns the function that waits for what was seen.
func (s *Session) learnEpochs(ctx context.Context) func() drift.Epochs {
	e, job, state := s.engine, s.job, s.state
	if len(s.sent) == 0 || !e.positions.MayBeExact() {
		return func() drift.Epochs { return nil }
	}
	learned := kafka.Async(func() (drift.Epochs, error) {
		ctx, cancel := context.WithTimeout(ctx, min(learningTimeout, job.Budget))
		defer cancel()
		return drift.Checker{Cluster: e.cluster, Positions: e.positions}.Learn(ctx, state, job.Epochs), nil
	})
	return func() drift.Epochs {
		epochs, _ := learned() // It has no error.
		return epochs
	}
}
