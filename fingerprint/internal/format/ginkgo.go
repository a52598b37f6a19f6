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
			return s.Skip(s.UntilMatch(n, "Ran %d of %d Specs%s"))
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
