package reset

import (
	"context"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// turn lets an engine's resets of one group run one at a time, and remembers what they
// wrote. Terraform starts a provider, and so an engine, for each apply.
type turn struct {
	// taken is full while a reset has the group.
	taken chan struct{}

	mu     sync.Mutex
	writes run.Writes
}

func (e *Engine) turnOf(group string) *turn {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.turns[group] == nil {
		e.turns[group] = &turn{taken: make(chan struct{}, 1), writes: run.Writes{}}
	}
	return e.turns[group]
}

func (t *turn) take(ctx context.Context) error {
	select {
	case t.taken <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turn) release() { <-t.taken }

// noteWrites remembers what a reset has sent, and warns of what overwrote another reset's writes.
func (t *turn) noteWrites(id run.ID, sent []*Move) (notices []Notice) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range where(sent, (*Move).MayHaveWritten) {
		if earlier := t.writes.To(m.Origin.Log, m.Partitions()); len(earlier) > 0 {
			notices = append(notices, Overwritten{m.Attempt, earlier[0].Attempt})
		}
	}
	t.writes.Note(id, attemptsOf(sent))
	return notices
}
