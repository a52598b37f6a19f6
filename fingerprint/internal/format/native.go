package format

import (
	"regexp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// googleTest reads the failed tests of GoogleTest, Boost.Test and CTest.
var googleTest = scan.Reader{
	Cues: []string{"FAILED  ]", "error: in ", "***Failed", "***Exception", "***Timeout", "***Not Run"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, `%w: error: in "%w": %s`, `%w: fatal error: in "%w": %s`); ok {
			return s.AddTestBlock(f[1], n, n, f[2])
		}
		if f, ok := form.Parse(form.Trim(line), "%d/%d Test %s#%d: %w %s***%s"); ok &&
			!form.Match(f[3], "Skipped%s", "Not Run (Disabled)%s") {
			end := s.UntilMatch(n, "Start %s: %w", "%d/%d Test %s", "%s tests passed, %s")
			// Its output may be in a format that says more, so the lines stay open.
			s.AddUnclaimed(scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: f[1], Focus: s.Text(n+1, end), Tier: scan.Probable})
			return true
		}
		f, ok := form.Parse(line, "%s[  FAILED  ] %s")
		if !ok {
			return false
		}
		name, _, _ := strings.Cut(strings.ReplaceAll(f[1], ",", " "), " ")
		from := s.Back(n, scan.MaxBlock, "[ RUN      ] %s")
		if from == 0 || !form.Match(line, "%s (%d ms)") {
			return s.Skip(n) // the closing list
		}
		if at := s.Ahead(from, n-from, "%w: Failure", "%w: error: %s"); at != 0 {
			from = at - 1
		}
		return s.AddTestBlock(name, from, n, s.Text(from+1, n-1))
	},
}

// xcTest reads XCTest's failures, raw and as xcpretty lists them.
var xcTest = scan.Reader{
	Cues: []string{"error: ", "fail"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, "%s:%d: error: -[%w %w] : %s"); ok {
			return s.Add(scan.Finding{
				Line: n, End: n, Kind: scan.Test, Subject: f[1] + "." + f[2], Focus: f[3], Path: f[0], Tier: scan.Certain,
			})
		}
		if f, ok := form.Parse(line, "%s.swift:%d: error: %w : %s"); ok {
			return s.Add(scan.Finding{
				Line: n, End: n, Kind: scan.Test, Subject: f[1], Focus: f[2], Path: f[0] + ".swift", Tier: scan.Certain,
			})
		}
		if line == "Failing tests:" { // xcodebuild's closing list
			end := s.Paragraph(n)
			for i := n + 1; i <= end; i++ {
				if name, ok := form.Parse(s.Bare(i), "%w()", "-[%s]"); ok {
					s.Add(scan.Finding{Line: i, End: i, Kind: scan.Test, Subject: name[0], Tier: scan.Probable})
				}
			}
			return true
		}
		f, ok := form.Parse(line, "  test%w, %s")
		if !ok || !form.Match(s.Bare(s.Next(n)), "%s:%d") {
			return false
		}
		end := s.Next(n)
		if fence := s.Next(end); s.Bare(fence) == "```" {
			end = max(s.Ahead(fence, scan.ContextLines, "```"), end)
		}
		return s.AddTestBlock("test"+f[0], n, end, f[1])
	},
}

// sanitizer reads the reports of Clang's and GCC's sanitizers, and of Valgrind.
var sanitizer = scan.Reader{
	Cues: []string{"Sanitizer", "runtime error:", "== Invalid "},
	Read: func(s *scan.View, n int, line string) bool {
		switch text := form.Trim(line); {
		case form.Match(text, "==%d==ERROR: %wSanitizer%s", "==%d==WARNING: %wSanitizer%s", "WARNING: ThreadSanitizer: %s"):
			end := s.UntilMatch(n, "Shadow bytes %s", "==%d==ABORTING", "==================", "SUMMARY: %s")
			if summary := s.Next(end); form.Match(s.Bare(summary), "SUMMARY: %s") {
				end = summary
			}
			return s.Add(scan.Finding{Line: n, End: end, Kind: scan.Crash, Tier: scan.Certain})
		case form.Match(text, "%w:%d:%d: runtime error: %s"): // the process goes on, unless told not to
			end, _ := stack(s, n)
			shape := scan.ShapeOf(line)
			return s.Repeats(shape, end) ||
				s.AddGuess(scan.Finding{Line: n, End: end, Weight: scan.StackTrace, Shape: shape, Uncaught: true})
		case form.Match(text, "==%d== Invalid %s"):
			end := s.Until(n, func(line string) bool { return !form.Match(line, "==%d== %s") })
			return s.Add(scan.Finding{Line: n, End: end, Kind: scan.Error, Tier: scan.ToolError})
		}
		return false
	},
}

var sanitizerError = regexp.MustCompile(`^(?:=+\d+=+ ?(?:ERROR|WARNING): )?(\w+Sanitizer: .+?)` +
	`(?: on (?:unknown )?address.*| on 0x.*| \(pid=.*)?$`)

func parseSanitizer(lines []cause.Line) (cause.Parts, bool) {
	at := cause.IndexFunc(lines, func(s string) bool { return strings.Contains(s, "Sanitizer: ") && sanitizerError.MatchString(s) })
	if at < 0 {
		return cause.Parts{}, false
	}
	return cause.Parts{Lines: sanitizerError.FindStringSubmatch(lines[at].Text)[1:], Frames: cause.Frames(lines[at:]), Crash: true}, true
}
