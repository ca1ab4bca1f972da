package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Done is what one apply has written, as far as Kafka has confirmed it.
type Done struct {
	Moves []*Move
	// Previewed is what the plan showed. Only a pin carries that into the apply, so it is nil without one.
	Previewed *Tally
}

func (s *Session) done() Done {
	done := Done{Moves: where(s.sent, isSucceeded)}
	if s.verdict != nil {
		done.Previewed = s.verdict.previewed
	}
	return done
}

// WithoutUndo lists the partitions in which the group had no offset to go back to.
func (d Done) WithoutUndo() []names.Key { return keysOf(where(d.Moves, lacksRollback)) }

// CanBeUndone reports whether an undo would put any of the moves back.
func (d Done) CanBeUndone() bool { return len(where(d.Moves, hasRollback)) > 0 }

func lacksRollback(m *Move) bool { return isAlter(m) && !hasRollback(m) }

func hasRollback(m *Move) bool {
	return slices.ContainsFunc(m.Before, func(before run.Before) bool { return before.Rollback != none })
}

// LaterWrites has the last write of another run to each partition that a state's run has reset before it.
// It is empty if the history cannot be read.
func (e *Engine) LaterWrites(ctx context.Context, state run.State) map[names.Key]run.Write {
	read, err := e.history.ReadRecent(ctx, state.ID)
	if err != nil {
		return nil
	}
	later := map[names.Key]run.Write{}
	for _, entry := range state.Results().Entries {
		for _, write := range read.Others.Since(state.ID, entry.Attempt) {
			later[entry.Key] = write
		}
	}
	return later
}
