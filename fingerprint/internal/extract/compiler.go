package extract

import "strings"

// compiler reads the errors of compilers and type checkers, and the like lines of linters.
var compiler = reader{
	cues: []string{"error", "undefined ref", "Undefined symbols", ".kt:", ".kts:", "❌"},
	read: func(s *scan, n int, line string) bool { return readDiagnostic(s, n, line, n == s.annotated) },
}

// A diagnostic is a message about a place in a source file.
type diagnostic struct {
	path, message string
}

// parseDiagnostic reads "path:1:2: message", and the ways in which MSBuild, tsc, Maven and others write it.
func parseDiagnostic(text string) (diagnostic, bool) {
	if _, rest, ok := strings.Cut(text[:min(len(text), 12)], "❌  "); ok { // xcpretty
		text = text[min(len(text), 12)-len(rest):]
	}
	for _, lead := range []string{"e: file://", "e: ", "vet: ", "ERROR in ", "** (CompileError) "} {
		text = strings.TrimPrefix(text, lead)
	}
	skip := 0
	if like(text, `%w:\%s`) && text[1] == ':' { // a Windows drive
		skip = 2
	}
	end := strings.IndexAny(text[skip:], ":( \t") + skip
	if end <= skip || !isSourcePath(text[:end]) {
		return diagnostic{}, false
	}
	f, ok := parse(text[end:], ":%d:%d-%d:%s", ":%d:%d:%s", ":%d:%d - %s", ":%d:%d %s", ":%d:%s", ":%d %s", ":[%d,%d] %s", ":[%d] %s",
		"(%d,%d): %s", "(%d): %s", "(%d,%d,%d,%d): %s", ": (%d, %d): %s", ":(%d,%d)-(%d,%d):%s", ": line %d, col %d, %s", "[%d, %d]: %s")
	if !ok || strings.HasPrefix(f[0], "in `") || strings.HasPrefix(f[0], "in '") || strings.HasPrefix(f[0], "+0x") {
		return diagnostic{}, false
	}
	return diagnostic{text[:end], trim(f[0])}, true
}

// isSourcePath reports whether path ends in an extension, and is no host's name or address.
func isSourcePath(path string) bool {
	dot := strings.LastIndexByte(path, '.')
	if dot < 1 || dot == len(path)-1 || len(path)-dot > 11 || !isLetter(path[dot+1]) || strings.ContainsAny(path, `"'=[`) {
		return false
	}
	return !like(path[dot+1:], "com", "org", "net", "io", "local", "mk", "svc", "internal")
}

func isDiagnostic(text string) bool {
	_, ok := parseDiagnostic(text)
	return ok
}

// errorMarks start the messages that call themselves errors.
var errorMarks = []string{
	"error:%s", "error %w:%s", "error[%s", "error - %s", "Error:%s", "Error %w:%s", "Error - %s", "ERROR%s", "fatal error%s", "Fatal error%s",
	"syntax error%s", "parse error%s", "undefined reference%s",
}

// readDiagnostic reads a compiler's error at line n. One that does not call
// itself an error is taken only if unmarked is set, and then as a guess.
func readDiagnostic(s *scan, n int, line string, unmarked bool) bool {
	text := trim(untag(line))
	d, placed := parseDiagnostic(text)
	if !placed {
		return readUnplaced(s, n, text)
	}
	if like(d.message, "warning%s", "Warning%s", "note:%s", "info%s", "recipe for target%s") {
		return false
	}
	marked := like(d.message, errorMarks...) && (indent(line) == 0 || !strings.HasSuffix(d.path, ".go")) ||
		like(trim(line), "[ERROR]%s", "[error]%s", "e: %s", "%s❌  %s", "** (%s")
	// A test's log lines start with a place too, but are indented.
	if !marked && (!unmarked || indent(line) > 0 || isFrame(text)) {
		return false
	}
	own := s.diagnosticEnd(n)
	end := own
	for next := s.next(end); end-n < maxBlock && isDiagnostic(s.bare(next)); next = s.next(end) {
		end = s.diagnosticEnd(next)
	}
	f := Finding{Line: n, End: end, Kind: Build, Focus: text, Path: d.path, tier: certain}
	if len(strings.Fields(d.message)) < 2 || strings.HasSuffix(d.message, "]") && like(d.message, "error: [%w]") || like(d.message, "%s cannot find symbol", "cannot find symbol") {
		f.Focus = s.untagged(n, min(own, n+3)) // the message is on the lines below
	}
	if !marked && n != s.annotated {
		f.weight, f.shape = labelled, shapeOf(line)
		return s.addLoose(f)
	}
	return s.add(f)
}

// diagnosticEnd returns the last line of the source, carets and notes that follow the message at line n.
func (s *scan) diagnosticEnd(n int) int {
	const most = 30
	end := n
	for end-n < most {
		next := untag(s.line(end + 1))
		if next == "" || isClosing(next) || isDiagnostic(trim(next)) && indent(next) == 0 || indent(next) == 0 && !like(s.bare(end+2), "^%s", "~%s") && !like(next, "^%s", "%d |%s") {
			break
		}
		end++
	}
	return end
}

// readUnplaced reads the errors that do not start with their place.
func readUnplaced(s *scan, n int, text string) bool {
	f := Finding{Line: n, Kind: Build, Focus: text, tier: certain}
	switch {
	case like(text, "error[E%d]: %s") || like(text, "error: %s") && like(s.bare(n+1), "--> %s"): // rustc
		f.End = s.paragraph(n)
		if place, ok := parse(s.bare(n+1), "--> %s:%d:%d"); ok {
			f.Path = place[0]
		}
	case like(text, "%s: undefined reference to %s", "%s: error LNK%d: %s", "%w: error: undefined symbol: %s", "%s : error %w: %s"):
		f.End = s.until(n, func(line string) bool { return !strings.Contains(line, "undefined reference") })
		if at := strings.Index(text, "undefined reference"); at >= 0 {
			f.Focus = text[at:]
		}
	case like(text, "Undefined symbols for architecture %s", "-- [E%d] %s Error: %s", "-- Error: %s"): // Apple's linker, Scala 3
		f.End = s.indented(n)
		f.Focus = s.untagged(n, min(f.End, n+4))
	case like(text, "Error: %s") && s.back(n, 4, `File "%s", line%s characters %s`) != 0: // OCaml
		f.Line, f.End = s.back(n, 4, `File "%s`), s.indented(n)
	case like(text, "Failing due to -Werror.", "error: warnings found and -Werror specified"): // GHC and javac
		warning := s.back(n, 4*contextLines, "%w:%d:%d: Warning:%s", "%w:%d:%d: warning:%s", "%w:%d: warning: %s")
		if warning == 0 || s.lastSure().End >= warning {
			return false
		}
		f.Line, f.End, f.Focus = warning, n, s.untagged(warning, min(s.diagnosticEnd(warning), warning+3))
	case like(text, "❌  error: %s", "❌  ld: %s"):
		f.End = n
	case like(text, "ERROR in %s"): // webpack
		f.End = s.paragraph(n)
		f.Focus = s.text(n, min(f.End, n+2))
	default:
		return false
	}
	return s.add(f)
}
