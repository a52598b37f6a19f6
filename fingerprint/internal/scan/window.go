package scan

import (
	"bytes"
	"time"

	"github.com/dejabug/dejabug/fingerprint/internal/clean"
)

// readWindow looks at what must be taken from every part of a log, cue or no cue.
func (s *scan) readWindow() {
	s.readStamps()
	s.readSearchResults()
	s.seen = s.lines.win.Last()
}

// stampLines is how many lines at either end of the window are searched for a stamp.
const stampLines = 2000

// times holds what the log says of when it was written.
type times struct {
	firstStamp, lastStamp clean.Stamp
	date                  time.Time
	stampOf               func(raw []byte) (clean.Stamp, bool)
}

func (s *scan) readStamps() {
	text := s.lines.win.Bytes()
	s.hasText = s.hasText || len(bytes.TrimSpace(text)) > 0
	if s.stampOf == nil {
		s.stampOf = clean.LineStamp
		// Travis opens with the dates on which its image and tools were built.
		if bytes.Contains(text[:min(len(text), 64<<10)], []byte("travis_time:end:")) {
			s.stampOf = clean.RunnerStamp
		}
	}
	from, to := s.seen+1, s.lines.win.Last()
	for n := from; s.firstStamp.Time.IsZero() && n <= min(to, from+stampLines); n++ {
		if stamp, ok := s.stampOf(s.lines.win.Raw(n)); ok {
			s.firstStamp, s.lastStamp = stamp, stamp
		}
	}
	for n := to; n >= max(from, to-stampLines); n-- {
		if stamp, ok := s.stampOf(s.lines.win.Raw(n)); ok {
			if s.lastStamp = stamp; s.firstStamp.Time.IsZero() {
				s.firstStamp = stamp
			}
			break
		}
	}
	for _, stamp := range []clean.Stamp{s.firstStamp, s.lastStamp} {
		if s.date.IsZero() && !stamp.Time.IsZero() && !stamp.NoYear {
			s.date = stamp.Time
		}
	}
	if s.date.IsZero() {
		s.date = clean.Date(text)
	}
}

// maxSearchLines is how many lines of saved ci-search results are kept of one file.
const maxSearchLines = 10000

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
