package extract

import (
	"cmp"
	"math"
	"slices"
)

const (
	// tailLines is how many of a step's last lines every reader is shown.
	tailLines = 40
	// maxGuesses is how many loose findings one step may give.
	maxGuesses = 3
	// maxBuildErrors is how many of one step's compiler errors are failures. The rest mostly follow from them.
	maxBuildErrors = 3

	// clusterGap is how many lines apart the errors of one complaint may be.
	clusterGap = 3

	// tailScore is what a loose line must reach to be a likelier cause than the step's last lines.
	tailScore = 58
	// fateScore is the same for a step that was killed or timed out: it takes a marked error to explain that better.
	fateScore = 72
	// guessMargin is how far a loose line may score below the best and still be given.
	guessMargin = 15
)

// rankStep returns the likely causes in this step, whose output ends at line
// end. If the step is known to have failed, its last lines may be the answer.
func (s *scan) rankStep(end int, didFail bool) []Finding {
	s.loose = slices.DeleteFunc(s.loose, func(f Finding) bool { return f.Line < s.start || f.Line > end })
	s.sure = slices.DeleteFunc(s.sure, func(f Finding) bool { return f.End < s.start || f.Line > end })
	clear(s.shapes)
	for i, f := range s.loose {
		s.shapes[f.shape] = i
	}
	last := s.lastOutput(end)
	if !slices.ContainsFunc(s.sure, func(f Finding) bool { return f.tier == certain }) {
		s.readTail(last)
	}
	sure := s.rankSure(last)
	for i := range sure[:min(len(sure), maxGuesses*contextLines)] {
		if sure[i].tier == probable && sure[i].Line == sure[i].End {
			sure[i] = s.flesh(sure[i], end)
		}
	}
	if len(sure) > 0 && sure[0].tier == probable && sure[0].Focus == "" {
		// A test that is only named leaves room for an exception that says why.
		for _, f := range s.rankLoose(last, end, false) {
			if f.weight >= traced {
				return append(sure, f)
			}
		}
	}
	if len(sure) > 0 && sure[0].tier >= account {
		return sure
	}
	return append(sure, s.rankLoose(last, end, didFail && len(sure) == 0)...)
}

// lastOutput returns the last line up to end that says more than that something failed, or one before the step.
func (s *scan) lastOutput(end int) int {
	n := end
	for ; n >= s.start && s.has(n) && end-n < maxBlock; n-- {
		if line := s.bare(n); line != "" && !isRule(line) && !isEcho(line) && !isCommand(s.line(n)) {
			break
		}
	}
	return n
}

// readTail shows the step's last lines to every reader, for the formats that have no cue.
func (s *scan) readTail(last int) {
	from := max(last-tailLines+1, s.start, s.win.First())
	// A linter's list is read from its start.
	for from > max(s.start, last-maxBlock) && (isDiagnostic(s.bare(from-1)) || isDiagnostic(s.bare(from-3))) {
		from--
	}
	var taken [][2]int
	for _, list := range [][]Finding{s.sure, s.loose} {
		for _, f := range list {
			if f.End >= from && (f.tier != loose || f.End > f.Line) {
				taken = append(taken, [2]int{f.Line, f.End})
			}
		}
	}
	claimed := s.claimed
	s.claimed, s.continued = max(from-1, s.forgiven), from-1
	for n := from; n <= last; n++ {
		line := s.line(n)
		if line == "" || n <= s.claimed || slices.ContainsFunc(taken, func(r [2]int) bool { return r[0] <= n && n <= r[1] }) {
			continue
		}
		_ = readDiagnostic(s, n, line, true) || readLint(s, n, line) || readLoose(s, n, line)
	}
	s.claimed = max(s.claimed, claimed)
	slices.SortStableFunc(s.sure, byLine)
	slices.SortStableFunc(s.loose, byLine)
}

// rankSure returns this step's findings of the highest tier, and its events.
func (s *scan) rankSure(last int) []Finding {
	// A tool that went on for long after it gave up was not what failed.
	const longAfter = 150
	sure := slices.DeleteFunc(slices.Clone(s.sure), func(f Finding) bool { return f.tier == account && last-f.End > longAfter })
	return sureFirst(sure)
}

func sureFirst(all []Finding) []Finding {
	top := account
	for _, f := range all {
		if !f.Flaky {
			top = max(top, f.tier)
		}
	}
	var ranked, events []Finding
	builds := 0
	for _, f := range all {
		switch {
		case f.tier == aside:
			events = append(events, f)
		case f.tier < top:
		case f.Kind != Build || top == certain && f.Subject != "":
			ranked = append(ranked, f)
		case builds < maxBuildErrors:
			builds++
			ranked = append(ranked, f)
		}
	}
	return append(ranked, events...)
}

// rankLoose returns the best guesses among this step's loose lines, and its last lines if useTail is set.
func (s *scan) rankLoose(last, end int, useTail bool) []Finding {
	type guess struct {
		Finding
		score float64
	}
	var guesses []guess
	// Errors that follow each other closely are one complaint, whose first line is the likeliest to say why.
	reach := 0
	for i, f := range slices.Backward(s.loose) {
		if i == len(s.loose)-1 || s.loose[i+1].Line-f.End > clusterGap {
			reach = 0
		}
		reach = max(reach, f.last)
		guesses = append(guesses, guess{f, float64(f.weight) + nearness(last-reach)})
	}
	slices.Reverse(guesses)
	if tail, score := s.tail(last, end); score > 0 && useTail {
		guesses = append(guesses, guess{tail, score})
	}
	slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(b.score, a.score) })
	var ranked []Finding
	for _, g := range guesses {
		isTail := g.weight == 0
		if len(ranked) == maxGuesses || g.score < guesses[0].score-guessMargin && (!isTail || last-guesses[0].last < tailLines) {
			continue
		}
		// What lies in a better guess's text is part of it, unless it is marked as an error of its own:
		// the better guess may yet turn out to be noise.
		own := g.weight >= labelled && indent(g.Focus) == 0 && g.Kind == Error
		if slices.ContainsFunc(ranked, func(f Finding) bool { return g.Line <= f.End && f.Line <= g.End && (!own || f.Kind != Error) }) {
			continue
		}
		f := g.Finding
		if f.uncaught && last-f.last <= 1 {
			f.Kind = Crash
		}
		if len(ranked) == 0 || !own {
			f = s.widen(f, last, end)
		}
		ranked = append(ranked, f)
	}
	return ranked
}

// nearness scores a line by how many lines of output follow it: what stops a step is mostly among the last things that it prints.
func nearness(after int) float64 {
	const atEnd, perDoubling, near = 30, 6, 8
	return atEnd - perDoubling*math.Log2(1+float64(max(after, 0))/near)
}
