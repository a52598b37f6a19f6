package format

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// tap reads the Test Anything Protocol.
var tap = scan.Reader{
	Cues: []string{"not ok"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(form.Trim(line), tapFailures...)
		if !ok {
			return false
		}
		name, directive, _ := strings.Cut(f[0], " # ")
		end := tapEnd(s, n)
		block := readYAMLBlock(s, n+1, end)
		flaky := block.value("severity") == "flaky"
		// A test that is expected to fail is no failure.
		if !flaky && form.Match(strings.ToUpper(directive), "TODO%s", "SKIP%s") || followsFromOthers(s, n, block) {
			return s.Skip(end)
		}
		found := scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: name, Flaky: flaky, Tier: scan.Certain}
		switch {
		case block.has("severity") && block.has("stack") && !block.has("message"):
			describeChild(s, &found, block)
		case block.has("failureType"):
			describeNodeTest(s, &found, block)
		case block.has("operator") && !block.has("message"), block.has("at") && block.has("source"):
			describeAssertion(s, &found, block)
		case block.has("expected") && block.has("actual") && cause.IsBare(cmp.Or(block.value("message"), "failed")):
			found.Message = comparedValues(block)
		case block.has("error") || block.has("message") || block.has("stack"):
			found.Focus = cmp.Or(block.value("error"), block.value("message"), block.value("stack"))
		case len(block.keys) == 0:
			found.Focus = tapComments(s, n+1, end)
		}
		return s.Add(found)
	},
}

var tapFailures = []string{"not ok %d - %s", "not ok %d %s", "not ok - %s", "not ok %d"}

// tapEnd returns the last line of the comments or the YAML block below the verdict at line n.
func tapEnd(s *scan.View, n int) int {
	const maxLines = 10 * scan.MaxBlock // a block may hold all that a process printed
	depth, inYAML := form.Indent(s.Line(n)), s.Bare(n+1) == "---"
	stop := func(line string) bool {
		text := form.Trim(line)
		return text != "" && form.Indent(line) <= depth &&
			(inYAML || text[0] != '#' || form.Match(text, "# Subtest%s", "# Looks like %s", "# tests %d"))
	}
	end := s.Until(n, stop)
	for from := n; end > from+scan.MaxBlock/2 && end-n < maxLines; {
		from, end = end, s.Until(end, stop)
	}
	return end
}

// followsFromOthers reports whether the test at line n only repeats that its subtests failed, or was stopped by its parent.
func followsFromOthers(s *scan.View, n int, block yamlBlock) bool {
	if kind := block.value("failureType"); kind != "" && kind != "subtestsFailed" {
		return block.value("error") == nodeCancelled
	}
	return s.Last().Kind == scan.Test && form.Indent(s.Line(s.Last().Line)) > form.Indent(s.Line(n)) && s.Back(n, 4, "1..%d") != 0
}

// tapComments returns the text of the comments on lines from..to.
func tapComments(s *scan.View, from, to int) string {
	var comments []string
	for n := from; n <= to; n++ {
		if text := form.Trim(strings.TrimPrefix(s.Bare(n), "#")); !form.Match(text, "at %w line %d.", "---", "...", "Subtest: %s") {
			comments = append(comments, text)
		}
	}
	return scan.Join(comments)
}

// describeNodeTest reads the block of node --test.
func describeNodeTest(s *scan.View, f *scan.Finding, block yamlBlock) {
	place, _ := form.Parse(block.value("location"), "%s:%d:%d")
	f.Subject, f.Focus = inFile(place[0], f.Subject), thrownText(block)
	if f.Focus != nodeFileFailed {
		return
	}
	// The file's process died, and the comments above hold what it printed.
	from := f.Line
	for from > s.Earliest(f.Line, scan.MaxBlock) && strings.HasPrefix(s.Line(from-1), "#") {
		from--
	}
	if output := tapComments(s, from, f.Line-1); output != "" {
		f.Line, f.Focus = from, output
	} else if signal := block.value("signal"); strings.HasPrefix(signal, "SIG") {
		f.Focus = killedBy + signal
	}
}

// thrownText returns the error in a block of node --test as Node.js would print it.
func thrownText(block yamlBlock) string {
	name := block.value("name")
	if code := block.value("code"); name == "AssertionError" && code != "" {
		name += " [" + code + "]"
	}
	return strings.TrimPrefix(name+": "+block.value("error"), ": ") + stackText(block)
}

// stackText returns a stack whose frames lack their "at", as Node.js would print it.
func stackText(block yamlBlock) string {
	var text strings.Builder
	for frame := range strings.Lines(block.value("stack")) {
		text.WriteString("\n    at " + strings.TrimSpace(frame))
	}
	return text.String()
}

// describeAssertion reads the blocks of tape and node-tap, whose verdicts are assertions. A comment above them names the test.
func describeAssertion(s *scan.View, f *scan.Finding, block yamlBlock) {
	switch {
	case block.has("diff"):
		f.Focus = f.Subject + "\n" + block.value("diff")
	case block.has("expected") && block.value("operator") != "error":
		f.Message = f.Subject + ": " + comparedValues(block)
	case block.has("operator"):
		f.Focus = cmp.Or(block.value("stack"), f.Subject)
	default:
		f.Focus = f.Subject + stackText(block)
	}
	depth := form.Indent(s.Line(f.Line))
	for i := f.Line - 1; i >= s.Earliest(f.Line, scan.MaxBlock); i-- {
		if name, ok := form.Parse(s.Bare(i), "# Subtest: %s", "# %s"); ok && form.Indent(s.Line(i)) < max(depth, 1) {
			f.Subject = name[0]
			return
		}
	}
}

func comparedValues(block yamlBlock) string {
	return clip.Spaces("expected: " + block.value("expected") + ", actual: " + block.value("actual"))
}
