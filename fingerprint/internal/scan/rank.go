package scan

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

const (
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
	guessMargin = 22
	// maxCandidates is how many guesses are looked at with the lines around them.
	maxCandidates = 24
	// exitBonus is what a guess gains if a process fails right after it.
	exitBonus = 8
	// wrapperWeight is the weight of a guess that says only that something else failed.
	wrapperWeight = 12
)

// rankStep returns the likely causes in this step, whose output ends at line
// end. If the step is known to have failed, its last lines may be the answer.
func (s *scan) rankStep(end int, didFail bool) []Finding {
	s.found.guesses = slices.DeleteFunc(s.found.guesses, func(f Finding) bool { return f.Line < s.lines.start || f.Line > end })
	s.found.recognized = slices.DeleteFunc(s.found.recognized, func(f Finding) bool { return f.End < s.lines.start || f.Line > end })
	s.found.indexShapes()
	e := s.lines.findEnding(end)
	if !s.found.hasCertain() {
		// A helper's stack trace, which only says that its child failed, is not the last output either.
		for _, g := range slices.Backward(s.found.guesses[max(len(s.found.guesses)-maxGuesses, 0):]) {
			if g.Line <= e.last && e.last <= g.End && g.End > g.Line && passesOn(g) {
				s.lines.findLast(&e, g.Line)
				e.failed = true
			}
		}
		s.readTail(e.last, tailLines)
	}
	recognized, doubted := s.sift(e)
	guesses := slices.Concat(s.found.guesses, doubted)
	slices.SortStableFunc(guesses, byLine)
	recognized = s.withOutput(topTier(recognized), end)
	switch {
	case len(recognized) == 0 || recognized[0].Tier == MonitorEvent:
		return append(recognized, s.rankGuesses(guesses, e, (didFail || e.failed) && len(recognized) == 0)...)
	case recognized[0].Tier == Probable && recognized[0].Focus == "":
		// A test that is only named leaves room for an error that says why.
		for _, f := range s.rankGuesses(guesses, e, false) {
			if len(recognized) == 1 && f.Weight >= ErrorLabel && f.Last > recognized[0].End && !strings.Contains(f.Focus, recognized[0].Subject) {
				f.Kind, f.Subject, f.Tier = Test, recognized[0].Subject, Probable
				return []Finding{f}
			}
			if f.Weight >= StackTrace {
				return append(recognized, f)
			}
		}
	case recognized[0].Tier == ToolError:
		// Passing runs may print the tool's error too, and then a later one is the cause.
		latest := slices.MaxFunc(recognized, byLine)
		guesses = slices.DeleteFunc(guesses, func(f Finding) bool { return f.Line <= latest.End+ClusterGap || f.Weight < ErrorLabel })
		return append(recognized, s.rankGuesses(guesses, e, false)...)
	}
	return recognized
}

// sift returns the findings above the tier Guess that stand, and as guesses those that the rest of the step puts in doubt.
func (s *scan) sift(e ending) (recognized, doubted []Finding) {
	const maxLinesAfter = 150 // a tool that went on for longer after it gave up was not what failed
	ranTests := slices.ContainsFunc(s.found.recognized, func(f Finding) bool { return f.Tier == Probable }) && s.lines.ranTests(e.end)
	for i, f := range s.found.recognized {
		f.Last = f.End
		switch {
		case f.Line > e.stop && e.stream != "" && e.stream[0] == '#' && e.last >= s.lines.start: // BuildKit quotes the end of the output again
			continue
		case f.Tier == ToolError && (e.last-f.End > maxLinesAfter || f.Line == e.stop || s.found.isRetried(i)):
			continue
		case f.Tier == ToolError && (s.lines.doubt(f, e) >= laterWorkPenalty || passesOn(f)):
			f.Weight = Exception
		case f.Tier == Probable && f.Weight > 0 && !ranTests:
			f = f.asError()
		default:
			recognized = append(recognized, f)
			continue
		}
		f.Tier = Guess
		doubted = append(doubted, f)
	}
	return recognized, doubted
}

// isRetried reports whether the next finding after the one at index i is near, and the same: the last attempt counts.
func (r *Recorder) isRetried(i int) bool {
	return i+1 < len(r.recognized) && r.recognized[i+1].Focus == r.recognized[i].Focus &&
		r.recognized[i+1].Line-r.recognized[i].End <= ClusterGap
}

