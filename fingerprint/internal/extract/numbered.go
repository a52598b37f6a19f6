package extract

import "strings"

// numberedList reads the numbered list of failures with which Mocha, Jasmine,
// Playwright, RSpec, Minitest, PHPUnit, JUnit's text runner, NUnit, Hspec and ExUnit end.
var numberedList = reader{
	cues: []string{"failing", "failure", "error", ") test ", ") doctest ", "] › "},
	read: func(s *scan, n int, _ string) bool {
		text := s.bare(n)
		if like(text, "%d) Failure:", "%d) Error:", "%d) test %s (%w)", "%d) doctest %s", "%d) [%w] › %s", "%d) Failed : %s", "%d) Error : %s") {
			return readNumbered(s, n, n)
		}
		if like(text, "Failure:", "Error:") && like(s.bare(n+1), "%w#%s:") { // Rails leaves out the numbers
			name, _, _ := strings.Cut(strings.TrimSuffix(s.bare(n+1), ":"), " [")
			end := s.paragraph(n)
			return s.add(Finding{Line: n, End: end, Kind: Test, Subject: name, Focus: s.text(n+2, end), tier: certain})
		}
		if !like(text, "%d failing", "Failures:", "There was 1 failure:", "There were %d failures:", "There was 1 error:", "There were %d errors:") {
			return false
		}
		first := s.ahead(n, 4, "1) %s", "1)") // a suite may have no title
		return first != 0 && readNumbered(s, n, first)
	},
}

// listEnds are the lines that follow the last item of a list.
var listEnds = []string{
	"Finished in %s", "FAILURES!", "ERRORS!", "--", "There w%s:", "%d specs, %s", "%d runs, %s", "%d tests, %s", "Pending:", "Failed examples:",
	"Randomized with seed %s", "%d failed", "Run Settings", "Test Run Summary", "Top %d slowest %s", "npm ERR!%s", "npm error%s", "error Command failed%s",
}

// readNumbered reads the items from line n on. The first one's block starts at line from.
func readNumbered(s *scan, from, n int) bool {
	depth := indent(untag(s.line(n)))
	isItem := func(line string) bool { return indent(line) <= depth+1 && like(trim(line), "%d) %s", "%d)") }
	for {
		// Where items are indented, so is all that belongs to them, but for Minitest's.
		hanging := depth > 0 && indent(untag(s.line(s.next(n)))) > 0
		end := s.until(n, func(line string) bool {
			line = untag(line)
			return isItem(line) || like(trim(line), listEnds...) || hanging && line != "" && indent(line) == 0 && isEcho(line)
		})
		if hanging {
			end = s.lastIndented(n, end)
		}
		name, body := s.numberedName(n, end)
		s.add(Finding{Line: from, End: end, Kind: Test, Subject: name, Focus: s.untagged(body, end), tier: certain})
		if n = s.next(end); !isItem(untag(s.line(n))) {
			return true
		}
		from = n
	}
}

// lastIndented cuts a block that runs from line n to end where a paragraph that is not indented follows its stack.
func (s *scan) lastIndented(n, end int) int {
	last := n
	for i := n + 1; i <= end; i++ {
		if line := untag(s.line(i)); line != "" && indent(line) == 0 && (isFrame(s.bare(last)) || i-last > 1) {
			break
		} else if line != "" {
			last = i
		}
	}
	return last
}

// numberedName returns the test's name in the item at line n, and the line at which the rest starts.
func (s *scan) numberedName(n, end int) (string, int) {
	_, name, _ := strings.Cut(s.bare(n), ") ")
	if name == "Failure:" || name == "Error:" { // Minitest
		name, _, _ = strings.Cut(strings.TrimSuffix(s.bare(n+1), ":"), " [")
		return name, n + 2
	}
	if like(s.bare(n+1), "%w.exs:%d") { // ExUnit first says where the test is
		return name, n + 2
	}
	// Mocha gives each level of the name a line, further in than the last, and ends with a colon.
	parts := []string{name}
	isLevel := func(i int) bool {
		return indent(s.line(i)) == indent(s.line(n))+3+2*(i-n) || name == "" && s.bare(i) == ""
	}
	for i := n + 1; i <= end && !strings.HasSuffix(name, ":") && isLevel(i); i++ {
		if parts = append(parts, s.bare(i)); strings.HasSuffix(s.line(i), ":") {
			return trim(strings.TrimSuffix(strings.Join(parts, " "), ":")), i + 1
		}
	}
	name, _, _ = strings.Cut(name, `" (`) // PHPUnit prints a data set's values after its name
	if strings.Count(name, `"`) == 1 && strings.Contains(name, "with data set") {
		name += `"`
	}
	return strings.TrimRight(name, ": ─"), n + 1
}
