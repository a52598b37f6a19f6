package outage

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// Scores are natural logarithms of how much better "some jobs are down" explains the runs than "all is as usual" does.
const (
	// downRate is the share of a job's runs in which an outage is taken to bring a new bug.
	downRate = 0.5
	// minRate bounds the baseline, so that one failure cannot dominate the score.
	minRate = 0.02
	// downJobs is how many jobs an outage is taken to hit, if that is under half of them.
	downJobs = 6
	// repeatScore is added for a new bug that recurs, as few do.
	repeatScore = 1.5
	// spikeScore is what chance reaches once in some thousands of tries.
	spikeScore = 8
	// A spike is over when it has gained nothing for this long, and in this many runs.
	quietGap     = 6 * time.Hour
	quietGapRuns = 30
)

// A spikeDetector finds stretches of time in which new bugs appear far more often
// than usual, by a CUSUM-style scan of the log-likelihood ratio.
type spikeDetector struct {
	runs   history.Runs
	states []runState
	// onset and usual are what a run with and without a new bug adds to its job's score, by the job's number.
	onset, usual []float64
	// share is the chance that an outage hits any one job.
	share float64
	// sums and changes are scratch space for a sweep.
	sums    map[int]float64
	changes map[int]bool
}

// A runState is what the detector knows of a run.
type runState struct {
	// youngest is the latest onset of any burst in the run, as a place in the detector's runs, or -1.
	youngest int
	// open counts the bursts that reached the job here and that no outage has taken. repeats is set if one began here and recurred.
	open    int
	repeats bool
}

func newSpikeDetector(runs history.Runs, jobs int, begun []*burst) *spikeDetector {
	d := &spikeDetector{runs: runs, states: make([]runState, len(runs)), sums: map[int]float64{}, changes: map[int]bool{}}
	d.share = min(downJobs/float64(jobs), 0.5)
	for i := range d.states {
		d.states[i].youngest = -1
	}
	for _, f := range begun {
		if !f.isNew() {
			continue
		}
		onset := d.place(f.first())
		d.count(f, 1)
		d.states[onset].repeats = d.states[onset].repeats || f.repeats()
		for _, h := range f.hits {
			d.states[d.place(h.Run)].youngest = onset
		}
	}
	d.learnRates(jobs)
	return d
}

func (d *spikeDetector) place(r *history.Run) int { return r.Index - d.runs[0].Index }

func (d *spikeDetector) isOnset(i int) bool {
	return d.states[i].open > 0 && d.runs[i].Result == model.Failed
}

// count puts a burst into the scores, or with -1 takes it out. It is an onset on each job that it reaches.
func (d *spikeDetector) count(f *burst, n int) {
	if f.isNew() {
		for r := range f.arrivals {
			d.states[d.place(r)].open += n
		}
	}
}

// learnRates finds how often each job brings a new bug. So that outages do not raise that,
// the busiest quarter of the time is left out, and so is each run that follows one with a new bug.
func (d *spikeDetector) learnRates(jobs int) {
	const (
		blockRuns = 32
		borrowed  = 50 // A job with few runs is taken to be like the others.
	)
	type block struct{ from, to, onsets int }
	var blocks []block
	follows, wasHit := make([]bool, len(d.runs)), make([]bool, jobs)
	for i, r := range d.runs {
		follows[i], wasHit[r.Series.JobIndex] = wasHit[r.Series.JobIndex], d.states[i].youngest >= 0
		if i == 0 || r.Index%blockRuns == 0 {
			blocks = append(blocks, block{from: i})
		}
		b := &blocks[len(blocks)-1]
		if b.to = i + 1; d.isOnset(i) {
			b.onsets++
		}
	}
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(a.onsets, b.onsets) })
	onsets, runs := make([]float64, jobs), make([]float64, jobs)
	allOnsets, allRuns := 0.0, 1.0
	for _, b := range blocks[:max(len(blocks)*3/4, 1)] {
		for i := b.from; i < b.to; i++ {
			if follows[i] {
				continue
			}
			job := d.runs[i].Series.JobIndex
			if runs[job], allRuns = runs[job]+1, allRuns+1; d.isOnset(i) {
				onsets[job], allOnsets = onsets[job]+1, allOnsets+1
			}
		}
	}
	d.onset, d.usual = make([]float64, jobs), make([]float64, jobs)
	for job := range jobs {
		rate := (onsets[job] + borrowed*allOnsets/allRuns) / (runs[job] + borrowed)
		rate = min(max(rate, minRate), downRate)
		d.onset[job], d.usual[job] = math.Log(downRate/rate), math.Log((1-downRate)/(1-rate))
	}
}

// score returns what a run adds to its job's score, in a sweep from start. A pull request counts once.
func (d *spikeDetector) score(i, start int) float64 {
	r, job := d.runs[i], d.runs[i].Series.JobIndex
	switch {
	case r.MatchOnly:
		return 0
	case r.Result == model.Passed:
		return d.usual[job]
	case !d.isOnset(i):
		if len(r.Hits) == 0 {
			return 0
		}
		// A bug that only recurs is a little likelier a regression than an outage.
		if d.states[i].youngest >= start {
			return d.usual[job] / 3
		}
		return d.usual[job]
	case r.ChangeIndex != 0 && d.changes[r.ChangeIndex]:
		return 0
	}
	if d.changes[r.ChangeIndex] = true; d.states[i].repeats && d.onset[job] > repeatScore {
		return d.onset[job] + repeatScore
	}
	return d.onset[job]
}

// spikeFrom returns the place of the last onset in the spike that starts with a run, if one does.
func (d *spikeDetector) spikeFrom(start int) (last int, ok bool) {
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
	for i := start; i < len(d.runs) && (i-last <= quietGapRuns || d.runs[i].Started.Sub(d.runs[last].Started) <= quietGap); i++ {
		add, job := d.score(i, start), d.runs[i].Series.JobIndex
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
	return last, best >= spikeScore
}
