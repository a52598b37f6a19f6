package outage

import (
	"slices"
	"sync"

	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
	"github.com/dejabug/dejabug/internal/triage/infra"
)

// A Finder keeps its last result, which most decisions and writes leave as it is. It is safe for concurrent use.
type Finder struct {
	// MassSize is the number of bugs from which a run is a mass failure.
	MassSize int
	Faults   *infra.Classifier

	mu       sync.Mutex
	span     span
	suspects []Suspect
	found    []*Outage
}

// A span identifies the runs that were searched, whatever the clock. A history only grows.
type span struct {
	history *history.History
	// These count all its runs, those that were searched, and those in which an outage may begin.
	runs, searched, recent int
}

func spanOf(w *history.Window) span {
	return span{w.History, len(w.Runs), len(w.Runs.Between(w.From.Add(-Lookback), w.To)), len(w.Runs.Between(firstOnset(w), w.To))}
}

// Find returns the outages in and just before the window, oldest first.
func (f *Finder) Find(w *history.Window, suspects []Suspect) []*Outage {
	slices.SortFunc(suspects, func(a, b Suspect) int { return identity.Compare(a.Bug, b.Bug) })
	f.mu.Lock()
	defer f.mu.Unlock()
	if now := spanOf(w); now != f.span || !slices.EqualFunc(suspects, f.suspects, sameSuspect) {
		f.span, f.suspects, f.found = now, suspects, find(w, suspects, f.MassSize, f.Faults)
		return f.found
	}
	// Each plan has bugs of its own.
	outages := make([]*Outage, len(f.found))
	for i, o := range f.found {
		outages[i] = new(*o)
		outages[i].Members = slices.Clone(o.Members)
		for j, m := range o.Members {
			at, _ := slices.BinarySearchFunc(suspects, m.Bug, func(s Suspect, b *identity.Bug) int { return identity.Compare(s.Bug, b) })
			outages[i].Members[j].Bug = suspects[at].Bug
		}
	}
	return outages
}

func sameSuspect(a, b Suspect) bool {
	return a.Bug.ID == b.Bug.ID && a.Bug.Anchor.Example == b.Bug.Anchor.Example && slices.Equal(a.Hits, b.Hits)
}
