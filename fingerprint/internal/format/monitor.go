package format

import (
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/monitor"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// monitorEvent reads the errors among the events that openshift-tests prints in its log.
var monitorEvent = scan.Reader{
	Cues: []string{" E ", "fail", "error"},
	Read: func(s *scan.View, n int, line string) bool {
		if !unicode.IsUpper(rune(line[0])) || !monitor.Is([]byte(line[:min(len(line), 64)])) {
			return false
		}
		if s.Count(scan.MonitorEvent) >= scan.MaxFailures { // it will only be counted, so it is not worth parsing
			return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Event, Tier: scan.MonitorEvent})
		}
		event, ok := monitor.Parse(line, s.Redact)
		if !ok {
			return false
		}
		if !event.Error {
			return s.Skip(n)
		}
		return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Event, Event: &event, Tier: scan.MonitorEvent})
	},
}
