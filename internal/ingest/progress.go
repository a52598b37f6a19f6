package ingest

import "sync"

// A ProgressFunc is told how many entries are done.
type ProgressFunc func(done, total int)

// A progressMeter reports progress in entries, though the work goes in batches of
// tasks whose number is not known ahead. The zero value reports nothing.
type progressMeter struct {
	mu           sync.Mutex
	report       ProgressFunc
	total        int
	before, size int // the entries before this batch, and in it
	tasks, steps int
}

// batch says that the last batch is done, and what the next one holds.
func (m *progressMeter) batch(entries, tasks int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.before, m.size, m.tasks, m.steps = m.before+m.size, entries, tasks, 0
	if m.report != nil && m.total > 0 {
		m.report(m.before, m.total)
	}
}

func (m *progressMeter) step() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.steps++; m.report != nil && m.steps < m.tasks {
		m.report(m.before+m.size*m.steps/m.tasks, m.total)
	}
}
