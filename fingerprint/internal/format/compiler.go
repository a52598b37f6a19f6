package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// compiler reads the errors of compilers and type checkers, and similar lines of linters.
var compiler = scan.Reader{
	Cues:     []string{"error", "undefined ref", "Undefined symbols", ".kt:", ".kts:", "❌"},
	Read:     func(s *scan.View, n int, line string) bool { return readDiagnostic(s, n, line, s.IsAnnotated(n)) },
	ReadTail: func(s *scan.View, n int, line string) bool { return readDiagnostic(s, n, line, true) },
}

// parseDiagnostic reads "path:1:2: message", and the ways in which MSBuild, tsc, Maven and others write it.
func parseDiagnostic(text string) (path, message string, ok bool) {
	if _, rest, ok := strings.Cut(text[:min(len(text), 12)], "❌  "); ok { // xcpretty
		text = text[min(len(text), 12)-len(rest):]
	}
	for _, lead := range []string{"e: file://", "e: ", "vet: ", "ERROR in ", "** (CompileError) "} {
		text = strings.TrimPrefix(text, lead)
	}
	skip := 0
	if form.Match(text, `%w:\%s`) && text[1] == ':' { // a Windows drive
		skip = 2
	}
	end := strings.IndexAny(text[skip:], ":( \t") + skip
	if end <= skip || !isSourcePath(text[:end]) {
		return "", "", false
	}
	f, ok := form.Parse(text[end:], ":%d:%d-%d:%s", ":%d:%d:%s", ":%d:%d - %s", ":%d:%d %s", ":%d:%s", ":%d %s", ":[%d,%d] %s", ":[%d] %s",
		"(%d,%d): %s", "(%d): %s", "(%d,%d,%d,%d): %s", ": (%d, %d): %s", ":(%d,%d)-(%d,%d):%s", ": line %d, col %d, %s", "[%d, %d]: %s")
	if !ok || strings.HasPrefix(f[0], "in `") || strings.HasPrefix(f[0], "in '") || strings.HasPrefix(f[0], "+0x") {
		return "", "", false
	}
	return text[:end], form.Trim(f[0]), true
}

// isSourcePath reports whether path ends in an extension, and is not a host name.
func isSourcePath(path string) bool {
	dot := strings.LastIndexByte(path, '.')
	if dot < 1 || dot == len(path)-1 || len(path)-dot > 11 || !form.IsLetter(path[dot+1]) || strings.ContainsAny(path, `"'=[`) {
		return false
	}
	return !form.Match(path[dot+1:], "com", "org", "net", "io", "local", "mk", "svc", "internal")
}

func isDiagnostic(text string) bool {
	_, _, ok := parseDiagnostic(text)
	return ok
}

// errorMarks start the messages that call themselves errors.
var errorMarks = []string{
	"error:%s", "error %w:%s", "error[%s", "error - %s", "Error:%s", "Error %w:%s", "Error - %s", "ERROR%s", "fatal error%s",
	"Fatal error%s", "syntax error%s", "parse error%s", "undefined reference%s",
}

// readDiagnostic reads a compiler's error at line n. One that does not call
// itself an error is taken only if unmarked is set, and then as a guess.
func readDiagnostic(s *scan.View, n int, line string, unmarked bool) bool {
	text := form.Trim(form.Untag(line))
	path, message, placed := parseDiagnostic(text)
	if !placed {
		return readUnplaced(s, n, text)
	}
	if form.Match(message, "warning%s", "Warning%s", "note:%s", "info%s", "recipe for target%s") {
		return false
	}
	marked := form.Match(message, errorMarks...) && (form.Indent(line) == 0 || !strings.HasSuffix(path, ".go")) ||
		form.Match(form.Trim(line), "[ERROR]%s", "[error]%s", "e: %s", "%s❌  %s", "** (%s")
	// A test's log lines start with a place too, but are indented.
	if !marked && (!unmarked || form.Indent(line) > 0 || scan.IsFrame(text)) {
		return false
	}
	own := diagnosticEnd(s, n)
	end := own
	for next := s.Next(end); end-n < scan.MaxBlock && isDiagnostic(s.Bare(next)); next = s.Next(end) {
		end = diagnosticEnd(s, next)
	}
	f := scan.Finding{Line: n, End: end, Kind: scan.Build, Focus: text, Path: path, Tier: scan.Certain}
	if len(strings.Fields(message)) < 2 || strings.HasSuffix(message, "]") && form.Match(message, "error: [%w]") ||
		form.Match(message, "%s cannot find symbol", "cannot find symbol") {
		f.Focus = s.Untagged(n, min(own, n+3)) // the message is on the lines below
	}
	if !marked && !s.IsAnnotated(n) {
		f.Weight, f.Shape = scan.ErrorLabel, scan.ShapeOf(line)
		return s.AddGuess(f)
	}
	return s.Add(f)
}

// diagnosticEnd returns the last line of the source, carets and notes that follow the message at line n.
func diagnosticEnd(s *scan.View, n int) int {
	const maxLines = 30
	end := n
	for end-n < maxLines {
		next := form.Untag(s.Line(end + 1))
		isSource := form.Match(s.Bare(end+2), "^%s", "~%s") || form.Match(next, "^%s", "%d |%s")
		if next == "" || scan.IsStepEnd(next) || form.Indent(next) == 0 && (isDiagnostic(next) || !isSource) {
			break
		}
		end++
	}
	return end
}

// readUnplaced reads the errors that do not start with their place.
func readUnplaced(s *scan.View, n int, text string) bool {
	f := scan.Finding{Line: n, Kind: scan.Build, Focus: text, Tier: scan.Certain}
	switch {
	case form.Match(text, "error[E%d]: %s") || form.Match(text, "error: %s") && form.Match(s.Bare(n+1), "--> %s"): // rustc
		f.End = s.Paragraph(n)
		if place, ok := form.Parse(s.Bare(n+1), "--> %s:%d:%d"); ok {
			f.Path = place[0]
		}
	case form.Match(text, "%s: undefined reference to %s", "%s: error LNK%d: %s", "%w: error: undefined symbol: %s", "%s : error %w: %s"):
		f.End = s.Until(n, func(line string) bool { return !strings.Contains(line, "undefined reference") })
		if at := strings.Index(text, "undefined reference"); at >= 0 {
			f.Focus = text[at:]
		}
	case form.Match(text, "Undefined symbols for architecture %s", "-- [E%d] %s Error: %s", "-- Error: %s"): // Apple's linker, Scala 3
		f.End = s.Indented(n)
		f.Focus = s.Untagged(n, min(f.End, n+4))
	case form.Match(text, "Error: %s") && s.Back(n, 4, `File "%s", line%s characters %s`) != 0: // OCaml
		f.Line, f.End = s.Back(n, 4, `File "%s`), s.Indented(n)
	case form.Match(text, "Failing due to -Werror.", "error: warnings found and -Werror specified"): // GHC and javac
		warning := s.Back(n, 4*scan.ContextLines, "%w:%d:%d: Warning:%s", "%w:%d:%d: warning:%s", "%w:%d: warning: %s")
		if warning == 0 || s.Last().End >= warning {
			return false
		}
		f.Line, f.End, f.Focus = warning, n, s.Untagged(warning, min(diagnosticEnd(s, warning), warning+3))
	case form.Match(text, "❌  error: %s", "❌  ld: %s"):
		f.End = n
	case form.Match(text, "ERROR in %s"): // webpack
		f.End = s.Paragraph(n)
		f.Focus = s.Text(n, min(f.End, n+2))
	default:
		return false
	}
	return s.Add(f)
}
