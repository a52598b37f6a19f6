package synth

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// plant adds the causes. The counts are those of a month, and shrink with the history.
func (w *World) plant() {
	times := func(inAMonth int, plant func(i int)) {
		for i := range (inAMonth*w.size.Days + Month.Days - 1) / Month.Days {
			plant(i)
		}
	}
	times(8, func(int) { w.flake("flake", Start, w.end()) })
	times(14, func(int) {
		from := w.moment(0)
		w.flake("flake, fixed", from, from.Add(w.hours(48, 200)))
	})
	times(18, func(i int) { w.regression(i, w.moment(day/2)) })
	times(5, w.lookAlikes)
	times(4, func(int) { w.burstyFlake() })
	first := w.rng.IntN(len(outages))
	times(len(outages), func(i int) { w.outage(outages[(first+i)%len(outages)], i) })
	times(120, w.brokenChange)
	w.add(&Cause{Class: OneOff, Shape: "one-offs", From: Start, To: w.end(), jobs: w.jobs, rate: 0.012, faults: func(j *job) []fault {
		return []fault{{test: pick(w, j.tests), message: w.message(), cause: &Cause{Class: OneOff, Shape: "one-off"}}}
	}})
	for i, rate := range []float64{0.95, 0.6, 0.3, 0.1, 0.03, 0.01, 0.5, 0.2} {
		c := &Cause{Class: Noise, Shape: fmt.Sprintf("noise in %g of runs", rate), From: Start, To: w.end(), rate: rate}
		c.jobs, c.faults = some(w, w.jobs, 2+w.rng.IntN(len(w.jobs))), always(fault{form: looseError, message: noises[i]})
		if i >= 6 {
			c.From = w.moment(day)
		}
		w.add(c)
	}
	w.chronicSuite()
}

func (w *World) add(c *Cause) *Cause {
	w.Causes = append(w.Causes, c)
	return c
}

func always(faults ...fault) func(*job) []fault { return func(*job) []fault { return faults } }

// sameToolchain returns up to n jobs of one toolchain.
func (w *World) sameToolchain(n int) []*job {
	tools := pick(w, w.jobs).tools
	return some(w, slices.DeleteFunc(slices.Clone(w.jobs), func(j *job) bool { return j.tools != tools }), n)
}

// bug plants a failing test or a crash, on a few jobs that run the same code.
func (w *World) bug(shape string, from, to time.Time, rate float64) *Cause {
	c := w.add(&Cause{Class: Bug, Shape: shape, From: from, To: to, jobs: w.sameToolchain(1 + w.rng.IntN(4)), rate: rate})
	f := fault{test: pick(w, c.jobs[0].tests), message: w.message()}
	c.faults = always(f)
	switch w.rng.IntN(8) {
	case 0:
		f.form = crash
		c.Shape, c.faults = shape+", a crash", always(f)
	case 1:
		f.message = pick(w, vague)
		c.Shape, c.faults = shape+", vague", always(f)
	case 2:
		tests := some(w, c.jobs[0].tests, 6)
		c.Shape, c.faults = shape+", in any of six tests", func(*job) []fault { return []fault{{test: pick(w, tests), message: f.message}} }
	case 3:
		c.Shape, c.faults = shape+", with two symptoms", always(f, fault{test: pick(w, c.jobs[0].tests), message: w.message()})
	case 4:
		c.Shape, c.faults = shape+", outside any test", always(fault{form: looseError, message: f.message})
	default:
		c.retried = rate < 0.5 && c.jobs[0].tools.retries
	}
	return c
}

// flake spreads the rates evenly on a scale of ratios, so that some barely cross the threshold.
func (w *World) flake(shape string, from, to time.Time) *Cause {
	return w.bug(shape, from, to, math.Exp(w.between(math.Log(0.008), math.Log(0.15))))
}

// burstyFlake plants a flake that occurs for half a day, and then not for three to five days.
func (w *World) burstyFlake() {
	c := w.bug("flake in bursts", w.moment(0), w.end(), w.between(0.2, 0.5))
	c.burst, c.period = day/2, w.hours(84, 132)
}

// chronicSuite adds a job that runs twice a night and is always red, with old bugs that have nothing to do with each other.
func (w *World) chronicSuite() {
	like := pick(w, w.jobs)
	j := &job{name: like.tools.name + "-nightly", tools: like.tools, tests: like.tests}
	for at := Start.Add(time.Hour); at.Before(w.end()); at = at.Add(day) {
		w.addRun(j, at, "")
		w.addRun(j, at.Add(2*time.Hour), "")
	}
	for _, f := range w.failing(some(w, j.tests, 3+w.size.Days/6)) {
		w.add(&Cause{Class: Bug, Shape: "chronic", From: Start, To: w.end(), jobs: []*job{j}, rate: w.between(0.5, 1.3), faults: always(f)})
	}
}

