package source

import (
	"sync"
)

// A cache remembers look-ups for the length of a scan. The zero value is empty.
type cache[V any] struct {
	mu     sync.Mutex
	values map[string]V
}

// get looks a key up once. It holds the lock meanwhile, as neighbouring runs ask for the same key.
func (c *cache[V]) get(key string, look func() (V, error)) (V, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if v, ok := c.values[key]; ok {
		return v, nil
	}
	v, err := look()
	if err == nil {
		if c.values == nil {
			c.values = map[string]V{}
		}
		c.values[key] = v
	}
	return v, err
}

// A lookup is the answer to a question that a run can do without. A failure is
// remembered as an answer is, so that it costs one request a scan.
type lookup[T any] struct {
	value T
	// warnings is set if the service refused or failed.
	warnings []string
}

// lookUp runs ask once for each key. What does not exist gives the zero value.
func lookUp[T any](c *cache[lookup[T]], key, what string, ask func() (T, error)) (lookup[T], error) {
	return c.get(key, func() (l lookup[T], err error) {
		l.value, err = ask()
		l.warnings, err = optional(what, err)
		return l, err
	})
}
