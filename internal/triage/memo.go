package triage

import "sync"

// A planner lives as long as the server, so a memo starts afresh at this size.
const memoSize = 50_000

// A memo remembers the results of a pure function. It is safe for concurrent use.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	result, ok := m.results[key]
	m.mu.Unlock()
	if ok {
		return result
	}
	result = compute()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.results == nil || len(m.results) >= memoSize {
		m.results = map[K]V{}
	}
	m.results[key] = result
	return result
}
