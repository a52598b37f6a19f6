package scan

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// tailLines is how many of a step's last lines are read whether or not they hold a cue.
const tailLines = 40

// maxProgramName is the length from which a word before a colon is not taken for a program's name.
const maxProgramName = 24

// readTail shows the count lines up to line last to the readers that ask for them, for the formats that have no cue.
func (s *scan) readTail(last, count int) {
	from := max(last-count+1, s.lines.start, s.lines.win.First())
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
	s.found.inTail = true
	s.found.claimed, s.found.continued = max(from-1, s.found.builtAt), from-1
	for n := from; n <= last; n++ {
		s.found.follow(n)
		line := s.lines.Line(n)
		if line == "" || n <= s.found.builtAt || n <= s.found.claimed ||
			slices.ContainsFunc(taken, func(r [2]int) bool { return r[0] <= n && n <= r[1] }) {
			continue
		}
		if !slices.ContainsFunc(s.Readers, func(r Reader) bool { return r.ReadTail != nil && r.ReadTail(&s.view, n, line) }) {
			s.found.readWording(n, line)
		}
	}
	s.lines.follow(0)
	s.found.inTail = false
	s.found.claimed = max(s.found.claimed, claimed)
	slices.SortStableFunc(s.found.recognized, byLine)
	slices.SortStableFunc(s.found.guesses, byLine)
}

// signalExits are the exit statuses of a command that was killed. They explain more than its last line.
var signalExits = map[string]string{
	"124": "the command timed out (exit status 124)",
	"137": "the command was killed, perhaps for lack of memory (exit status 137)",
}

// tail returns the last lines of the step's work as a finding, and its score, which is 0 if they are no finding.
func (s *scan) tail(e ending) (Finding, float64) {
	last, end := e.last, e.end
	// With nothing before it, the line at which the work stopped says more than the errors that follow from it.
	if last < s.lines.start && slices.ContainsFunc(s.found.guesses, func(f Finding) bool { return f.Line > e.stop && !passesOn(f) }) {
		return Finding{Line: e.stop, End: e.stop, Last: e.stop, Kind: Error, Subject: s.name, Focus: s.lines.Bare(e.stop), LastLines: true},
			tailScore
	}
	if last < s.lines.start || s.lines.Line(last) == "" {
		return Finding{}, 0
	}
	from := s.lines.extendBack(last, last-ContextLines+1)
	// The last line that has words in it stands for the rest, which are more likely to vary.
	focus := last
	for focus > from && (!strings.ContainsFunc(s.lines.Line(focus), unicode.IsLetter) || isQuotedSource(s.lines.Bare(focus)) ||
		IsFrame(s.lines.Bare(focus)) || s.lines.InGoStack(focus)) {
		focus--
	}
	f := Finding{Line: from, End: last, Kind: Error, Subject: s.name, Focus: s.lines.Bare(focus), Last: last}
	if words := strings.Fields(s.lines.Line(end + 1)); len(words) > 0 {
		if reason := signalExits[strings.Trim(words[len(words)-1], ".'")]; reason != "" {
			f.Focus = strings.TrimPrefix(s.name+": "+reason, ": ")
			return f, signalExitScore
		}
	}
	// A message may go on for several lines, which vary more than its first.
	if head := s.analyzer.heading(focus, from); head != focus {
		f.Focus, focus = s.lines.Untagged(head, last), head
	} else if strings.HasSuffix(f.Focus, ":") && focus == last {
		return f, 0
	}
	// A step that dies in the middle of its usual output is unexplained: that output is no bug.
	if form.Match(form.Trim(s.lines.Line(focus)), progressLines...) || notErrors.Match(s.lines.Bare(focus)) ||
		isSuccess(s.lines.Bare(focus)) || isActivity(s.lines.Bare(focus)) {
		return f, 0
	}
	// Unix programs put their name before an error, whatever its words.
	if name, _, ok := strings.Cut(f.Focus, ": "); ok && focus == last && len(name) < maxProgramName && strings.Count(f.Focus, " ") > 2 &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == "" && !form.Match(name, "warn%s", "info", "debug", "notice") {
		return f, programScore
	}
	f.LastLines = true
	return f, tailScore
}

// heading returns the line, from line first on, that starts the message or the list that line n is part of.
func (l analyzer) heading(n, first int) int {
	const wrapped = 40 // bytes: a shorter line was not broken for its length
	depth, head := form.Indent(l.Line(n)), n
	for i := n - 1; i >= first; i-- {
		switch line := l.Line(i); {
		case strings.HasSuffix(line, ":") && form.Indent(line) <= depth:
			return i
		case line == "" && depth > 0:
			return i + 1
		case line == "" || form.Indent(line) < depth:
			return head
		case head == i+1 && len(line) > wrapped && isProse(line) && isProse(l.Line(head)) && unicode.IsLower(rune(l.Bare(head)[0])) &&
			form.IsLetter(line[len(line)-1]):
			head = i
		}
	}
	return head
}

// isProse reports whether line is several words of a sentence, with no names of files or fields.
func isProse(line string) bool {
	const fewWords = 4
	return len(strings.Fields(line)) >= fewWords && !strings.ContainsAny(line, "/=:[{")
}

// isQuotedSource reports whether a bare line is one of the numbered source lines that tools show with a message, or a mark under it.
func isQuotedSource(text string) bool {
	rest := strings.TrimLeft(text, ">0123456789 ")
	return form.Match(rest, "|", "| %s", "│", "·%s", "^%s") || len(rest) < len(text) && form.Match(rest, "|%s", "│%s")
}

// isActivity reports whether a bare line says what is being done, as "Applying the migrations" does.
func isActivity(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	return weigh(text, text) == 0 && !strings.Contains(text, ": ") && (strings.HasSuffix(text, "...") ||
		strings.HasSuffix(word, "ing") && len(word) > len("string") && !form.Match(word, "%wthing", "%warning", "%wending", "%wrailing"))
}

// progressLines are the lines that tools print while all is well.
var progressLines = []string{
	"[INFO]%s", "[info]%s", "[DEBUG]%s", "INFO%s", "DEBUG%s", "I%d %d:%s", "%slevel=info%s", "%s INFO %s",
	"collected %d item%s", "RUN  %s",
	"> Task %s", "[%d of %d] %s", "[%d/%d] %s", "%w.py .%s", "Test run for %s", "%s ... done", "%s: OK", "%s  OK", "OK %s", "%s done in %s",
	"Done%s", "Total %s", "%s completed successfully%s", "%s finished successfully%s", "Successfully %s",
}
