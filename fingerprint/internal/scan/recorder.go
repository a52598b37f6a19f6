package scan

import (
	"cmp"
	"iter"
	"slices"
)

const (
	// MaxFailures is how many failed tests, crashes and events are kept of one file.
	MaxFailures = 1000
	// maxLoose is how many loose lines of a step are held for ranking.
	maxLoose = 512
	// maxNoise is how many errors are kept of the steps that passed.
	maxNoise = 200
)

// A recorder holds what has been found so far. It implements [Recorder].
type recorder struct {
	lines *Lines

	// Of this step.
	claimed       int            // the last line of the last block that a reader took
	continued     int            // the last line of the last loose message
	forgiven      int            // the line at which a build last succeeded
	sure          []Finding      // above the tier Loose
	loose         []Finding      // of the tier Loose
	shapes        map[uint64]int // index into loose
	hasFailedTest bool           // one has failed, and has not passed since

	// Of all steps.
	failed      []Finding        // ranked, of the steps that failed
	quiet       []Finding        // of the steps that did not fail
	quietSeen   map[uint64]bool  // the shapes in quiet
	failedTests map[string]bool  // by subject; true once seen to pass too
	inTier      [Certain + 1]int // how many findings are held
	dropped     int
}

func (r *recorder) Add(f Finding) bool {
	r.AddUnclaimed(f)
	return r.Skip(f.End)
}

func (r *recorder) AddUnclaimed(f Finding) {
	// A block that reaches back takes in the loose lines there.
	for last := len(r.loose) - 1; last >= 0 && r.loose[last].Line >= f.Line && r.loose[last].Line <= f.End; last-- {
		delete(r.shapes, r.loose[last].Shape)
		r.loose = r.loose[:last]
	}
	// Each tier has its own limit, so that no flood of lower findings keeps out a failed test.
	if r.inTier[f.Tier] >= MaxFailures {
		if f.Tier != ToolError {
			r.dropped++
		}
		return
	}
	if f.Text == "" && f.Event == nil {
		f.Text = r.lines.Text(f.Line, f.End)
	}
	if f.Focus == "" && f.Kind != Test {
		f.Focus = f.Text
	}
	if f.Kind == Test {
		r.failedTests[f.Subject] = false
		r.hasFailedTest = r.hasFailedTest || f.Tier == Certain && !f.Flaky
	}
	r.inTier[f.Tier]++
	r.sure = append(r.sure, f)
}

func (r *recorder) Skip(end int) bool {
	r.claimed = max(r.claimed, end)
	return true
}

func (r *recorder) Recent() iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		for _, f := range slices.Backward(r.sure) {
			if !yield(f) {
				return
			}
		}
	}
}

func (r *recorder) LastLoose() Finding {
	if len(r.loose) == 0 {
		return Finding{}
	}
	return r.loose[len(r.loose)-1]
}

func (r *recorder) Count(tier Tier) int { return r.inTier[tier] }

func (r *recorder) EarlierStepFailed() bool { return len(r.failed) > 0 }

func (r *recorder) HasFailed(test string) bool {
	_, ok := r.failedTests[test]
	return ok
}

func (r *recorder) MarkFlaky(test string) {
	if r.HasFailed(test) {
		r.failedTests[test] = true
	}
}

func (r *recorder) DropLast() { r.sure = r.sure[:len(r.sure)-1] }

func (r *recorder) Replace(f Finding) {
	r.sure = slices.DeleteFunc(r.sure, func(old Finding) bool { return old.Line >= f.Line && old.Line <= f.End })
	r.Add(f)
	slices.SortStableFunc(r.sure, byLine)
}

func (r *recorder) Repeats(shape uint64, n int) bool {
	i, ok := r.shapes[shape]
	if ok {
		f := &r.loose[i]
		f.Last = max(f.Last, n)
	}
	return ok
}

func (r *recorder) AddLoose(f Finding) bool {
	if len(r.loose) == maxLoose {
		r.thinLoose()
	}
	f.Kind, f.Last = cmp.Or(f.Kind, Error), f.End
	if f.Text == "" {
		f.Text = r.lines.Text(f.Line, f.End)
	}
	f.Focus = cmp.Or(f.Focus, f.Text)
	// Where a message ends is a guess, so a reader that knows better may still have its lines.
	if r.continued = max(r.continued, f.End); f.Weight > Thrown || f.Kind == Build {
		r.claimed = max(r.claimed, f.End)
	}
	r.shapes[f.Shape] = len(r.loose)
	r.loose = append(r.loose, f)
	return true
}

// thinLoose halves the loose findings, keeping the latest and the highest weights among the rest.
func (r *recorder) thinLoose() {
	const quarter = maxLoose / 4
	older := r.loose[:maxLoose-quarter]
	slices.SortStableFunc(older, func(a, b Finding) int { return cmp.Or(b.Weight-a.Weight, b.Last-a.Last) })
	slices.SortFunc(older[:quarter], byLine)
	r.loose = append(older[:quarter], r.loose[len(older):]...)
	r.indexShapes()
}

func (r *recorder) indexShapes() {
	clear(r.shapes)
	for i, f := range r.loose {
		r.shapes[f.Shape] = i
	}
}

func (r *recorder) BuildSucceeded(n int) {
	r.forgiven = n
	r.sure = slices.DeleteFunc(r.sure, func(f Finding) bool {
		if f.Kind == Build {
			r.quiet = append(r.quiet, f)
		}
		return f.Kind == Build
	})
}

// keepQuiet sets this step's findings aside, in case the run turns out to have passed.
func (r *recorder) keepQuiet() {
	r.quiet = append(r.quiet, r.sure...)
	for _, f := range r.loose {
		if !r.quietSeen[f.Shape] && len(r.quietSeen) < 4*maxNoise {
			r.quietSeen[f.Shape] = true
			r.quiet = append(r.quiet, f)
		}
	}
}

func (r *recorder) isFlaky(f Finding) bool {
	return f.Flaky || f.Kind == Test && r.failedTests[f.Subject]
}

// noise returns the weightiest errors, other than tests, of the steps that did not fail.
func (r *recorder) noise() []Finding {
	noise := slices.DeleteFunc(r.quiet, func(f Finding) bool { return f.Kind == Test && f.Tier == Certain })
	if len(noise) > maxNoise {
		slices.SortStableFunc(noise, func(a, b Finding) int { return int(b.Tier-a.Tier)*100 + b.Weight - a.Weight })
		noise = noise[:maxNoise]
	}
	slices.SortStableFunc(noise, byLine)
	return noise
}
