package scan

import (
	"bytes"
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
	// maxSurveys is how often a plain name or a number is judged before it is taken for part of the text for good.
	maxSurveys = 8
)

// prefixes holds what a log has shown of its prefixes.
type prefixes struct {
	accepted map[string]bool      // by key
	rejected map[string]rejection // by family
	possible [1 << 9]possiblePrefix
}

// A rejection says where, and how often, a family was found to be part of the text.
type rejection struct{ line, count int }

// A possiblePrefix is what could be a prefix of line n, after depth others.
type possiblePrefix struct {
	clean.Prefix
	n, depth int
	family   string
	stream   string // that the others name
	isBlank  bool   // the whole line
}

// A prefixFinder decides which of the lines' starts are prefixes.
type prefixFinder struct{ *Lines }

// unprefix returns the text of line n without the prefixes that the log shows to be such, and the stream that they name.
func (l prefixFinder) unprefix(n int, text string) (rest, stream string) {
	outer := ""
	for depth := range maxPrefixes {
		p := clean.PrefixOf(text)
		if p.Form == clean.NoPrefix {
			break
		}
		if p.Form != clean.Certain {
			key := p.Key()
			if key == outer || !l.accepted[key] && !l.judge(n, depth, p) || monitor.Is([]byte(text)) {
				break
			}
			outer = key
		}
		text, stream = clean.Unstamp(p.Rest), stream+p.Stream()
	}
	return text, stream
}

// judge reports whether p, which follows depth other prefixes on line n, is one. If so, it is for the rest of the log.
func (l prefixFinder) judge(n, depth int, p clean.Prefix) bool {
	family := p.Family()
	r, known := l.rejected[family]
	if known && (r.count == maxSurveys && p.Form != clean.Marked || max(n-r.line, r.line-n) < surveyLines/2 && r.count > 1) ||
		len(l.accepted)+len(l.rejected) > maxPrefixKeys || !l.recurs(n, depth, p, family) {
		return false
	}
	if !l.survey(n, depth, p.Form, family).shows(p.Form) {
		l.rejected[family] = rejection{n, r.count + 1}
		return false
	}
	l.accepted[p.Key()] = true
	for i := range l.cache {
		l.cache[i].n = 0
	}
	return true
}

// recurs reports whether a line near line n has a prefix of the same family.
func (l prefixFinder) recurs(n, depth int, p clean.Prefix, family string) bool {
	word, _, _ := strings.Cut(strings.TrimLeft(p.Text, " "), " ")
	if at := strings.IndexAny(word, "0123456789:["); at >= 0 {
		word = word[:at]
	}
	for i := n - nearLines; i <= n+nearLines; i++ {
		if i != n && l.inWindow(i) && (p.Form != clean.Plain || bytes.Contains(l.win.Raw(i), []byte(word))) &&
			l.possibleAt(i, depth).family == family {
			return true
		}
	}
	return false
}

func (l prefixFinder) possibleAt(n, depth int) *possiblePrefix {
	p := &l.possible[uint(n)%uint(len(l.possible))]
	if p.n != n || p.depth != depth {
		text := l.withPrefixes(n).text
		*p = possiblePrefix{Prefix: clean.PrefixOf(text), n: n, depth: depth, isBlank: text == ""}
		for range depth {
			p.stream += p.Stream()
			p.Prefix = clean.PrefixOf(clean.Unstamp(p.Rest))
		}
		p.family = p.Family()
	}
	return p
}

// A prefixSurvey tells how a family of prefixes is used around a line.
type prefixSurvey struct {
	lines, count int // with text, and with such a prefix
	inRow        int // the longest run of them
	repeats      int // the count of the most common member
	firstWords   int // how many different words follow them
	// What follows them is at times nothing, at times indented, and at times not.
	blank, indented, flush bool
	closed                 bool // one says that its process failed
}

// shows reports whether the family is one of prefixes. A program's own
// label, such as "curl:", stands before neither blank lines nor indented ones.
func (s prefixSurvey) shows(shape clean.PrefixForm) bool {
	const few, longRun, common, nearlyAll = 3, 5, 30, 70
	share := 100 * s.count / s.lines
	switch {
	case s.closed && s.repeats >= 2 && shape == clean.Marked:
		return true
	case s.inRow < few || s.repeats < few && (s.repeats < 2 || share < nearlyAll):
		return false
	case s.flush && (s.blank || s.indented):
		return true
	case shape == clean.Plain:
		return share >= nearlyAll && s.firstWords >= few
	}
	return share >= common || s.inRow >= longRun
}

func (l prefixFinder) survey(n, depth int, shape clean.PrefixForm, family string) prefixSurvey {
	var s prefixSurvey
	keys, words, inRow := map[string]int{}, map[string]bool{}, 0
	stream := l.possibleAt(n, depth).stream
	for i := max(n-surveyLines, l.win.First()); i <= min(n+surveyLines, l.win.Last()); i++ {
		p := l.possibleAt(i, depth)
		if p.isBlank || p.stream != stream {
			continue
		}
		if s.lines++; p.Form != shape || p.family != family {
			inRow = 0
			continue
		}
		key := p.Key()
		word, _, _ := strings.Cut(form.Trim(p.Rest), " ")
		s.count, inRow, keys[key], words[word] = s.count+1, inRow+1, keys[key]+1, true
		s.inRow, s.repeats, s.firstWords = max(s.inRow, inRow), max(s.repeats, keys[key]), len(words)
		s.closed = s.closed || form.Match(p.Rest, "Failed", "%s exited with code %d")
		indented := form.Indent(p.Rest) > 0
		s.blank, s.indented, s.flush = s.blank || p.Rest == "", s.indented || indented, s.flush || p.Rest != "" && !indented
	}
	return s
}
