package format

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// ginkgo reads the report on one failed spec, from Ginkgo 1 or 2.
var ginkgo = scan.Reader{
	Cues: []string{"Failure", "FAILED", "Panic", "TIMEDOUT", "INTERRUPTED", "Summarizing"},
	Read: func(s *scan.View, n int, line string) bool {
		text := form.Trim(line)
		if form.Match(text, "Summarizing %d Failure%s") && s.Count(scan.Certain) > 0 {
			return s.Skip(s.UntilLike(n, "Ran %d of %d Specs%s"))
		}
		f := scan.Finding{Line: n, Kind: scan.Test, Tier: scan.Certain}
		switch {
		case form.Match(text, "• [FAILED] %s", "• [PANICKED] %s", "• [TIMEDOUT] %s", "• [INTERRUPTED] %s", "[%wSuite] [FAILED] %s"):
			f.Subject = s.Bare(n + 1)
		case form.Match(text, "• Failure %s seconds]", "•! Panic %s seconds]", "•... Timeout %s seconds]", "Failure [%w seconds]"):
		default:
			return false
		}
		f.End = s.UntilLike(n, "------------------------------")
		heading := min(s.Paragraph(n), f.End)
		if f.Subject == "" {
			var names []string
			for i := n + 1; i <= heading; i++ {
				if part := s.Bare(i); !form.Match(part, "%w.go:%d") {
					names = append(names, part)
				}
			}
			f.Subject = strings.Join(names, " ")
		}
		f.Subject = strings.Join(slices.DeleteFunc(strings.Fields(f.Subject), isGinkgoNode), " ")
		// Ginkgo 2 prints the spec's timeline first, and the failure in full after it.
		from := heading + 1
		if after := s.Ahead(n, f.End-n, "<< Timeline"); after != 0 {
			from = after + 1
		}
		if at := s.Ahead(from-1, f.End-from+1, "[FAILED] %s", "[PANICKED] %s", "[TIMEDOUT] %s", "[INTERRUPTED] %s"); at != 0 {
			from = at
		}
		f.Focus = s.Text(from, f.End)
		f.Text = s.Text(n, heading) + "\n\n" + f.Focus
		return s.Add(f)
	},
}

func isGinkgoNode(word string) bool {
	return form.Match(word, "[It]", "[BeforeEach]", "[AfterEach]", "[JustBeforeEach]", "[BeforeAll]", "[AfterAll]")
}

// openshiftTests reads openshift-tests, which prints a test's output and then its verdict.
var openshiftTests = scan.Reader{
	Cues: []string{"failed: (", "Failing tests:", "Flaky tests:"},
	Read: func(s *scan.View, n int, line string) bool {
		if form.Match(line, "Flaky tests:", "Failing tests:") && s.Line(n+1) == "" {
			end := s.Paragraph(n + 1)
			for i := n + 2; i <= end; i++ {
				if !s.HasFailed(s.Line(i)) && line == "Failing tests:" {
					s.AddTest(s.Line(i), i, i)
				} else if line == "Flaky tests:" {
					s.MarkFlaky(s.Line(i))
				}
			}
			return s.Skip(end)
		}
		f, ok := form.Parse(line, `failed: (%w) %w "%s"`)
		if !ok {
			return false
		}
		from := s.Back(n, 100, "fail [%s", "started: %s", "passed: (%s", "skipped: (%s", "failed: (%s")
		if from == 0 || !form.Match(s.Bare(from), "fail [%s") {
			from = max(from+1, n-scan.ContextLines, s.StepStart())
		}
		// The output holds Ginkgo's own report on the same failure.
		since := s.Back(n, scan.MaxBlock, "started: %s", "passed: (%s", "skipped: (%s", "failed: (%s")
		if last := s.Last(); last.Kind == scan.Test && last.Line > since && !strings.Contains(last.Text, "failed: (") {
			s.DropLast()
		}
		return s.AddTestBlock(f[2], from, n, s.Text(from, n-1))
	},
}

// ciOperator reads the summary with which OpenShift's ci-operator ends a job that failed.
var ciOperator = scan.Reader{
	Cues: []string{"could not run steps"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "%scould not run steps: step %w failed: %s")
		if !ok {
			return false
		}
		// Where a step's pod failed, that step's own log has said why.
		if s.EarlierStepFailed() && strings.Contains(f[2], " pod ") {
			return s.Skip(n)
		}
		return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Build, Subject: f[1], Focus: f[2], Tier: scan.ToolError})
	},
}
