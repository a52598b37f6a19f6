package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
	"github.com/dejabug/dejabug/internal/dfa"
)

// compiler reads the errors of compilers and type checkers, and similar lines of linters.
var compiler = scan.Reader{
	Cues: []string{"error", "strict mode!", ".kt:", ".kts:", "❌"},
	Read: func(s *scan.View, n int, line string) bool {
		return readDiagnostic(s, n, line, s.IsAnnotated(n) || s.Bare(n+1) == "|")
	},
	ReadTail: func(s *scan.View, n int, line string) bool { return readDiagnostic(s, n, line, true) },
}

// errorMarks start the messages that call themselves errors.
var errorMarks = []string{
	"error:%s", "error %w:%s", "error[%s", "error - %s", "Error:%s", "Error %w:%s", "Error - %s", "ERROR%s", "fatal error%s",
	"Fatal error%s", "syntax error%s", "parse error%s", "[error] %s",
}

var warningMarks = []string{"warning%s", "Warning%s", "WARNING%s", "[warning] %s", "note:%s", "info%s"}

// ruleCode matches the name of a linter's rule, at either end of its message.
var ruleCode = dfa.MustCompile(`^(?:[A-Z]{1,5}\d{3,4}:? |[CWEF]: .*?\w/\w+: )|[(\[](?:SC\d{4}|[a-z]+(?:[-/][a-z]+)+)[)\]]$`)

// readDiagnostic reads a compiler's error at line n. One that does not call
// itself an error is taken only if unmarked is set: as a linter's if it names its rule, and else as a guess.
func readDiagnostic(s *scan.View, n int, line string, unmarked bool) bool {
	text := form.Trim(form.Untag(line))
	path, message, placed := parseDiagnostic(text)
	if !placed {
		return readUnplaced(s, n, text)
	}
	if form.Match(message, warningMarks...) && !form.Match(message, "%s [SC%d]") ||
		form.Match(message, "recipe for target%s", ": # %w", "%d") {
		return false
	}
	marked := form.Match(message, errorMarks...) && (form.Indent(line) == 0 || !strings.HasSuffix(path, ".go")) ||
		form.Match(form.Trim(line), "[ERROR]%s", "[error]%s", "e: %s", "%s❌  %s", "** (%s")
	// A test's log lines start with a place too, but are indented and give no column.
	if !marked && (!unmarked || form.Indent(line) > 0 && !form.Match(text, "%w:%d:%d: %s") || scan.IsFrame(text)) {
		return false
	}
	end := diagnosticEnd(s, n)
	for next := s.Next(end); end-n < scan.MaxBlock && isDiagnostic(s.Bare(next)); next = s.Next(end) {
		end = diagnosticEnd(s, next)
	}
	f := scan.Finding{Line: n, End: end, Kind: scan.Build, Message: diagnosticMessage(s, n), Path: path, Tier: scan.Certain}
	switch {
	case marked || s.IsAnnotated(n):
	case ruleCode.MatchString(message), strings.HasSuffix(path, ".go") && form.Match(s.Line(n-1), "# %w", "# %w [%s"): // go build
		f.Tier = scan.ToolError
	default:
		f.Tier, f.Weight, f.Shape = scan.Guess, scan.ErrorLabel, scan.ShapeOf(line)
		return s.AddGuess(f)
	}
	return s.Add(f)
}

// readUnplaced reads the errors that do not start with their place.
func readUnplaced(s *scan.View, n int, text string) bool {
	f := scan.Finding{Line: n, Kind: scan.Build, Focus: text, Tier: scan.Certain}
	switch {
	case form.Match(text, "error[E%d]: %s") && !form.Match(s.Bare(n+1), excerptPlaces...): // rustc
		f.End = s.Paragraph(n)
	case form.Match(text, "Error: %s") && form.Match(s.Line(n-1), "%w:%d:%d") && isDiagnostic(s.Line(n-1)): // the place stands above
		f.Line, f.End, f.Path = n-1, s.Paragraph(n), diagnosticPath(s.Line(n-1))
		f.Message = placed(f.Path, strings.TrimPrefix(text, "Error: "))
	case form.Match(text, "%s : error %w: %s"): // MSBuild
		_, message, _ := strings.Cut(text, " : error ")
		f.End, f.Message = n, withoutProject(message)
	case form.Match(text, "-- [E%d] %s Error: %s", "-- Error: %s"): // Scala 3
		f.End = s.Indented(n)
		f.Focus = s.Untagged(n, min(f.End, n+4))
	case form.Match(text, "Error: %s") && s.Back(n, 4, `File "%s", line%s characters %s`) != 0: // OCaml
		f.Line, f.End = s.Back(n, 4, `File "%s`), s.Indented(n)
	case form.Match(text, "Syntax error %s at (%s).", "Execution error %sat %s)."): // Clojure
		f.End, f.Message, f.Tier = n+1, s.Bare(n+1), scan.ToolError
	case form.Match(text, "Error: %s", "Fatal Error: %s") && form.Match(s.Bare(n-1), "|%s1%s") && s.Back(n, 5, "%w:%d:%d:") != 0:
		// gfortran
		f.Line, f.End = s.Back(n, 5, "%w:%d:%d:"), n
		f.Path = diagnosticPath(s.Bare(f.Line))
		f.Message = placed(f.Path, severity.ReplaceAllString(text, ""))
	case form.Match(text, "Aborted with %d warnings in strict mode!") && s.Back(n, scan.MaxBlock, "WARNING %s") != 0: // MkDocs
		f.Line = s.Back(n, scan.MaxBlock, "WARNING %s")
		f.End, f.Message = f.Line, strings.TrimLeft(strings.TrimPrefix(s.Bare(f.Line), "WARNING"), " -")
	case form.Match(text, warningsFailed...):
		warning := s.Back(n, 4*scan.ContextLines, "%w: Warning:%s", "%w: warning:%s", "%w: WARNING: %s")
		if warning == 0 || s.Last().End >= warning || !isDiagnostic(s.Bare(warning)) {
			return false
		}
		f.Line, f.End, f.Message, f.Path = warning, n, diagnosticMessage(s, warning), diagnosticPath(s.Bare(warning))
	case form.Match(text, "❌  error: %s", "❌  ld: %s"):
		f.End = n
	default:
		return false
	}
	return s.Add(f)
}

// warningsFailed are the lines with which GHC, javac, kotlinc and Sphinx fail a build for its warnings.
var warningsFailed = []string{
	"%sFailing due to -Werror.", "%w: warnings found and -Werror specified", "build finished with problems, %s treated as errors).",
}
