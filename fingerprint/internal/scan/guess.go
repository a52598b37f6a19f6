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
	// maxSeparate is the same where further errors stand apart. Any of them may be the one that passing runs lack.
	maxSeparate = 12
	// ClusterGap is how many lines apart the errors of one cluster may be.
	ClusterGap = 3

	// tailScore is what a guess must reach to be a likelier cause than the step's last lines.
	tailScore = 58
	// programScore is the same for a last line that has the form of a program's own error.
	programScore = 64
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
		if i == len(guesses)-1 || !s.analyzer.adjoin(f, guesses[i+1].Line, e.last) {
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
		} else if c.Line < e.stop && (c.Weight >= ErrorLabel || c.reach == c.Last) && s.analyzer.precedesExit(c.reach) {
			all[i].score += exitBonus
		}
		all[i].doubt = s.analyzer.doubt(c.Finding, e)
		all[i].score += proximity(s.lines.linesAfter(c.reach, e.last)) - proximity(e.last-c.reach) - all[i].doubt
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(byScore(a, b), a.Line-b.Line) })
	return all
}

// adjoin reports whether f and an error that starts on line next are of one cluster. After a marked
// error near the step's last line, blank lines, details and quoted source between them do not count.
func (l analyzer) adjoin(f Finding, next, last int) bool {
	end := f.End
	if last-end > endingLines || next-end > ShortStep {
		return next-end <= ClusterGap
	}
	gap := 1
	for n := end + 1; n < next; n++ {
		switch line := l.Bare(n); {
		case isSuccess(line) || isRoutine(line):
			return false
		case f.Weight < ErrorLabel,
			line != "" && !isQuotedSource(line) && !form.IsRule(line) && (last-end > tailLines || form.Indent(l.Line(n)) == 0):
			gap++
		}
	}
	return gap <= ClusterGap
}

func byScore(a, b candidate) int { return cmp.Compare(b.score, a.score) }

// precedesExit reports whether the next thing after line n is that a process failed.
func (l analyzer) precedesExit(n int) bool {
	_, ok := parseExit(l.Bare(l.Next(n)))
	return ok || l.stopsWork(l.Next(n))
}

// rankGuesses returns the best of the guesses, with the step's last lines as one if useTail is set.
func (s *scan) rankGuesses(guesses []Finding, e ending, useTail bool) []Finding {
	candidates := s.score(guesses, e)
	if tail, score := s.tail(e); score > 0 && useTail {
		candidates = append(candidates, candidate{Finding: tail, score: score, reach: tail.Last})
		slices.SortStableFunc(candidates, byScore)
	}
	var ranked []Finding
	for _, g := range candidates {
		isTail := g.Weight == 0
		apart := g.Weight > ErrorWord && s.analyzer.standsApart(g.Line, e.last)
		if len(ranked) == maxSeparate || len(ranked) >= maxGuesses && !apart ||
			len(ranked) > 0 && (g.Weight == wrapperWeight || g.doubt >= cleanUpPenalty) ||
			g.score < candidates[0].score-guessMargin && (!isTail || e.last-candidates[0].Last < tailLines) {
			continue
		}
		// What lies in a better guess's text is part of it, unless it stands on its own: the better
		// guess may yet turn out to be noise. That takes a marked error, or any that comes later.
		own := g.Kind == Error && form.Indent(g.Focus) == 0 &&
			(g.Weight >= ErrorLabel || apart || len(ranked) > 0 && g.Last > candidates[0].reach && (isTail || g.Weight >= ErrorWord))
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

// standsApart reports whether the error on line n, near the step's last line, follows ordinary output and so continues no other.
func (l analyzer) standsApart(n, last int) bool {
	above := l.Line(n - 1)
	return last-n <= tailLines && form.Indent(above) == 0 && !strings.HasSuffix(above, ":") && weigh(above, above) == 0 &&
		!isFiller(l.Bare(n-1))
}

// proximity scores a line by how many lines of output follow it: what stops a step is mostly among the last things that it prints.
func proximity(after int) float64 {
	const atEnd, perDoubling, near = 30, 6, 8
	return atEnd - perDoubling*math.Log2(1+float64(max(after, 0))/near)
}
