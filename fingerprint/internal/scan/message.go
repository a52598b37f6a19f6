package scan

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
)

// maxVague is the length from which a line is taken to say enough by itself.
const maxVague = 80

// message returns the message that starts at line n as a finding. Under a heading, the
// detail may stand on the next line, after a blank one, or with the heading in a box.
func (l analyzer) message(n, weight int) Finding {
	line, end := form.Untag(l.Line(n)), l.Continuation(n)
	f := Finding{Line: n, End: end, Weight: weight}
	if bar, _, _ := strings.Cut(form.Trim(line), " "); (bar == "│" || bar == "┃" || bar == "║") && weight >= ErrorLabel {
		return l.boxed(f, bar)
	}
	below := l.Next(end)
	switch text := l.Bare(below); {
	case strings.HasPrefix(text, "Caused by"):
		f.End = min(l.Indented(below), n+ShortStep)
	case end > n || isFiller(text) || isCleanUp(text) || isTestResult(text) || IsCommand(text):
	case form.Match(text, "%w:%d:%d:", "%w:%d:"): // a place, and the source there
	case below == n+2 && weight >= ErrorWord && form.Indent(form.Untag(l.Line(below))) > form.Indent(line):
		f.End = min(l.Indented(n), n+ContextLines)
	case below == n+1 && weight >= ErrorLabel && namesOnlyAPlace(line):
		f.End = l.Continuation(below)
	case below == n+1 && weight >= ErrorWord && label(text) == 0 && !strings.HasPrefix(text, "Error") && len(line) < maxVague &&
		form.IsLetter(text[0]) && !isWrapper(l.Bare(n)) && cause.VagueUnmasked(line):
		f.End = l.UntilWithin(n, linesBefore, func(next string) bool {
			next = form.Trim(next)
			return isFiller(next) || IsCommand(next) || isCleanUp(next) || isSuccess(next) || isActivity(next) ||
				strings.HasPrefix(next, "Traceback") ||
				form.Match(next, progressLines...)
		})
	}
	f.Focus = strings.Replace(l.Untagged(n, f.End), "\n\n", "\n", 1)
	return f
}

// boxed extends f over the box that it heads, whose lines start with bar.
func (l analyzer) boxed(f Finding, bar string) Finding {
	f.End = l.UntilWithin(f.Line, ShortStep, func(next string) bool { return !strings.HasPrefix(form.Trim(next), bar) })
	var said []string
	for i := f.Line; i <= f.End; i++ {
		// What is indented in the box is the place, and the source there.
		if text := strings.TrimPrefix(strings.Trim(l.Bare(i), bar), " "); strings.TrimSpace(text) != "" && form.Indent(text) == 0 {
			said = append(said, strings.TrimSpace(text))
		}
	}
	if f.Focus = strings.Join(said, "\n"); len(said) > 1 {
		f.Message = strings.TrimRight(said[0], ".:") + ": " + said[1]
	}
	return f
}

// namesOnlyAPlace reports whether an error's line says where, but not what, as in "ERROR in ./src/cart.js 2:0".
func namesOnlyAPlace(line string) bool {
	head, place, ok := strings.Cut(line, " in ")
	return ok && len(line) < maxWrapper && len(strings.Fields(place)) <= 3 && strings.ContainsAny(place, "/.,") &&
		(!strings.Contains(form.Trim(head), " ") || cause.SpecificWords(mask.String(head), 1) == 0)
}

// headsDiagnostic reports whether line n is a message with a place in a file under it, as many linters and compilers print.
func (l analyzer) headsDiagnostic(n int, text string) bool {
	return form.Match(l.Bare(n+1), "--> %w:%d%s", "╭─[%w:%d%s", ",-[%w:%d%s", "┌─ %w:%d%s") &&
		!form.Match(strings.ToLower(text), "warn%s", "info%s", "⚠%s", "! %s")
}
