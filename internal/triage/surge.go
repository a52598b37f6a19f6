package triage

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// Scores are natural logarithms of how much better "some jobs are down" explains the runs than "all is as usual" does.
const (
	// downRate is the share of a job's runs in which an outage is taken to bring a new bug.
	downRate = 0.5
	// leastRate keeps a job with a spotless record from making one failure a sensation.
	leastRate = 0.02
	// downJobs is how many jobs an outage is taken to hit, if that is under half of them.
	downJobs = 6
	// repeatScore is added for a new bug that strikes again, as few do.
	repeatScore = 1.5
	// surgeScore is what chance reaches once in some thousands of tries.
	surgeScore = 8
	// A surge is over when it has gained nothing for this long, and in this many runs.
	lull     = 6 * time.Hour
	lullRuns = 30
)

// A radar finds surges: stretches of time in which new bugs appear far more often than they usually do.
type radar struct {
	runs  []*run
	blips []blip
	// birth and usual are what such a run adds to its job's score, by the job's number.
	birth, usual []float64
	// share is the chance that an outage hits any one job.
	share float64
	// sums and changes are scratch space for a sweep.
	sums    map[int]float64
	changes map[int]bool
}

// A blip is what the radar knows of a run.
type blip struct {
	// youngest is the latest birth of any flare in the run, as a place in the radar's runs, or -1.
	youngest int
	// open counts the flares that reached the job here and that no outage has taken. repeats is set if one began here and struck again.
	open    int
	repeats bool
}

func newRadar(runs []*run, jobs int, born []*flare) *radar {
	d := &radar{runs: runs, blips: make([]blip, len(runs)), sums: map[int]float64{}, changes: map[int]bool{}}
	d.share = min(downJobs/float64(jobs), 0.5)
	for i := range d.blips {
		d.blips[i].youngest = -1
	}
	for _, f := range born {
		if !f.isNew() {
			continue
		}
		birth := d.place(f.first())
		d.count(f, 1)
		d.blips[birth].repeats = d.blips[birth].repeats || f.repeats()
		for _, h := range f.hits {
			d.blips[d.place(h.run)].youngest = birth
		}
	}
	d.learnRates(jobs)
	return d
}

func (d *radar) place(r *run) int { return r.index - d.runs[0].index }

func (d *radar) isBirth(i int) bool {
	return d.blips[i].open > 0 && d.runs[i].Result == model.Failed
}

// count puts a flare on the radar, or with -1 takes it off. It is a birth on each job that it reaches.
func (d *radar) count(f *flare, n int) {
	if f.isNew() {
		for r := range f.arrivals {
			d.blips[d.place(r)].open += n
		}
	}
}

// learnRates finds how often each job brings a new bug. So that outages do not raise that,
// the busiest quarter of the time is left out, and so is each run that follows one with a new bug.
func (d *radar) learnRates(jobs int) {
	const (
		blockRuns = 32
		borrowed  = 50 // A job with few runs is taken to be like the others.
	)
	type block struct{ from, to, births int }
	var blocks []block
	follows, struck := make([]bool, len(d.runs)), make([]bool, jobs)
	for i, r := range d.runs {
		follows[i], struck[r.lane.number] = struck[r.lane.number], d.blips[i].youngest >= 0
		if i == 0 || r.index%blockRuns == 0 {
			blocks = append(blocks, block{from: i})
		}
		b := &blocks[len(blocks)-1]
		if b.to = i + 1; d.isBirth(i) {
			b.births++
		}
	}
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(a.births, b.births) })
	births, runs := make([]float64, jobs), make([]float64, jobs)
	allBirths, allRuns := 0.0, 1.0
	for _, b := range blocks[:max(len(blocks)*3/4, 1)] {
		for i := b.from; i < b.to; i++ {
			if follows[i] {
				continue
			}
			job := d.runs[i].lane.number
			if runs[job], allRuns = runs[job]+1, allRuns+1; d.isBirth(i) {
				births[job], allBirths = births[job]+1, allBirths+1
			}
		}
	}
	d.birth, d.usual = make([]float64, jobs), make([]float64, jobs)
	for job := range jobs {
		rate := (births[job] + borrowed*allBirths/allRuns) / (runs[job] + borrowed)
		rate = min(max(rate, leastRate), downRate)
		d.birth[job], d.usual[job] = math.Log(downRate/rate), math.Log((1-downRate)/(1-rate))
	}
}

// score returns what a run adds to its job's score, in a sweep from start. A pull request counts once.
func (d *radar) score(i, start int) float64 {
	r, job := d.runs[i], d.runs[i].lane.number
	switch {
	case r.MatchOnly:
		return 0
	case r.Result == model.Passed:
		return d.usual[job]
	case !d.isBirth(i):
		if len(r.hits) == 0 {
			return 0
		}
		// A bug that only strikes again is a little likelier a regression than an outage.
		if d.blips[i].youngest >= start {
			return d.usual[job] / 3
		}
		return d.usual[job]
	case r.change != 0 && d.changes[r.change]:
		return 0
	}
	if d.changes[r.change] = true; d.blips[i].repeats && d.birth[job] > repeatScore {
		return d.birth[job] + repeatScore
	}
	return d.birth[job]
}

// surgeFrom returns the place of the last birth in the surge that starts with a run, if one does.
func (d *radar) surgeFrom(start int) (last int, ok bool) {
	clear(d.sums)
	clear(d.changes)
	// Nobody knows which jobs are down, so each one's evidence is weighed by the chance that it is.
	weighed := func(sum float64) float64 {
		const certain = 30
		if sum > certain {
			return sum + math.Log(d.share)
		}
		return math.Log1p(d.share * math.Expm1(sum))
	}
	score, best, last := 0.0, 0.0, start
	for i := start; i < len(d.runs) && (i-last <= lullRuns || d.runs[i].Started.Sub(d.runs[last].Started) <= lull); i++ {
		add, job := d.score(i, start), d.runs[i].lane.number
		if add == 0 && i > start {
			continue
		}
		score += weighed(d.sums[job]+add) - weighed(d.sums[job])
		if d.sums[job] += add; score <= 0 {
			break
		}
		if score > best {
			best, last = score, i
		}
	}
	return last, best >= surgeScore
}
