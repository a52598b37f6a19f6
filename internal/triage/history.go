package triage

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// A History holds runs in time order, indexed for planning. It only grows, so
// that a backtest pays once for each run and not once for each tick.
type History struct {
	runs  []*run
	lanes map[laneKey]*lane
	// jobs gives each job a number, counting from 0.
	jobs map[jobKey]int
	// changes gives each pull request a number, counting from 1.
	changes    map[change]int
	signatures map[string]*signature
}

type run struct {
	model.Run
	// hash stands for the run in a marker.
	hash string
	lane *lane
	// index is its place in the history, and inLane that among its lane's runs.
	index, inLane int
	// tests counts its failed tests and crashes.
	tests int
	// change is its pull request's number in the history, or 0.
	change int
	hits   []hit
}

// A change is a pull request. Without a repository, its source tells it from others with its number.
type change struct{ repo, number string }

type hit struct {
	model.Hit
	run *run
}

// A jobKey names a job. Jobs of two sources may share a name.
type jobKey struct{ source, job string }

type laneKey struct {
	jobKey
	branch string
}

// A lane is one job on one branch, the unit in which rates are counted.
type lane struct {
	laneKey
	// number is its job's.
	number int
	// runs leaves out those that a search found, which are no denominator.
	runs []*run
}

type signature struct {
	model.Known
	// hits holds its best-ranked hit in each run where that counts, and chatter the same for passing runs where it does not.
	hits, chatter []*hit
}

// NewHistory indexes the runs that started no later than until.
func NewHistory(facts model.Facts, until time.Time) *History {
	h := &History{lanes: map[laneKey]*lane{}, jobs: map[jobKey]int{}, changes: map[change]int{}, signatures: map[string]*signature{}}
	runs := make([]*model.RunHits, 0, len(facts.Runs))
	for i := range facts.Runs {
		if !facts.Runs[i].Run.Started.After(until) {
			runs = append(runs, &facts.Runs[i])
		}
	}
	slices.SortFunc(runs, func(a, b *model.RunHits) int { return compareRuns(&a.Run, &b.Run) })
	for _, r := range runs {
		h.Add(*r, facts.Signatures)
	}
	return h
}

// Add adds a run that the history does not have yet. It is quickest with runs in time order.
func (h *History) Add(in model.RunHits, known map[string]model.Known) {
	if in.Run.Result == model.Aborted {
		return
	}
	key := laneKey{jobKey{in.Run.Source, in.Run.Job}, in.Run.Branch}
	if h.lanes[key] == nil {
		if _, ok := h.jobs[key.jobKey]; !ok {
			h.jobs[key.jobKey] = len(h.jobs)
		}
		h.lanes[key] = &lane{laneKey: key, number: h.jobs[key.jobKey]}
	}
	r := &run{Run: in.Run, lane: h.lanes[key], index: -1, inLane: -1}
	if r.Change != "" {
		c := change{cmp.Or(r.Repo, r.Source), r.Change}
		r.change = cmp.Or(h.changes[c], len(h.changes)+1)
		h.changes[c] = r.change
	}
	itself := func(r *run) *run { return r }
	h.runs = insert(h.runs, r, itself)
	for i := len(h.runs) - 1; i >= 0 && h.runs[i].index != i; i-- {
		h.runs[i].index = i
	}
	if !r.MatchOnly {
		r.lane.runs = insert(r.lane.runs, r, itself)
		for i := len(r.lane.runs) - 1; i >= 0 && r.lane.runs[i].inLane != i; i-- {
			r.lane.runs[i].inLane = i
		}
	}
	if len(in.Hits) == 0 {
		return
	}
	r.hash = runHash(r.ID)
	r.hits = make([]hit, 0, len(in.Hits))
	for _, found := range in.Hits {
		if h.signatures[found.Signature] == nil {
			k, ok := known[found.Signature]
			if !ok || k.Signature.Ignored {
				continue
			}
			h.signatures[found.Signature] = &signature{Known: k}
		}
		r.hits = append(r.hits, hit{found, r})
	}
	slices.SortFunc(r.hits, func(a, b hit) int {
		return cmp.Or(cmp.Compare(a.Signature, b.Signature), cmp.Compare(a.Rank, b.Rank))
	})
	for i := range r.hits {
		found := &r.hits[i]
		if i > 0 && r.hits[i-1].Signature == found.Signature {
			continue
		}
		if strong(found.Kind) {
			r.tests++
		}
		s := h.signatures[found.Signature]
		list := &s.chatter
		if counts(r.Result, found.Kind) {
			list = &s.hits
		}
		if r.index == len(h.runs)-1 {
			*list = append(*list, found)
		} else {
			*list = insert(*list, found, runOf)
		}
	}
}