// passesOn reports whether f says only that something else failed.
func passesOn(f Finding) bool {
	if f.Message != "" || !strings.Contains(f.Focus, "\n") {
		return len(f.Detail) == 0 && isWrapper(form.Trim(cmp.Or(f.Message, f.Focus)))
	}
	if head, _, _ := strings.Cut(f.Focus, "\n"); strings.HasSuffix(head, "Command failed:") { // the command follows
		return true
	}
	if strings.HasPrefix(f.Focus, "Traceback") && strings.Count(f.Focus, "Traceback") == 1 &&
		isWrapper(f.Focus[strings.LastIndexByte(f.Focus, '\n')+1:]) {
		return true
	}
	message := f.Cause(func(text string) string { return text }).Message // only looked at, so it need not be redacted
	_, after, _ := strings.Cut(message, ": ")
	return strings.HasPrefix(message, "Traceback (") || isWrapper(message) && !strings.Contains(f.Focus, "\nstderr") || f.Weight >= StackTrace && isVerdict(after)
}

// topTier returns the findings of the highest tier, and the events.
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

// A candidate is a guess with its score.
type candidate struct {
	Finding
	score, doubt float64
	reach        int // the last line of its cluster
}

// score returns the likeliest of the guesses, the best first.
func (s *scan) score(guesses []Finding, e ending) []candidate {
	var all []candidate
	// Errors that follow each other closely are one cluster, whose first line is the likeliest to say why.
	reach := 0
	for i, f := range slices.Backward(guesses) {
		if i == len(guesses)-1 || !s.lines.adjoin(f, guesses[i+1].Line, e.last) {
			reach = 0
		}
		reach = max(reach, f.Last)
		all = append(all, candidate{Finding: f, score: float64(f.Weight) + proximity(e.last-reach), reach: reach})
	}
	slices.Reverse(all)
	slices.SortStableFunc(all, byScore)
	all = all[:min(len(all), maxCandidates)]
	for i, c := range all {
		if passesOn(c.Finding) {
			all[i].score, all[i].Weight = c.score-float64(c.Weight-wrapperWeight), wrapperWeight
		} else if c.Line < e.stop && (c.Weight >= ErrorLabel || c.reach == c.Last) && s.lines.precedesExit(c.reach) {
			all[i].score += exitBonus
		}
		all[i].doubt = s.lines.doubt(c.Finding, e)
		all[i].score += proximity(s.lines.linesAfter(c.reach, e.last)) - proximity(e.last-c.reach) - all[i].doubt
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(byScore(a, b), a.Line-b.Line) })
	return all
}

// adjoin reports whether f and an error that starts on line next are of one cluster. After a marked
// error near the step's last line, blank lines, details and quoted source between them do not count.
func (l *Lines) adjoin(f Finding, next, last int) bool {
	end := f.End
	if last-end > endingLines || next-end > ShortStep {
		return next-end <= ClusterGap
	}
	gap := 1
	for n := end + 1; n < next; n++ {
		switch line := l.Bare(n); {
		case isSuccess(line):
			return false
		case f.Weight < ErrorLabel || line != "" && !isQuotedSource(line) && !form.IsRule(line) && (last-end > tailLines || form.Indent(l.Line(n)) == 0):
			gap++
		}
	}
	return gap <= ClusterGap
}

func byScore(a, b candidate) int { return cmp.Compare(b.score, a.score) }

// precedesExit reports whether the next thing after line n is that a process failed.
func (l *Lines) precedesExit(n int) bool {
	_, ok := parseExit(l.Bare(l.Next(n)))
	return ok || l.stopsWork(l.Next(n))
}

// rankGuesses returns the best of the guesses, with the step's last lines as one if useTail is set.
func (s *scan) rankGuesses(guesses []Finding, e ending, useTail bool) []Finding {
	candidates := s.score(guesses, e)
	if tail, score := s.tail(e); score > 0 && useTail {
		candidates = append(candidates, candidate{Finding: tail, score: score})
		slices.SortStableFunc(candidates, byScore)
	}
	var ranked []Finding
	for _, g := range candidates {
		isTail := g.Weight == 0
		if len(ranked) == maxGuesses || len(ranked) > 0 && (g.Weight == wrapperWeight || g.doubt >= cleanUpPenalty) ||
			g.score < candidates[0].score-guessMargin && (!isTail || e.last-candidates[0].Last < tailLines) {
			continue
		}
		// What lies in a better guess's text is part of it, unless it is marked as an error of its own:
		// the better guess may yet turn out to be noise.
		own := g.Weight >= ErrorLabel && form.Indent(g.Focus) == 0 && g.Kind == Error
		if slices.ContainsFunc(ranked, func(f Finding) bool { return g.Line <= f.End && f.Line <= g.End && (!own || f.Kind != Error) }) {
			continue
		}
		f := g.Finding
		if f.Uncaught && f.Weight > wrapperWeight && s.lines.linesAfter(f.Last, e.last) <= 1 {
			f.Kind = Crash
		}
		if len(ranked) == 0 || !own {
			f = s.addContext(f, g.reach, e)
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
