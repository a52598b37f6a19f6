package scan

import "bytes"

// readWindow looks at what must be taken from every part of a log, cue or no cue.
func (s *scan) readWindow() {
	s.hasText = s.hasText || len(bytes.TrimSpace(s.lines.win.Bytes())) > 0
	s.times.read(s.lines.win, s.seen+1)
	s.readSearchResults()
	s.seen = s.lines.win.Last()
}

// maxSearchLines is how many lines of saved ci-search results are kept of one file.
const maxSearchLines = 10000

// isSearch reports whether the lines so far are saved ci-search results.
func (s *scan) isSearch() bool { return s.search != nil && len(s.search.Runs) > 0 }

// readSearchResults takes the window's new lines as saved ci-search results, until one proves otherwise.
func (s *scan) readSearchResults() {
	for n := s.seen + 1; s.search != nil && n <= s.lines.win.Last(); n++ {
		line := s.lines.Line(n)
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