func runOf(h *hit) *run { return h.run }

func compareRuns(a, b *model.Run) int {
	if c := a.Started.Compare(b.Started); c != 0 {
		return c
	}
	return cmp.Compare(a.ID, b.ID)
}

// insert puts an item in its place in time, searching from the end.
func insert[T any](items []T, item T, runOf func(T) *run) []T {
	at := len(items)
	for at > 0 && compareRuns(&runOf(items[at-1]).Run, &runOf(item).Run) > 0 {
		at--
	}
	return slices.Insert(items, at, item)
}

// runsAfter returns the runs that started after t.
func runsAfter(runs []*run, t time.Time) []*run {
	return runs[sort.Search(len(runs), func(i int) bool { return runs[i].Started.After(t) }):]
}

// runsIn returns the runs that started from one time to another, both included.
func runsIn(runs []*run, from, to time.Time) []*run {
	runs = runsAfter(runs, from.Add(-time.Nanosecond))
	return runs[:len(runs)-len(runsAfter(runs, to))]
}

// hitsFrom returns the hits in runs that started at t or later.
func hitsFrom(hits []*hit, t time.Time) []*hit {
	if len(hits) == 0 || !hits[0].run.Started.Before(t) {
		return hits
	}
	return hits[sort.Search(len(hits), func(i int) bool { return !hits[i].run.Started.Before(t) }):]
}

// has reports whether the run had a failure of this kind.
func (r *run) has(kind fingerprint.Kind) bool {
	return slices.ContainsFunc(r.hits, func(h hit) bool { return h.Kind == kind })
}

// A tally counts the runs of a job in the window.
type tally struct {
	runs int
	// failed and sampled count the failed and the passing runs whose logs were read.
	failed, sampled int
}

func (t *tally) add(o tally) {
	t.runs, t.failed, t.sampled = t.runs+o.runs, t.failed+o.failed, t.sampled+o.sampled
}

func (l *lane) tally(from, to time.Time) (t tally) {
	for _, r := range runsIn(l.runs, from, to) {
		t.runs++
		switch {
		case r.LogsRead && r.Result == model.Passed:
			t.sampled++
		case r.LogsRead:
			t.failed++
		}
	}
	return t
}

// tallies counts each job's runs from one time to another.
func (h *History) tallies(from, to time.Time) map[jobKey]tally {
	jobs := make(map[jobKey]tally, len(h.jobs))
	for key, l := range h.lanes {
		t := jobs[key.jobKey]
		t.add(l.tally(from, to))
		jobs[key.jobKey] = t
	}
	return jobs
}

// tallyOn counts the runs, from one time to another, of the jobs that are wanted.
func (h *History) tallyOn(from, to time.Time, wanted func(jobKey) bool) (t tally) {
	for key, l := range h.lanes {
		if wanted(key.jobKey) {
			t.add(l.tally(from, to))
		}
	}
	return t
}

// Latest returns the time of the newest run, or zero.
func (h *History) Latest() time.Time {
	if len(h.runs) == 0 {
		return time.Time{}
	}
	return h.runs[len(h.runs)-1].Started
}
