package kafka

import (
	"sync"
	"time"
)

// memorySpan lets the steps of a reset, and the resets of a plan, share what they ask.
const memorySpan = 10 * time.Second

// memory holds recent answers. It tells where to send a request, or
// bounds from below what is read afterwards. Nothing that decides a write comes from it.
type memory[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]remembered[V]
}

type remembered[V any] struct {
	value V
	at    time.Time
}

func (m *memory[K, V]) put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]remembered[V]{}
	}
	m.entries[key] = remembered[V]{value, time.Now()}
}

func (m *memory[K, V]) get(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry, ok := m.entries[key]
	return entry.value, ok && time.Since(entry.at) < memorySpan
}

func (m *memory[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
}
