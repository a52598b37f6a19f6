package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// dart reads the exception that ended a Dart program, and the tests that failed under dart test and flutter test.
var dart = scan.Reader{
	Cues: []string{"Unhandled exception:", "[E]"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, "%d:%d +%d %s: %s [E]"); ok {
			return s.AddTest(f[1], n, s.Indented(n))
		}
		if line != "Unhandled exception:" {
			return false
		}
		first := s.Ahead(n, scan.ContextLines, "#0  %s")
		if first == 0 {
			return false
		}
		f := scan.Finding{Line: n, Kind: scan.Crash, Message: s.Bare(n + 1), Tier: scan.Certain}
		f.End = s.Until(first, func(line string) bool { return !form.Match(line, "#%d %s", "<asynchronous suspension>") })
		for i := first; i <= f.End; i++ {
			if frame, ok := form.Parse(s.Line(i), "#%d %s (%s.dart:%s"); ok && !strings.HasPrefix(frame[1], "dart:") {
				f.Frames = append(f.Frames, cause.Frame{Function: form.Trim(frame[0]), File: frame[1] + ".dart"})
			}
		}
		return s.Add(f)
	},
}
