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
		if form.Match(text, "Summarizing %d Failure%s") {
			return readGinkgoSummary(s, n)
		}
		f := scan.Finding{Line: n, Kind: scan.Test, Tier: scan.Certain}
		switch {
		case form.Match(text, "• [FAILED] %s", "• [PANICKED] %s", "• [TIMEDOUT] %s", "• [INTERRUPTED] %s", "[%wSuite] [FAILED] %s"):
			f.Subject = s.Bare(n + 1)
		case form.Match(text, "• Failure %s seconds]", "•! Panic %s seconds]", "•... Timeout %s seconds]", "Failure [%w seconds]"):
		default:
			return false
		}
		f.End = s.UntilMatch(n, "------------------------------")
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
		f.Subject = specName(f.Subject)
		// Ginkgo 2 prints the spec's timeline first, and the failure in full after it.
		from := heading + 1
		if after := s.Ahead(n, f.End-n, "<< Timeline"); after != 0 {
			from = after + 1
		}
		if at := s.Ahead(from-1, f.End-from+1, ginkgoReasons...); at != 0 {
			from = at
		}
		f.Focus = s.Text(from, f.End)
		f.Text = s.Text(n, heading) + "\n\n" + f.Focus
		return s.Add(f)
	},
}

var ginkgoReasons = []string{"[FAILED] %s", "[PANICKED] %s", "[TIMEDOUT] %s", "[INTERRUPTED] %s"}

// readGinkgoSummary reads the closing list of failed specs, for those whose report the log lacks, as one that is cut off may.
func readGinkgoSummary(s *scan.View, n int) bool {
	end := s.UntilMatch(n, "Ran %d of %d Specs%s")
	var listed []scan.Finding
	for i := n + 1; i <= end; i++ {
		if f, ok := form.Parse(s.Bare(i), "[%w] %s"); ok {
			listed = append(listed, scan.Finding{Line: i, End: min(i+1, end), Kind: scan.Test, Subject: specName(f[1]), Tier: scan.Certain})
		}
	}
	// The list may name a spec otherwise than its report does, so only a longer list adds any.
	if len(listed) > s.Count(scan.Certain) {
		for _, f := range listed {
			if !s.HasFailed(f.Subject) {
				f.Text = s.Text(f.Line, f.End)
				s.AddUnclaimed(withGinkgoReason(s, f, n))
			}
		}
	}
	return s.Skip(end)
}

// withGinkgoReason gives a listed spec the end of a report that has lost its heading, if both name the same place.
func withGinkgoReason(s *scan.View, f scan.Finding, summary int) scan.Finding {
	for i := s.Earliest(summary, scan.MaxBlock); i < summary && !form.Match(s.Bare(i), "• [%s"); i++ {
		if at, ok := form.Parse(s.Bare(i), "In [%w] at: %w %s"); ok && at[1] == s.Bare(f.End) {
			if from := s.Back(i, scan.MaxBlock, ginkgoReasons...); from != 0 {
				f.Focus = s.Text(from, i)
				f.Text = f.Focus + "\n\n" + f.Text
			}
			break
		}
	}
	return f
}

// ranFailedSpecs reports whether the Go test whose verdict is on line n only ran a Ginkgo suite, whose failed specs have been read.
func ranFailedSpecs(s *scan.View, n int) bool {
	const within = 60 // lines, for Ginkgo's notices
	verdict := s.Back(n, within, "FAIL! -%s", "--- FAIL: %s", "=== RUN %s")
	return form.Match(s.Bare(verdict), "FAIL! -%s") && s.Last().Tier == scan.Certain
}

func specName(heading string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(heading), isGinkgoNode), " ")
}

func isGinkgoNode(word string) bool {
	return form.Match(word, "[It]", "[BeforeEach]", "[AfterEach]", "[JustBeforeEach]", "[BeforeAll]", "[AfterAll]")
}
