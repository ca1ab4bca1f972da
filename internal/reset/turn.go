package reset

import (
	"context"
	"maps"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// turn lets an engine's resets of one group run one at a time, and remembers what they
// did. Terraform starts a provider, and so an engine, for each apply.
type turn struct {
	// taken is full while a reset has the group.
	taken chan struct{}

	mu     sync.Mutex
	runs   map[run.ID]run.Run
	writes run.Writes
}

func (e *Engine) turnOf(group string) *turn {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.turns[group] == nil {
		e.turns[group] = &turn{taken: make(chan struct{}, 1), runs: map[run.ID]run.Run{}, writes: run.Writes{}}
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

// recall stands in for a journal that is off, so that the rules hold within one apply.
func (t *turn) recall(id run.ID) journal.Snapshot {
	t.mu.Lock()
	defer t.mu.Unlock()
	return journal.Snapshot{Run: t.runs[id], Others: maps.Clone(t.writes)}
}

// note remembers what a reset sent, and warns of what overwrote another reset's writes.
func (t *turn) note(report Report) (notices []Notice) {
	if len(report.sent) == 0 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range where(report.sent, (*Move).MayHaveWritten) {
		if earlier := t.writes.To(m.Origin.Log, m.Partitions()); len(earlier) > 0 {
			notices = append(notices, Overwritten{m.Attempt, earlier[0].Attempt})
		}
	}
	id := report.State.ID
	t.runs[id] = run.Merge(report.State.Run, t.runs[id])
	t.writes.Note(id, attemptsOf(report.sent))
	return notices
}
