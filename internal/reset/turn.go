package reset

import (
	"context"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// turn lets an engine's resets of one group run one at a time, and remembers what
// they wrote. Terraform starts a provider, and so an engine, for each apply.
type turn struct {
	// taken is full while a reset has the group.
	taken chan struct{}
	// written is by partition.
	written map[names.Key]history.Attempt
}

func (e *Engine) turnOf(group string) *turn {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.turns[group] == nil {
		e.turns[group] = &turn{taken: make(chan struct{}, 1), written: map[names.Key]history.Attempt{}}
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

// note remembers a reset's writes, and warns of those that overwrote another reset's.
func (t *turn) note(moves []*Move) (notices []Notice) {
	for _, m := range where(moves, (*Move).MayHaveWritten) {
		var overwritten *history.Attempt
		for _, partition := range m.Partitions() {
			if theirs, written := t.written[partition]; written {
				overwritten = &theirs
			}
			t.written[partition] = m.Attempt
		}
		if overwritten != nil {
			notices = append(notices, Overwritten{m.Attempt, *overwritten})
		}
	}
	return notices
}
