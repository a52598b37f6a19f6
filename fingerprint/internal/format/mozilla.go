package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// mozillaTest reads the harnesses that log through mozlog: Mochitest, reftest, xpcshell and web-platform-tests.
var mozillaTest = scan.Reader{
	Cues: []string{"T-UNEXPECTED-", "PROCESS-CRASH"},
	Read: func(s *scan.View, n int, line string) bool {
		line = strings.TrimPrefix(form.Trim(line), "REFTEST ")
		if f, ok := form.Parse(line, "PROCESS-CRASH | %s | %s"); ok {
			return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Crash, Subject: f[1], Message: f[0], Tier: scan.Certain})
		}
		f, ok := form.Parse(line, "TEST-UNEXPECTED-%w | %s | %s", "TEST-UNEXPECTED-%w | %s |", "TEST-UNEXPECTED-%w | %s")
		if !ok {
			return false
		}
		status, name, message := f[0], f[1], strings.TrimSuffix(f[2], " -")
		if s.Last().Subject == name { // a test goes on after a failed check, and the first is the likeliest cause
			return s.Skip(n)
		}
		if message == "" || form.Match(message, "expected %w") {
			message = strings.TrimSpace(status + " " + message)
		}
		return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Test, Subject: name, Message: message, Tier: scan.Certain})
	},
}
