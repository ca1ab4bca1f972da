package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// decideAfterSecondLook adds to a judge's survey what only its moves can call for: the batches
// at their offsets, and the group's window if they acknowledge. Most resets need neither.
func (e *Engine) decideAfterSecondLook(ctx context.Context, j Judge) (*verdict, error) {
	// A batch that does not come must leave time for the rest.
	fetching, cancel := context.WithTimeout(ctx, kafka.Remaining(ctx)/2)
	defer cancel()

	s, v := j.survey, j.decide()
	if s.mayReadCommitted {
		aborted, err := e.findAborted(fetching, s, v.byKey)
		if err != nil {
			return nil, err
		}
		s.aborted = aborted
	}
	if len(s.aborted) > 0 {
		v = j.decide()
	}
	if slices.ContainsFunc(v.moves, (*Move).concernsAcknowledgements) {
		window, err := e.sessions.Window(ctx, j.spec.Group)
		if err != nil {
			return nil, err
		}
		s.window = window.NarrowedBy(j.spec.ComingSettings)
		s.reaches = e.findReaches(fetching, s, v.moves)
		v = j.decide()
	}
	return v, ctx.Err()
}
