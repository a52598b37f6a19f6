package extract

import (
	"slices"
	"strings"
)

// ginkgo reads the report on one failed spec, from Ginkgo 1 or 2.
var ginkgo = reader{
	cues: []string{"Failure", "FAILED", "Panic", "TIMEDOUT", "INTERRUPTED", "Summarizing"},
	read: func(s *scan, n int, line string) bool {
		text := trim(line)
		if like(text, "Summarizing %d Failure%s") && s.inTier[certain] > 0 {
			return s.skip(s.untilLike(n, "Ran %d of %d Specs%s"))
		}
		f := Finding{Line: n, Kind: Test, tier: certain}
		switch {
		case like(text, "• [FAILED] %s", "• [PANICKED] %s", "• [TIMEDOUT] %s", "• [INTERRUPTED] %s", "[%wSuite] [FAILED] %s"):
			f.Subject = s.bare(n + 1)
		case like(text, "• Failure %s seconds]", "•! Panic %s seconds]", "•... Timeout %s seconds]", "Failure [%w seconds]"):
		default:
			return false
		}
		f.End = s.untilLike(n, "------------------------------")
		heading := min(s.paragraph(n), f.End)
		if f.Subject == "" {
			var names []string
			for i := n + 1; i <= heading; i++ {
				if part := s.bare(i); !like(part, "%w.go:%d") {
					names = append(names, part)
				}
			}
			f.Subject = strings.Join(names, " ")
		}
		f.Subject = strings.Join(slices.DeleteFunc(strings.Fields(f.Subject), isGinkgoNode), " ")
		// Ginkgo 2 prints the spec's timeline first, and the failure in full after it.
		from := heading + 1
		if after := s.ahead(n, f.End-n, "<< Timeline"); after != 0 {
			from = after + 1
		}
		if at := s.ahead(from-1, f.End-from+1, "[FAILED] %s", "[PANICKED] %s", "[TIMEDOUT] %s", "[INTERRUPTED] %s"); at != 0 {
			from = at
		}
		f.Focus = s.text(from, f.End)
		f.Text = s.text(n, heading) + "\n\n" + f.Focus
		return s.add(f)
	},
}

func isGinkgoNode(word string) bool {
	return like(word, "[It]", "[BeforeEach]", "[AfterEach]", "[JustBeforeEach]", "[BeforeAll]", "[AfterAll]")
}

// openshiftTests reads openshift-tests, which prints a test's output and then its verdict.
var openshiftTests = reader{
	cues: []string{"failed: (", "Failing tests:", "Flaky tests:"},
	read: func(s *scan, n int, line string) bool {
		if like(line, "Flaky tests:", "Failing tests:") && s.line(n+1) == "" {
			end := s.paragraph(n + 1)
			for i := n + 2; i <= end; i++ {
				if _, ran := s.failedTests[s.line(i)]; !ran && line == "Failing tests:" {
					s.test(s.line(i), i, i)
				} else if ran && line == "Flaky tests:" {
					s.failedTests[s.line(i)] = true
				}
			}
			return s.skip(end)
		}
		f, ok := parse(line, `failed: (%w) %w "%s"`)
		if !ok {
			return false
		}
		from := s.back(n, 100, "fail [%s", "started: %s", "passed: (%s", "skipped: (%s", "failed: (%s")
		if from == 0 || !like(s.bare(from), "fail [%s") {
			from = max(from+1, n-contextLines, s.start)
		}
		// The output holds Ginkgo's own report on the same failure.
		since := s.back(n, maxBlock, "started: %s", "passed: (%s", "skipped: (%s", "failed: (%s")
		if last := s.lastSure(); last.Kind == Test && last.Line > since && !strings.Contains(last.Text, "failed: (") {
			s.sure = s.sure[:len(s.sure)-1]
		}
		return s.add(Finding{Line: from, End: n, Kind: Test, Subject: f[2], Focus: s.text(from, n-1), tier: certain})
	},
}

// ciOperator reads the summary with which OpenShift's ci-operator ends a job that failed.
var ciOperator = reader{
	cues: []string{"could not run steps"},
	read: func(s *scan, n int, line string) bool {
		f, ok := parse(line, "%scould not run steps: step %w failed: %s")
		if !ok {
			return false
		}
		// Where a step's pod failed, that step's own log has said why.
		if len(s.failed) > 0 && strings.Contains(f[2], " pod ") {
			return s.skip(n)
		}
		return s.add(Finding{Line: n, End: n, Kind: Build, Subject: f[1], Focus: f[2], tier: account})
	},
}
