package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// djangoCheck reads the first error that Django's system check found.
var djangoCheck = scan.Reader{
	Cues: []string{"SystemCheckError"},
	Read: func(s *scan.View, n int, _ string) bool {
		at := s.Ahead(n, 3, "ERRORS:", "CRITICALS:")
		return at != 0 && addToolMessage(s, n, s.Paragraph(at), s.Bare(at+1))
	},
}
