package history

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/order"
)

// A Hit is a failure in a run. It points into the facts, which outlive each history.
type Hit struct {
	*model.Hit
	Run *Run
}

// Hits are in time order, at most one for each run. Lists share memory, so none is changed in place.
type Hits []*Hit

// Merge joins the hits of several signatures, and keeps the best of each run.
func Merge(signatures []*Signature, hitsOf func(*Signature) Hits) Hits {
	switch len(signatures) {
	case 0:
		return nil
	case 1:
		return slices.Clip(hitsOf(signatures[0]))
	}
	a, b := Merge(signatures[:len(signatures)/2], hitsOf), Merge(signatures[len(signatures)/2:], hitsOf)
	if len(a) == 0 {
		return b
	} else if len(b) == 0 {
		return a
	}
	both := make(Hits, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch x, y := a[0], b[0]; {
		case x.Run == y.Run:
			byKind := order.FirstIf(IsTestOrCrash(x.Kind), IsTestOrCrash(y.Kind))
			if cmp.Or(byKind, cmp.Compare(x.Rank, y.Rank), cmp.Compare(x.Signature, y.Signature)) > 0 {
				x = y
			}
			both, a, b = append(both, x), a[1:], b[1:]
		case x.Run.Index < y.Run.Index:
			both, a = append(both, x), a[1:]
		default:
			both, b = append(both, y), b[1:]
		}
	}
	return slices.Clip(append(append(both, a...), b...))
}

// First returns the run of the first hit, which must exist.
func (hits Hits) First() *Run { return hits[0].Run }

// Last returns the run of the last hit, which must exist.
func (hits Hits) Last() *Run { return hits[len(hits)-1].Run }

// Newest returns the last n hits, or all if there are fewer.
func (hits Hits) Newest(n int) Hits { return hits[max(0, len(hits)-n):] }

// From returns the hits in runs that started at t or later.
func (hits Hits) From(t time.Time) Hits {
	if len(hits) == 0 || !hits.First().Started.Before(t) {
		return hits
	} else if hits.Last().Started.Before(t) {
		return hits[len(hits):]
	}
	return hits[sort.Search(len(hits), func(i int) bool { return !hits[i].Run.Started.Before(t) }):]
}

// Until returns the hits in runs that started at t or earlier.
func (hits Hits) Until(t time.Time) Hits {
	return hits[:len(hits)-len(hits.From(t.Add(time.Nanosecond)))]
}

// Without returns the hits for which drop is false.
func (hits Hits) Without(drop func(*Hit) bool) Hits {
	if !slices.ContainsFunc(hits, drop) {
		return hits
	}
	return slices.DeleteFunc(slices.Clone(hits), drop)
}

// Independent counts each run of a shared branch, and all runs of one pull request or developer's branch once.
func (hits Hits) Independent() int {
	changes, runs := hits.countChanges(func(*Run) bool { return true })
	return len(hits) - runs + changes
}

// Changes counts the pull requests hit, and their runs.
func (hits Hits) Changes() (changes, runs int) {
	return hits.countChanges(func(r *Run) bool { return !r.Series.Topic })
}

// Topics counts the developers' branches hit, and their runs.
func (hits Hits) Topics() (branches, runs int) {
	return hits.countChanges(func(r *Run) bool { return r.Series.Topic })
}

func (hits Hits) countChanges(wanted func(*Run) bool) (changes, runs int) {
	const usual = 64 // so that most lists stay on the stack
	seen := make([]int, 0, usual)
	for _, h := range hits {
		if h.Run.ChangeIndex != 0 && wanted(h.Run) {
			seen = append(seen, h.Run.ChangeIndex)
		}
	}
	if len(seen) < 2 {
		return len(seen), len(seen)
	}
	slices.Sort(seen)
	return len(slices.Compact(seen)), len(seen)
}

// BySeries counts the hits in each series. It leaves out those that a search found.
func (hits Hits) BySeries() map[*Series]int {
	counts := map[*Series]int{}
	for _, h := range hits {
		if !h.Run.MatchOnly {
			counts[h.Run.Series]++
		}
	}
	return counts
}

// ByJob is [Hits.BySeries] over all of a job's branches.
func (hits Hits) ByJob() map[Job]int {
	counts := map[Job]int{}
	for s, n := range hits.BySeries() {
		counts[s.Job] += n
	}
	return counts
}

// FirstOfEachJob yields the first run that was hit on each job, in time order.
func (hits Hits) FirstOfEachJob() iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		const usual = 256 // so that it mostly stays on the stack
		seen := make([]bool, 0, usual)
		for _, h := range hits {
			job := h.Run.Series.jobIndex
			if job >= len(seen) {
				seen = append(seen, make([]bool, job+1-len(seen))...)
			}
			if !seen[job] && !yield(h.Run) {
				return
			}
			seen[job] = true
		}
	}
}

// SeriesRuns counts the runs, from one time to another, of the series that were hit.
func (hits Hits) SeriesRuns(from, to time.Time) (n int) {
	for s := range hits.BySeries() {
		n += len(s.Runs.Between(from, to))
	}
	return n
}

// Has reports whether one of the hits is in the same run as h.
func (hits Hits) Has(h *Hit) bool {
	index := h.Run.Index
	at := sort.Search(len(hits), func(i int) bool { return hits[i].Run.Index >= index })
	return at < len(hits) && hits[at].Run.Index == index
}

// Cost sums up the failed runs that were hit. A test that passed on a retry has failed none.
func (hits Hits) Cost() model.Cost {
	runs := make(Runs, 0, len(hits))
	for _, h := range hits {
		if !h.Flaky {
			runs = append(runs, h.Run)
		}
	}
	return runs.Cost()
}
