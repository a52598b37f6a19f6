package extract

import (
	"github.com/dejabug/dejabug/fingerprint/internal/monitor"
)

// maxSearchLines is how many lines of saved ci-search results are kept of one file.
const maxSearchLines = 10000

// monitorEvent reads the errors among the events that openshift-tests prints in its log.
var monitorEvent = reader{
	cues: []string{" E ", "fail", "error"},
	read: func(s *scan, n int, line string) bool {
		if !isUpper(line[0]) || !monitor.Is([]byte(line[:min(len(line), 64)])) {
			return false
		}
		if s.inTier[aside] >= MaxFailures {
			s.dropped++
			return s.skip(n)
		}
		event, ok := monitor.Parse(line, s.redact)
		if !ok {
			return false
		}
		if !event.Error {
			return s.skip(n)
		}
		return s.add(Finding{Line: n, End: n, Kind: Event, Event: &event, tier: aside})
	},
}

// readSearchResults takes the window's new lines as saved ci-search results, until one proves otherwise.
func (s *scan) readSearchResults() {
	for n := s.seen + 1; s.search != nil && n <= s.win.Last(); n++ {
		line := s.line(n)
		if line != "" && s.searchLines == maxSearchLines {
			s.droppedEvents++
			continue
		}
		if line != "" {
			s.searchLines++
		}
		if !s.search.Add(n, line) {
			s.search = nil
		}
	}
}
