// Package synth invents a history of CI with known causes, writes it as raw
// logs, and scores a backtest against those causes.
//
// The same seed and size give the same history. All of it is synthetic: it
// shows how the policy copes with the shapes planted here, and no more.
package synth

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const day = 24 * time.Hour

// Start is when every invented history begins.
var Start = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// A Size says how much history to invent.
type Size struct{ Jobs, Days, Runs int }

// The sizes at which the policy's figures are measured. Crowded has as many causes a day, on a third of the jobs.
var (
	Month   = Size{Jobs: 30, Days: 30, Runs: 20000}
	Crowded = Size{Jobs: 10, Days: 8, Runs: 1500}
)

// A Class is a kind of cause.
type Class string

// The classes. Only a Bug deserves an issue, and an Outage one at most.
const (
	Bug      Class = "bug"
	Outage   Class = "outage"
	BrokenPR Class = "broken pull request"
	OneOff   Class = "one-off"
	Noise    Class = "noise"
	// A relapse occurs under the name of an earlier bug.
	relapse Class = "relapse"
)

// A Cause is something that was planted.
type Cause struct {
	Class Class
	// Shape describes it, for a person who looks into a miss.
	Shape    string
	From, To time.Time

	jobs []*job
	// rate is the chance that it hits a run of its jobs.
	rate float64
	// If period is set, it is there only for burst at the start of each.
	burst, period time.Duration
	// faults returns what it does to one run.
	faults func(*job) []fault
	// change is the only pull request that it hits, if any.
	change string
	// retried is set for a flake that the runner sometimes tries again with success.
	retried bool
	hits    []*run
}

// A fault is one thing that a log shows.
type fault struct {
	form form
	test string
	// message holds a word in braces for each volatile part.
	message string
	cause   *Cause
}

type form int

const (
	failedTest form = iota
	crash
	compileError
	looseError
)

type job struct {
	name  string
	tools *toolchain
	tests []string
	// weight is its share of the runs, and changes the share of those that test a pull request.
	weight, changes float64
	// staged is set for a job that runs in steps, as under ci-operator.
	staged bool
}

type run struct {
	job     *job
	number  int
	started time.Time
	took    time.Duration
	change  string
	failed  bool
	faults  []fault
}

// A World is an invented history.
type World struct {
	Causes []*Cause

	size Size
	rng  *rand.Rand
	jobs []*job
	runs []*run
	// said keeps two causes from sharing a message by chance.
	said map[string]bool
	// symptoms holds how each test fails when what it needs is down, which is the same in every outage.
	symptoms map[string]string
}

// New invents a history.
func New(seed uint64, size Size) *World {
	w := &World{size: size, rng: rand.New(rand.NewPCG(seed, 0)), said: map[string]bool{}, symptoms: map[string]string{}}
	w.inventJobs()
	w.schedule()
	w.plant()
	slices.SortStableFunc(w.runs, func(a, b *run) int { return a.started.Compare(b.started) })
	for i, r := range w.runs {
		r.number = 1000 + i
		w.applyCauses(r)
	}
	return w
}

func (w *World) inventJobs() {
	suites := map[*toolchain][]string{}
	for i := range w.size.Jobs {
		tools := toolchains[i%len(toolchains)]
		for len(suites[tools]) < 400 {
			if name := tools.testName(pick(w, components), pick(w, verbs), pick(w, objects)); !slices.Contains(suites[tools], name) {
				suites[tools] = append(suites[tools], name)
			}
		}
		j := &job{name: fmt.Sprintf("%s-%s-%d", tools.name, pick(w, []string{"unit", "e2e", "integration"}), i), tools: tools}
		j.tests, j.weight, j.staged = some(w, suites[tools], 200), w.between(0.3, 1.7), i%4 == 0
		if i%3 > 0 {
			j.changes = 0.6
		}
		w.jobs = append(w.jobs, j)
	}
}

// schedule lays out the runs: more by day than by night, and a pull request's within a day or so.
func (w *World) schedule() {
	total := 0.0
	for _, j := range w.jobs {
		total += j.weight
	}
	for _, j := range w.jobs {
		for n := int(float64(w.size.Runs)*j.weight/total) + 1; n > 0; {
			at := w.moment(0)
			if hour := at.Hour(); (hour < 7 || hour > 19) && w.chance(0.5) {
				continue
			}
			change := ""
			if w.chance(j.changes) {
				change = fmt.Sprint(4000 + int(at.Sub(Start)/time.Hour)*2 + w.rng.IntN(30))
			}
			w.addRun(j, at, change)
			n--
		}
	}
}

func (w *World) addRun(j *job, at time.Time, change string) {
	took := time.Duration(4+w.rng.IntN(40)) * time.Minute
	w.runs = append(w.runs, &run{job: j, started: at.Truncate(time.Second), took: took, change: change})
}

func (c *Cause) reaches(r *run) bool {
	if r.started.Before(c.From) || r.started.After(c.To) || c.period > 0 && r.started.Sub(c.From)%c.period > c.burst {
		return false
	}
	return (c.change == "" || c.change == r.change) && slices.Contains(c.jobs, r.job)
}

// applyCauses works out what goes wrong in a run.
func (w *World) applyCauses(r *run) {
	retried := true
	for _, c := range w.Causes {
		if !c.reaches(r) || !w.chance(c.rate) {
			continue
		}
		for _, f := range c.faults(r.job) {
			f.cause = cmp.Or(f.cause, c)
			// A test fails in one way at a time.
			if f.test == "" || !slices.ContainsFunc(r.faults, func(o fault) bool { return o.test == f.test }) {
				r.faults = append(r.faults, f)
			}
		}
		if c.Class != Noise {
			r.failed, retried = true, retried && c.retried
		}
	}
	// What does not compile runs no test.
	if slices.ContainsFunc(r.faults, func(f fault) bool { return f.form == compileError }) {
		r.faults = slices.DeleteFunc(r.faults, func(f fault) bool { return f.form == failedTest || f.form == crash })
	}
	w.rng.Shuffle(len(r.faults), func(i, j int) { r.faults[i], r.faults[j] = r.faults[j], r.faults[i] })
	for _, f := range r.faults {
		if hits := f.cause.hits; len(hits) == 0 || hits[len(hits)-1] != r {
			f.cause.hits = append(f.cause.hits, r)
		}
	}
	// Some runs die without a word, and then noise is all that a reader finds.
	r.failed = r.failed && (!retried || w.chance(0.5)) || w.chance(0.01)
}

func (w *World) chance(p float64) bool { return w.rng.Float64() < p }

func (w *World) between(low, high float64) float64 { return low + (high-low)*w.rng.Float64() }

func (w *World) hours(low, high float64) time.Duration {
	return time.Duration(w.between(low, high) * float64(time.Hour))
}

func (w *World) end() time.Time { return Start.Add(time.Duration(w.size.Days) * day) }

// moment returns a time at least margin from either end of the history.
func (w *World) moment(margin time.Duration) time.Time {
	return Start.Add(margin + time.Duration(w.rng.Int64N(int64(w.end().Sub(Start)-2*margin))))
}

func pick[T any](w *World, from []T) T { return from[w.rng.IntN(len(from))] }

// some returns n of the items, or all if there are fewer.
func some[T any](w *World, from []T, n int) []T {
	picked := make([]T, min(n, len(from)))
	for i, at := range w.rng.Perm(len(from))[:len(picked)] {
		picked[i] = from[at]
	}
	return picked
}