func (w *World) regression(i int, from time.Time) {
	c := w.bug("regression", from, from.Add(w.hours(6, 70)), w.between(0.85, 1.1))
	switch i % 6 {
	case 0:
		c.Shape, c.faults = "regression, does not compile", always(fault{form: compileError, message: w.symbol()})
	case 1:
		c.Shape, c.faults = "regression, in many tests", always(w.failing(some(w, c.jobs[0].tests, 6+w.rng.IntN(30)))...)
	case 2:
		again := *c
		again.From = c.To.Add(w.hours(100, 200))
		again.To = again.From.Add(w.hours(6, 24))
		again.Class, again.faults = relapse, func(j *job) []fault {
			faults := slices.Clone(c.faults(j))
			for i := range faults {
				faults[i].cause = c
			}
			return faults
		}
		c.Shape += ", comes back"
		w.add(&again)
	}
}

// failing makes each test fail in a way of its own.
func (w *World) failing(tests []string) []fault {
	faults := make([]fault, len(tests))
	for i, test := range tests {
		faults[i] = fault{test: test, message: w.message()}
	}
	return faults
}

// lookAlikes plants two flakes of one test whose messages differ in one word.
func (w *World) lookAlikes(i int) {
	pair := lookAlikes[i%len(lookAlikes)]
	jobs, from := w.sameToolchain(3), w.moment(day)
	test, start := pick(w, jobs[0].tests), fmt.Sprintf("%s %s %s", pick(w, components), pick(w, verbs), pick(w, objects))
	for _, ending := range pair {
		w.add(&Cause{Class: Bug, Shape: "look-alike", From: from, To: from.Add(w.hours(60, 150)), jobs: jobs, rate: w.between(0.03, 0.1),
			faults: always(fault{test: test, message: start + ": " + ending})})
	}
}

// An outageShape says how wide an outage is, and how it shows.
type outageShape struct {
	// jobs is the share of jobs hit.
	jobs float64
	// Each run loses from minTests to maxTests tests, drawn afresh from a pool of each job's.
	minTests, maxTests, pool int
	// shared is set where all fail with one cause, in their toolchain's words.
	shared bool
}

var outages = []outageShape{
	{jobs: 1, minTests: 25, maxTests: 60, pool: 70},
	{jobs: 0.25, minTests: 2, maxTests: 6, pool: 12},
	{jobs: 1, minTests: 1, maxTests: 40, pool: 200, shared: true},
	{jobs: 0.3, minTests: 20, maxTests: 30, pool: 200},
	{jobs: 0.25, minTests: 1, maxTests: 3, pool: 200, shared: true},
	{jobs: 1, minTests: 1, maxTests: 3, pool: 8},
	{jobs: 0.1, minTests: 6, maxTests: 15, pool: 20},
	{jobs: 0.2, minTests: 1, maxTests: 1, pool: 3},
}

func (w *World) outage(shape outageShape, i int) {
	c := w.add(&Cause{Class: Outage, From: w.moment(day), rate: w.between(0.6, 1.2)})
	c.To, c.jobs = c.From.Add(w.hours(2, 12)), some(w, w.jobs, max(2, int(shape.jobs*float64(len(w.jobs)))))
	c.Shape = fmt.Sprintf("outage of %d jobs, %d to %d of %d tests, one cause: %t",
		len(c.jobs), shape.minTests, shape.maxTests, shape.pool, shape.shared)
	pools := map[*job][]string{}
	for _, j := range c.jobs {
		pools[j] = some(w, j.tests, shape.pool)
	}
	host := pick(w, components) + "-" + pick(w, objects) + ".ci.internal"
	c.faults = func(j *job) []fault {
		var faults []fault
		for _, test := range some(w, pools[j], shape.minTests+w.rng.IntN(shape.maxTests-shape.minTests+1)) {
			if w.symptoms[test] == "" {
				w.symptoms[test] = pick(w, []string{w.message(), pick(w, vague)})
			}
			f := fault{test: test, message: w.symptoms[test]}
			if shape.shared {
				f.message = fmt.Sprintf(j.tools.unreachable[i%2], host)
			}
			faults = append(faults, f)
		}
		return faults
	}
	if i%2 == 0 {
		from := c.From.Add(c.To.Sub(c.From) / 3)
		inside := w.bug("starts inside an outage", from, c.To.Add(w.hours(12, 60)), w.between(0.3, 1))
		inside.jobs = append(inside.jobs[:0], pick(w, c.jobs))
		inside.Shape, inside.faults = "starts inside an outage", always(fault{test: pick(w, inside.jobs[0].tests), message: w.message()})
	}
}

// brokenChange plants a pull request whose own mistake fails it, and whose author tries again and again.
func (w *World) brokenChange(i int) {
	c := w.add(&Cause{Class: BrokenPR, Shape: "broken pull request", From: w.moment(day / 2), rate: 1, change: fmt.Sprint(90000 + i)})
	c.jobs = w.sameToolchain(1 + w.rng.IntN(3))
	c.To = c.From.Add(w.hours(1, 12))
	c.faults = always(w.failing(some(w, c.jobs[0].tests, pick(w, []int{1, 1, 1, 1, 2, 3, 8, 25})))...)
	if i%4 == 0 {
		c.faults = always(fault{form: compileError, message: w.symbol()})
	}
	for range pick(w, []int{1, 1, 2, 2, 3, 3, 4, 5, 8, 30}) {
		at := c.From.Add(time.Second + time.Duration(w.rng.Int64N(int64(c.To.Sub(c.From)-time.Second))))
		for _, j := range c.jobs {
			w.addRun(j, at, c.change)
		}
	}
}
