package scan

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
)

// maxBuildErrors is how many of one step's compiler errors are failures. The rest mostly follow from them.
const maxBuildErrors = 3

// rankStep returns the likely causes in this step, whose output ends at line
// end. If the step is known to have failed, its last lines may be the answer.
func (s *scan) rankStep(end int, didFail bool) []Finding {
	s.found.guesses = slices.DeleteFunc(s.found.guesses, func(f Finding) bool { return f.Line < s.lines.start || f.Line > end })
	s.found.recognized = slices.DeleteFunc(s.found.recognized, func(f Finding) bool { return f.End < s.lines.start || f.Line > end })
	s.found.indexShapes()
	e := s.analyzer.findEnding(end)
	if !s.found.hasCertain() {
		// A helper's stack trace, which only says that its child failed, is not the last output either.
		for _, g := range slices.Backward(s.found.guesses[max(len(s.found.guesses)-maxGuesses, 0):]) {
			if g.Line <= e.last && e.last <= g.End && g.End > g.Line && passesOn(g) {
				s.analyzer.findLast(&e, g.Line)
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
		recognized = append(exhaustionBefore(recognized[0], guesses), recognized...)
		// Passing runs may print the tool's error too, and then a later one is the cause.
		latest := slices.MaxFunc(recognized, byLine)
		guesses = slices.DeleteFunc(guesses, func(f Finding) bool { return f.Line <= latest.End+ClusterGap || f.Weight < ErrorLabel })
		return append(recognized, s.rankGuesses(guesses, e, false)...)
	}
	return recognized
}

// exhaustionBefore returns the last stack trace ahead of a tool's error that says that
// disk or memory ran out, if the error does not. What fails after that fails because of it.
func exhaustionBefore(toolError Finding, guesses []Finding) []Finding {
	if _, says := cause.Exhausted(toolError.Text); says {
		return nil
	}
	for _, f := range slices.Backward(guesses) {
		if _, ranOut := cause.Exhausted(f.Focus); ranOut && f.End < toolError.Line && f.End > f.Line {
			return []Finding{f}
		}
	}
	return nil
}

// sift returns the findings above the tier Guess that stand, and as guesses those that the rest of the step puts in doubt.
func (s *scan) sift(e ending) (recognized, doubted []Finding) {
	const maxLinesAfter = 150 // a tool that went on for longer after it gave up was not what failed
	ranTests := slices.ContainsFunc(s.found.recognized, func(f Finding) bool { return f.Tier == Probable }) && s.analyzer.ranTests(e.end)
	recognized = make([]Finding, 0, len(s.found.recognized))
	for i, f := range s.found.recognized {
		f.Last = f.End
		switch {
		case f.Line > e.stop && e.stream != "" && e.stream[0] == '#' && e.last >= s.lines.start: // BuildKit quotes the end of the output again
			continue
		case f.Tier == ToolError && (e.last-f.End > maxLinesAfter || f.Line == e.stop || s.found.isRetried(i)):
			continue
		case f.Tier == ToolError && (s.analyzer.doubt(f, e) >= laterWorkPenalty || passesOn(f)):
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

// topTier returns the findings of the highest tier, and the events.
func topTier(all []Finding) []Finding {
	top := ToolError
	for _, f := range all {
		if !f.Flaky {
			top = max(top, f.Tier)
		}
	}
	var events []Finding
	ranked := slices.Grow([]Finding(nil), len(all))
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
