package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// xcTest reads XCTest's failures, raw and as xcpretty lists them.
var xcTest = scan.Reader{
	Cues: []string{"error: ", "fail", "an issue"},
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
		if f, ok := form.Parse(line, "%w Test %s recorded an issue %s.swift:%d:%d: %s"); ok { // Swift Testing
			return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Test, Subject: f[1], Message: f[3], Tier: scan.Certain})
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
