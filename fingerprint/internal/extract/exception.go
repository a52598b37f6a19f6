package extract

import (
	"bytes"
	"strings"
)

// exception reads an exception as the JVM, Node, .NET, Ruby, PHP and Perl print
// it. Programs also log exceptions that they survive, so one is a crash only
// where it is the last thing printed, or the runtime says that nothing caught it.
var exception = reader{
	cues:   []string{"error", "exception", "failure", "throwable", ":in `", ":in '", "terminate called", "** ("},
	read:   readException,
	lesser: true,
}

// uncaught are the lines with which a runtime reports the exception that ends its process.
var uncaught = []string{
	`Exception in thread "main" %s`, "Unhandled exception. %s", "Unhandled Exception: %s", "PHP Fatal error: %s", "Fatal error: %s",
	"terminate called %s", "FATAL ERROR: %s", "** (%w) %s", "%w:%d:in %s': %s (%w)",
}

func readException(s *scan, n int, line string) bool {
	text := trim(untag(line))
	if isFrame(text) {
		return s.skip(n)
	}
	fatal := like(text, uncaught...)
	named := fatal || namesException(text)
	if !named && !like(text, "Error: %s", "Error [%w]: %s") && (!s.mayBeFrame(n+1) || !isFrame(s.bare(n+1))) {
		return false
	}
	end, frames := s.stack(n)
	if !named && frames == 0 {
		return false
	}
	f := Finding{Line: n, End: end, weight: thrown, shape: shapeOf(line + s.line(n+1)), uncaught: fatal || frames > 0}
	if frames > 0 || fatal {
		f.weight = traced
	}
	f.weight = lessForChild(f.weight, text)
	if s.repeats(f.shape, end) {
		return s.skip(end)
	}
	f.Focus = s.untagged(n, end)
	if strings.HasSuffix(s.line(end), " {") { // Node lists the error's properties
		f.End = max(s.ahead(end, contextLines, "}"), end)
	}
	// Node first shows the source line, with a caret under it.
	if caret := s.back(n, 2, "^%s"); caret != 0 && like(s.bare(caret-2), "%w:%d") {
		f.Line = caret - 2
	}
	return s.addLoose(f)
}

// lessForChild lowers the weight of an exception that only says that a child
// process failed to that of a plain line: the cause is in what the child printed.
func lessForChild(weight int, exception string) int {
	if like(exception, "%s exited with code%s", "%s exited with status%s", "%s returned non-zero exit status %d%s", "%sError: Command failed%s",
		"%s: Command failed with %s", "%s: Nonzero exit value: %d") {
		return worded
	}
	return weight
}

// namesException reports whether text starts with an exception's type, as in "java.io.IOException: closed".
func namesException(text string) bool {
	for _, lead := range []string{"Caused by: ", "Uncaught ", "Exception: "} {
		text = strings.TrimPrefix(text, lead)
	}
	if f, ok := parse(text, `Exception in thread "%s" %s`); ok {
		text = f[1]
	}
	end := 0
	for end < len(text) && (isLetter(text[end]) || isDigit(text[end]) || strings.IndexByte(`._$\`, text[end]) >= 0 || strings.HasPrefix(text[end:], "::") || end > 0 && text[end-1:end+1] == "::") {
		end++
	}
	name, rest := text[:end], text[end:]
	if rest == "" && !strings.Contains(name, ".") || rest != "" && !like(rest, ":%s", " :%s", " [%w]:%s", " (%w):%s") {
		return false
	}
	for _, suffix := range []string{"Error", "Exception", "Failure"} {
		if len(name) > len(suffix) && strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}

// isFrame reports whether a bare line is a frame of a stack trace.
func isFrame(text string) bool {
	return like(text, "at %s)%s", "at %w", "at %s:%d", "at %s:line %d", "at async %s", "at %s {", "from %w:%d%s", "%w:%d:in %s'", "# %w:%d%s", "#%d %w%s",
		"... %d more", "... %d common frames omitted", "--- End of %s") && !like(text, "#%d ERROR%s", "#%d [%s", "#%d DONE%s", "%w:%d:in %s': %s")
}

// mayBeFrame rules out most lines as frames without cleaning them.
func (s *scan) mayBeFrame(n int) bool {
	raw := s.win.Raw(n)
	return bytes.Contains(raw, []byte("at ")) || bytes.Contains(raw, []byte(":in ")) || bytes.IndexByte(raw, '#') >= 0
}

// stack returns the last line of the exception that starts at line n, and how many frames it has.
func (s *scan) stack(n int) (end, frames int) {
	const messageLines = 6
	end = n
	for i := n + 1; i <= n+maxBlock && s.has(i); i++ {
		switch text := s.bare(i); {
		case isFrame(text):
			end = i
			frames++
		case frames > 0 && like(text, "Caused by: %s", "Suppressed: %s", "[cause]: %s", "---> %s"):
			end = i
		case like(text, "Stack trace:", "what(): %s"):
			end = i
		case i-end > messageLines || isClosing(s.line(i)) || frames > 0 && isFrame(s.bare(end)) || frames == 0 && namesException(text):
			if frames == 0 {
				end = max(end, s.continuation(n))
			}
			return end, frames
		}
	}
	return end, frames
}
