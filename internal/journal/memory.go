package journal

import (
	"context"
	"maps"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Memory stands in for a journal that is off, so that the rules of a run hold within one apply. It has only what
// that apply has sent. No intent is ever void or found open, as the resets of a group take turns.
type Memory struct {
	mu   sync.Mutex
	runs map[run.ID]run.Run
	// writes are by group, and intents by ID.
	writes  map[string]run.Writes
	intents map[string]run.Run
}

// NewMemory returns one that knows of no run.
func NewMemory() *Memory {
	return &Memory{runs: map[run.ID]run.Run{}, writes: map[string]run.Writes{}, intents: map[string]run.Run{}}
}

// ReadToEnd has the runs whose intents are closed.
func (m *Memory) ReadToEnd(_ context.Context, id run.ID) (Snapshot, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Snapshot{ID: id, Run: m.runs[id], Others: maps.Clone(m.writes[id.Group])}, nil
}

// ReadRecent is [Memory.ReadToEnd].
func (m *Memory) ReadRecent(ctx context.Context, id run.ID) (Snapshot, error) {
	return m.ReadToEnd(ctx, id)
}

// Cached is [Memory.ReadToEnd].
func (m *Memory) Cached(ctx context.Context, id run.ID) (Snapshot, bool) {
	read, err := m.ReadToEnd(ctx, id)
	return read, err == nil
}

// Begin keeps the run until its attempts have their outcomes.
func (m *Memory) Begin(_ context.Context, _ Snapshot, intent string, next run.State) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.intents[intent] = next.Run
	return nil
}

// IsOpen is true from Begin to Close.
func (m *Memory) IsOpen(_ context.Context, _ run.ID, intent string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, isOpen := m.intents[intent]
	return isOpen
}

// Close shows an intent's run to later reads.
func (m *Memory) Close(_ context.Context, id run.ID, intent string, attempts run.Attempts) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs[id] = run.Merge(run.Run{Attempts: attempts}, m.intents[intent], m.runs[id])
	delete(m.intents, intent)
	if m.writes[id.Group] == nil {
		m.writes[id.Group] = run.Writes{}
	}
	m.writes[id.Group].Note(id, attempts)
	return nil
}

// InWaves has nothing to share.
func (m *Memory) InWaves(int) History { return m }

// The rest concerns a topic, earlier applies or other runners, and a memory has none of those.

func (*Memory) IsDurable() bool                                            { return false }
func (*Memory) Topic() string                                              { return "" }
func (*Memory) Actor() string                                              { return "" }
func (*Memory) TopicID(context.Context) (string, error)                    { return "", ErrOff }
func (*Memory) Extent(context.Context) (Extent, error)                     { return Extent{}, ErrOff }
func (*Memory) Check(context.Context) error                                { return nil }
func (*Memory) ReadUpTo(context.Context, run.ID, Extent) (run.Run, error)  { return run.Run{}, nil }
func (*Memory) Preconnect()                                                {}
func (*Memory) Expire(context.Context, Intent, run.Attempts) error         { return nil }
func (*Memory) Copy(context.Context, Snapshot, run.Run, run.Request) error { return nil }
func (*Memory) MarkUndone(context.Context, run.ID) error                   { return nil }
