package format

import (
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/monitor"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// monitorEvent reads the errors among the events that openshift-tests prints in its log.
var monitorEvent = scan.Reader{
	Cues: []string{" E ", "fail", "error"},
	Read: func(s *scan.View, n int, line string) bool {
		if !unicode.IsUpper(rune(line[0])) || !monitor.Is([]byte(line[:min(len(line), 64)])) {
			return false
		}
		if s.Count(scan.MonitorEvent) >= scan.MaxFailures { // it will only be counted, so it is not worth parsing
			return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Event, Tier: scan.MonitorEvent})
		}
		event, ok := monitor.Parse(line, s.Redact)
		if !ok {
			return false
		}
		if !event.Error {
			return s.Skip(n)
		}
		return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Event, Event: &event, Tier: scan.MonitorEvent})
	},
}

// openshiftTests reads openshift-tests, which prints a test's output and then its verdict.
var openshiftTests = scan.Reader{
	Cues: []string{"failed: (", "Failing tests:", "Flaky tests:", "ing test failures"},
	Read: func(s *scan.View, n int, line string) bool {
		if form.Match(line, "Flaky tests:", "Failing tests:", "Blocking test failures:", "Informing test failures%s:") && s.Line(n+1) == "" {
			return readOpenshiftList(s, n, line)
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

// readOpenshiftList reads one of the lists of tests with which openshift-tests ends.
func readOpenshiftList(s *scan.View, n int, heading string) bool {
	end := s.Paragraph(n + 1)
	for i := n + 2; i <= end; i++ {
		switch name := strings.TrimPrefix(form.Trim(s.Line(i)), "* "); {
		case heading == "Flaky tests:":
			s.MarkFlaky(name)
		case strings.HasPrefix(heading, "Informing"): // these fail no run
			s.DropTest(name)
		case !s.HasFailed(name):
			s.AddTest(name, i, i)
		}
	}
	return s.Skip(end)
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
