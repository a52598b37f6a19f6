package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// shellCheck reads ShellCheck's default format.
var shellCheck = scan.Reader{
	Cues: []string{"^-- SC", "-^ SC"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(form.Trim(line), "^%s SC%w (%w): %s", "^%s SC%w:%s %s")
		from := s.Back(n, 4, "In %s line %d:")
		if !ok || from == 0 {
			return false
		}
		file, _ := form.Parse(s.Bare(from), "In %s line %d:")
		return s.Add(scan.Finding{
			Line: from, End: s.Paragraph(n), Kind: scan.Build, Message: placed(file[0], f[3]+" [SC"+f[1]+"]"),
			Path: file[0], Tier: scan.ToolError,
		})
	},
}
