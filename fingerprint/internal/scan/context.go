package scan

import (
	"slices"
)

const (
	// ContextLines is how many lines are given with a cause that has no block of its own.
	ContextLines = 10
	// linesBefore and linesAfter are how many are given on either side of a guess.
	linesBefore, linesAfter = 6, 3
	// ShortStep is the length of output that is given whole with a guess.
	ShortStep = 25
)

// addContext extends a guess's text over the lines around it that a person would read with it. Its cluster ends on line reach.
func (s *scan) addContext(f Finding, reach int, e ending) Finding {
	last, end := e.last, e.end
	if !s.lines.Has(f.Line) || !s.lines.Has(f.End) {
		return f
	}
	from, to, before := f.Line, min(f.End+linesAfter, end), linesBefore
	if last-f.End <= ContextLines {
		to = max(f.End, min(last+linesAfter, end))
	}
	if reach-f.Line < ShortStep-linesBefore {
		to = max(to, min(reach, end))
	}
	if to == end && s.lines.Has(end+1) && IsStepEnd(s.lines.Line(end+1)) {
		to++ // for the exit status
	}
	for _, g := range slices.Backward(s.found.guesses) {
		if g.Line < from && from-g.End <= ClusterGap && f.Line-g.Line <= ContextLines && s.lines.Has(g.Line) {
			from = g.Line
		}
	}
	switch {
	case f.Kind == Crash:
		from, before = f.Line, 0
	case f.Weight >= StackTrace || f.End-f.Line >= ContextLines-1:
		before = linesAfter
	case to-s.lines.start < ShortStep:
		before = ShortStep
	}
	f.Line, f.End = s.lines.extendBack(from, f.Line-before), to
	for f.End > f.Last && s.lines.Line(f.End) == "" {
		f.End--
	}
	f.Text = s.lines.Text(f.Line, f.End)
	return f
}
