package format

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// composer reads why Composer could not resolve the requirements.
var composer = scan.Reader{
	Secondary: true,
	Cues:      []string{"Problem 1"},
	Read: func(s *scan.View, n int, line string) bool {
		if form.Trim(line) != "Problem 1" || !strings.HasPrefix(s.Bare(n+1), "- ") {
			return false
		}
		// The chain starts at the project, and ends at what is missing.
		last := s.Indented(n)
		if at := s.Ahead(n, last-n, "- %s but %s", "- %s does not satisfy %s", "- %s not be found%s"); at != 0 {
			last = at
		}
		from := cmp.Or(s.Back(n, 2, "Your %s"), n)
		return addToolMessage(s, from, s.Paragraph(n), strings.TrimPrefix(s.Bare(last), "- "))
	},
}
