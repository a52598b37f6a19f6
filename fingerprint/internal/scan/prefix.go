package scan

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/clean"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/monitor"
)

const (
	// maxPrefixes is how many prefixes one line may have, and maxPrefixKeys how many are remembered of a log.
	maxPrefixes, maxPrefixKeys = 4, 4096
	// A prefix that recurs within nearLines of a line is judged by the surveyLines on either side.
	nearLines, surveyLines = 3, 100
	// maxSurveys is how often one prefix is judged before it is taken for part of the text for good.
	maxSurveys = 16
)

// A prefixVerdict is what the log has shown of a possible prefix.
type prefixVerdict struct {
	isPrefix bool
	line     int // where it was last judged
	surveys  int
}

// unprefix returns the text of line n without the prefixes that the log shows to be such, and the stream that they name.
func (l *Lines) unprefix(n int, text string) (rest, stream string) {
	outer := ""
	for depth := range maxPrefixes {
		p := clean.PrefixOf(text)
		if p.Form == clean.NoPrefix || p.Form != clean.Certain && (p.Key() == outer || !l.isPrefix(n, depth, p) || monitor.Is([]byte(text))) {
			break
		}
		text, stream, outer = clean.Unstamp(p.Rest), stream+p.Stream(), p.Key()
	}
	return text, stream
}

// isPrefix judges p, which follows depth other prefixes on line n. What is a prefix once is one for the rest of the log.
func (l *Lines) isPrefix(n, depth int, p clean.Prefix) bool {
	key := p.Key()
	v, known := l.prefixes[key]
	if v.isPrefix || known && (v.surveys == maxSurveys || max(n-v.line, v.line-n) < surveyLines/2) || len(l.prefixes) > maxPrefixKeys ||
		l.survey(n, nearLines, depth, p).count < 2 {
		return v.isPrefix
	}
	v = prefixVerdict{l.survey(n, surveyLines, depth, p).shows(p.Form), n, v.surveys + 1}
	if l.prefixes[key] = v; v.isPrefix {
		for i := range l.cache {
			l.cache[i].n = 0
		}
	}
	return v.isPrefix
}

// A prefixSurvey tells how a family of prefixes is used around a line.
type prefixSurvey struct {
	lines, count int // with text, and with such a prefix
	inRow        int // the longest run of them
	repeats      int // the count of the most common member
	firstWords   int // how many different words follow them
	// What follows them is at times nothing, at times indented, and at times not.
	blank, indented, flush bool
}

// shows reports whether the family is one of prefixes. A program's own
// label, such as "curl:", stands before neither blank lines nor indented ones.
func (s prefixSurvey) shows(shape clean.PrefixForm) bool {
	const few, longRun, common, nearlyAll = 3, 5, 30, 70
	share := 100 * s.count / s.lines
	switch {
	case s.inRow < few || s.repeats < few && (s.repeats < 2 || share < nearlyAll):
		return false
	case s.flush && (s.blank || s.indented):
		return true
	case shape == clean.Plain:
		return share >= nearlyAll && s.firstWords >= few
	}
	return share >= common || s.inRow >= longRun && s.firstWords >= few
}

func (l *Lines) survey(n, within, depth int, p clean.Prefix) prefixSurvey {
	var s prefixSurvey
	keys, words := map[string]int{}, map[string]bool{}
	family, inRow := p.Family(), 0
	for i := max(n-within, l.win.First()); i <= min(n+within, l.win.Last()); i++ {
		text := l.withPrefixes(i).text
		if text == "" {
			continue
		}
		s.lines++
		q := prefixAt(text, depth)
		if q.Form != p.Form || q.Family() != family {
			inRow = 0
			continue
		}
		if s.count++; within == nearLines {
			continue
		}
		inRow++
		keys[q.Key()]++
		word, _, _ := strings.Cut(form.Trim(q.Rest), " ")
		words[word] = true
		s.inRow, s.repeats, s.firstWords = max(s.inRow, inRow), max(s.repeats, keys[q.Key()]), len(words)
		indented := form.Indent(q.Rest) > 0
		s.blank, s.indented, s.flush = s.blank || q.Rest == "", s.indented || indented, s.flush || q.Rest != "" && !indented
	}
	return s
}

// prefixAt returns what could be a prefix after depth others.
func prefixAt(text string, depth int) clean.Prefix {
	p := clean.PrefixOf(text)
	for range depth {
		p = clean.PrefixOf(clean.Unstamp(p.Rest))
	}
	return p
}
