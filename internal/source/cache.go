package source

import "sync"

// A cache remembers look-ups for the length of a scan. The zero value is empty.
type cache[V any] struct {
	mu     sync.Mutex
	values map[string]V
}

// get looks a key up once. It holds the lock meanwhile, as neighbouring runs ask for the same key.
func (m *cache[V]) get(key string, look func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if v, ok := m.values[key]; ok {
		return v, nil
	}
	v, err := look()
	if err == nil {
		if m.values == nil {
			m.values = map[string]V{}
		}
		m.values[key] = v
	}
	return v, err
}
