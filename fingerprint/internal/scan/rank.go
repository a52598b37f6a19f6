package scan

import (
	"cmp"
	"math"
	"slices"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

const (
	// tailLines is how many of a step's last lines are read whether or not they hold a cue.
	tailLines = 40
	// maxGuesses is how many guesses one step may give.
	maxGuesses = 3
	// maxBuildErrors is how many of one step's compiler errors are failures. The rest mostly follow from them.
	maxBuildErrors = 3

	// ClusterGap is how many lines apart the errors of one cluster may be.
	ClusterGap = 3

	// tailScore is what a guess must reach to be a likelier cause than the step's last lines.
	tailScore = 58
	// signalExitScore is the same for a step that was killed or timed out: it takes a marked error to explain that better.
	signalExitScore = 72
	// guessMargin is how far a guess may score below the best and still be given.
	guessMargin = 15
)

// rankStep returns the likely causes in this step, whose output ends at line
// end. If the step is known to have failed, its last lines may be the answer.
func (s *scan) rankStep(end int, didFail bool) []Finding {
	s.found.guesses = slices.DeleteFunc(s.found.guesses, func(f Finding) bool { return f.Line < s.lines.start || f.Line > end })
	s.found.recognized = slices.DeleteFunc(s.found.recognized, func(f Finding) bool { return f.End < s.lines.start || f.Line > end })
	s.found.indexShapes()
	last := s.lines.lastOutput(end)
	if !slices.ContainsFunc(s.found.recognized, func(f Finding) bool { return f.Tier == Certain }) {
		s.readTail(last)
	}
	recognized := s.found.rankRecognized(last)
	for i := range recognized[:min(len(recognized), maxGuesses*ContextLines)] {
		if recognized[i].Tier == Probable && recognized[i].Line == recognized[i].End {
			recognized[i] = s.attachOutput(recognized[i], end)
		}
	}
	if len(recognized) > 0 && recognized[0].Tier == Probable && recognized[0].Focus == "" {
		// A test that is only named leaves room for an exception that says why.
		for _, f := range s.rankGuesses(last, end, false) {
			if f.Weight >= StackTrace {
				return append(recognized, f)
			}
		}
	}
	if len(recognized) > 0 && recognized[0].Tier >= ToolError {
		return recognized
	}
	return append(recognized, s.rankGuesses(last, end, didFail && len(recognized) == 0)...)
}

// lastOutput returns the last line up to end that says more than that something failed, or one before the step.
func (l *Lines) lastOutput(end int) int {
	n := end
	for ; n >= l.start && l.Has(n) && end-n < MaxBlock; n-- {
		if line := l.Bare(n); line != "" && !form.IsRule(line) && !IsBoilerplate(line) && !IsCommand(l.Line(n)) {
			break
		}
	}
	return n
}

// readTail shows the step's last lines to the readers that ask for them, for the formats that have no cue.
func (s *scan) readTail(last int) {
	from := max(last-tailLines+1, s.lines.start, s.lines.win.First())
	// A linter's list is read from its start.
	for from > max(s.lines.start, last-MaxBlock) && (s.IsDiagnostic(s.lines.Bare(from-1)) || s.IsDiagnostic(s.lines.Bare(from-3))) {
		from--
	}
	var taken [][2]int
	for _, f := range slices.Concat(s.found.recognized, s.found.guesses) {
		if f.End >= from && (f.Tier != Guess || f.End > f.Line) {
			taken = append(taken, [2]int{f.Line, f.End})
		}
	}
	claimed := s.found.claimed
	clear(s.found.claims)
	s.found.claimed, s.found.continued = max(from-1, s.found.builtAt), from-1
	for n := from; n <= last; n++ {
		s.found.follow(n)
		line := s.lines.Line(n)
		if line == "" || n <= s.found.builtAt || n <= s.found.claimed || slices.ContainsFunc(taken, func(r [2]int) bool { return r[0] <= n && n <= r[1] }) {
			continue
		}
		if !slices.ContainsFunc(s.Readers, func(r Reader) bool { return r.ReadTail != nil && r.ReadTail(&s.view, n, line) }) {
			s.found.readWording(n, line)
		}
	}
	s.lines.follow(0)
	s.found.claimed = max(s.found.claimed, claimed)
	slices.SortStableFunc(s.found.recognized, byLine)
	slices.SortStableFunc(s.found.guesses, byLine)
}

// rankRecognized returns this step's findings of the highest tier, and its events.
func (r *Recorder) rankRecognized(last int) []Finding {
	// A tool that went on for long after it gave up was not what failed.
	const maxLinesAfter = 150
	survived := func(f Finding) bool { return f.Tier == ToolError && last-f.End > maxLinesAfter }
	return topTier(slices.DeleteFunc(slices.Clone(r.recognized), survived))
}

func topTier(all []Finding) []Finding {
	top := ToolError
	for _, f := range all {
		if !f.Flaky {
			top = max(top, f.Tier)
		}
	}
	var ranked, events []Finding
	builds := 0
	for _, f := range all {
		switch {
		case f.Tier == MonitorEvent:
			events = append(events, f)
		case f.Tier < top:
		case f.Kind != Build || top == Certain && f.Subject != "":
			ranked = append(ranked, f)
		case builds < maxBuildErrors:
			builds++
			ranked = append(ranked, f)
		}
	}
	return append(ranked, events...)
}

// rankGuesses returns the best guesses of this step, with its last lines as one if useTail is set.
func (s *scan) rankGuesses(last, end int, useTail bool) []Finding {
	type candidate struct {
		Finding
		score float64
	}
	var candidates []candidate
	// Errors that follow each other closely are one cluster, whose first line is the likeliest to say why.
	reach := 0
	for i, f := range slices.Backward(s.found.guesses) {
		if i == len(s.found.guesses)-1 || s.found.guesses[i+1].Line-f.End > ClusterGap {
			reach = 0
		}
		reach = max(reach, f.Last)
		candidates = append(candidates, candidate{f, float64(f.Weight) + proximity(last-reach)})
	}
	slices.Reverse(candidates)
	if tail, score := s.tail(last, end); score > 0 && useTail {
		candidates = append(candidates, candidate{tail, score})
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	var ranked []Finding
	for _, g := range candidates {
		isTail := g.Weight == 0
		if len(ranked) == maxGuesses || g.score < candidates[0].score-guessMargin && (!isTail || last-candidates[0].Last < tailLines) {
			continue
		}
		// What lies in a better guess's text is part of it, unless it is marked as an error of its own:
		// the better guess may yet turn out to be noise.
		own := g.Weight >= ErrorLabel && form.Indent(g.Focus) == 0 && g.Kind == Error
		if slices.ContainsFunc(ranked, func(f Finding) bool { return g.Line <= f.End && f.Line <= g.End && (!own || f.Kind != Error) }) {
			continue
		}
		f := g.Finding
		if f.Uncaught && s.lines.linesAfter(f.Last, last) <= 1 {
			f.Kind = Crash
		}
		if len(ranked) == 0 || !own {
			f = s.addContext(f, last, end)
		}
		ranked = append(ranked, f)
	}
	return ranked
}

// proximity scores a line by how many lines of output follow it: what stops a step is mostly among the last things that it prints.
func proximity(after int) float64 {
	const atEnd, perDoubling, near = 30, 6, 8
	return atEnd - perDoubling*math.Log2(1+float64(max(after, 0))/near)
}
