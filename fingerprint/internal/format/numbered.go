package format

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// numberedList reads the numbered list of failures with which Mocha, Jasmine,
// RSpec, Minitest, PHPUnit, JUnit's text runner, NUnit, Hspec and ExUnit end.
var numberedList = scan.Reader{
	Cues: []string{"failing", "failure", "error", ") test ", ") doctest "},
	Read: func(s *scan.View, n int, _ string) bool {
		text := s.Bare(n)
		if form.Match(text, "%d) Failure:", "%d) Error:", "%d) test %s (%w)", "%d) doctest %s", "%d) Failed : %s",
			"%d) Error : %s") {
			return readNumbered(s, n, n)
		}
		if form.Match(text, "Failure:", "Error:") && form.Match(s.Bare(n+1), "%w#%s:") { // Rails leaves out the numbers
			name, _, _ := strings.Cut(strings.TrimSuffix(s.Bare(n+1), ":"), " [")
			end := s.Paragraph(n)
			return s.AddTestBlock(name, n, end, s.Text(n+2, end))
		}
		if !form.Match(text, "%d failing", "Failures:", "There was 1 failure:", "There were %d failures:", "There was 1 error:",
			"There were %d errors:") {
			return false
		}
		first := s.Ahead(n, 4, "1) %s", "1)") // a suite may have no title
		return first != 0 && readNumbered(s, n, first)
	},
}

// listEnds are the lines that follow the last item of a list.
var listEnds = []string{
	"Finished in %s", "FAILURES!%s", "ERRORS!", "--", "There w%s:", "%d specs, %s", "%d runs, %s", "%d tests, %s", "Pending:",
	"Failed examples:", "Randomized with seed %s", "%d failed", "Run Settings", "Test Run Summary", "Top %d slowest %s", "npm ERR!%s",
	"npm error%s", "error Command failed%s",
}

// readNumbered reads the items from line n on. The first one's block starts at line from.
func readNumbered(s *scan.View, from, n int) bool {
	depth := form.Indent(form.Untag(s.Line(n)))
	isItem := func(line string) bool {
		return form.Indent(line) <= depth+1 && form.Match(form.Trim(line), "%d) %s", "%d)")
	}
	for {
		// Where items are indented, so is all that belongs to them, but for Minitest's.
		isIndented := depth > 0 && form.Indent(form.Untag(s.Line(s.Next(n)))) > 0
		end := s.Until(n, func(line string) bool {
			line = form.Untag(line)
			return isItem(line) || form.Match(form.Trim(line), listEnds...) ||
				isIndented && line != "" && form.Indent(line) == 0 && scan.IsBoilerplate(line)
		})
		if isIndented {
			end = lastIndented(s, n, end)
		}
		name, body := numberedName(s, n, end)
		s.AddTestBlock(name, from, end, s.Untagged(body, end))
		if n = s.Next(end); !isItem(form.Untag(s.Line(n))) {
			return true
		}
		from = n
	}
}

// lastIndented cuts a block that runs from line n to end where a paragraph that is not indented follows its stack.
func lastIndented(s *scan.View, n, end int) int {
	last, stack := n, s.Ahead(n, min(end-n, 3*scan.ContextLines), "at %s") // a message's own lines are not indented
	for i := n + 1; i <= end; i++ {
		if line := form.Untag(s.Line(i)); line != "" && form.Indent(line) == 0 && i > stack && (scan.IsFrame(s.Bare(last)) || i-last > 1) {
			break
		} else if line != "" {
			last = i
		}
	}
	return last
}

// numberedName returns the test's name in the item at line n, and the line at which the rest starts.
func numberedName(s *scan.View, n, end int) (string, int) {
	_, name, _ := strings.Cut(s.Bare(n), ") ")
	if name == "Failure:" || name == "Error:" { // Minitest
		name, _, _ = strings.Cut(strings.TrimSuffix(s.Bare(n+1), ":"), " [")
		return name, n + 2
	}
	if form.Match(s.Bare(n+1), "%w.exs:%d") { // ExUnit first says where the test is
		return name, n + 2
	}
	if f, ok := form.Parse(name, "Scenario: %s # %w:%d"); ok { // Cucumber lists the steps first
		return inFile(f[1], f[0]), cmp.Or(s.Ahead(n, end-n, "✖ %s"), n) + 1
	}
	// Mocha gives each level of the name a line, further in than the last, and ends with a colon.
	parts := []string{name}
	isLevel := func(i int) bool {
		return form.Indent(s.Line(i)) == form.Indent(s.Line(n))+3+2*(i-n) || name == "" && s.Bare(i) == ""
	}
	for i := n + 1; i <= end && !strings.HasSuffix(name, ":") && isLevel(i); i++ {
		if parts = append(parts, s.Bare(i)); strings.HasSuffix(s.Line(i), ":") {
			return form.Trim(strings.TrimSuffix(strings.Join(parts, " "), ":")), i + 1
		}
	}
	name, _, _ = strings.Cut(name, `" (`) // PHPUnit prints a data set's values after its name
	if strings.Count(name, `"`) == 1 && strings.Contains(name, "with data set") {
		name += `"`
	}
	if f, ok := form.Parse(name, "%w with data set #%w (%s"); ok {
		name = f[0] + " with data set #" + f[1]
	}
	return junitName(strings.TrimRight(name, ": ")), n + 1
}
