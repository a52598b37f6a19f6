package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// hotSpot reads the report of a crash of the JVM itself.
var hotSpot = scan.Reader{
	Cues: []string{"by the Java Runtime", "for the Java Runtime"},
	Read: func(s *scan.View, n int, line string) bool {
		if !form.Match(line, "# A fatal error has been detected %s", "# There is insufficient memory %s") {
			return false
		}
		f := scan.Finding{Line: n, Kind: scan.Crash, Message: line[len("# "):], Tier: scan.Certain}
		f.End = s.Until(n, func(line string) bool { return !strings.HasPrefix(line, "#") })
		if signal, ok := form.Parse(s.Line(n+2), "#  %w (0x%w) at %s", "#  %s, pid=%s"); ok {
			f.Message = "the JVM crashed: " + signal[0]
		}
		if at := s.Ahead(n, f.End-n, "# Problematic frame:"); at != 0 {
			if frame, ok := form.Parse(s.Line(at+1), "# %w  [%w+0x%w]  %s"); ok {
				function, _, _ := strings.Cut(frame[3], "+0x")
				f.Frames = []cause.Frame{{Function: function, File: frame[1]}}
			}
		}
		return s.Add(f)
	},
}
