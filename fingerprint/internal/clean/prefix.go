package clean

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// A Prefix is the start of a line that may be a name or a counter which some program puts before
// all the output that it passes on. Only the lines around it can tell, unless it is Certain.
type Prefix struct {
	// Text is the prefix as printed, and Rest what follows it and one blank.
	Text, Rest string
	Form       PrefixForm
}

// A PrefixForm says how much a prefix looks like one.
type PrefixForm int

// The forms of prefixes.
const (
	NoPrefix PrefixForm = iota
	Plain               // as a program's own messages start, too: "web:"
	Marked              // set off by punctuation: "[web]", "web |", "web:test:", "3>"
	Numeric             // a time: "4.004"
	Certain             // as only a container tool prints it
)

const (
	maxPrefixLen   = 120
	maxPrefixWords = 4
)

// PrefixOf returns what could be a prefix of line, which has no time stamp before it.
func PrefixOf(line string) Prefix {
	n, shape := containerLen(line), Certain
	if n == 0 {
		n, shape = numberLen(line), Numeric
	}
	if n == 0 {
		if n, shape = nameLen(line[:min(len(line), maxPrefixLen)]); n == 0 || hasSeverity(line[:n]) {
			return Prefix{}
		}
	}
	rest := line[n:]
	if line[n-1] != '>' {
		rest = strings.TrimPrefix(rest, " ")
	}
	return Prefix{line[:n], rest, shape}
}

// Key returns what the prefix has in common with those of the same source: all but numbers and padding.
func (p Prefix) Key() string {
	key := make([]byte, 0, maxPrefixLen)
	for i := range len(p.Text) {
		switch c := p.Text[i]; {
		case isDigit(c) && (i == 0 || !isDigit(p.Text[i-1])):
			key = append(key, '0')
		case !isDigit(c) && c != ' ':
			key = append(key, c)
		}
	}
	return string(key)
}

// Family returns what the prefix has in common with those that the same program gives to other sources.
func (p Prefix) Family() string {
	if p.Form != Marked {
		return p.Key()
	}
	return string(punctuation(make([]byte, 0, maxPrefixWords*2), p.Text))
}

// Stream returns the name of the source that the prefix stands for, or "".
func (p Prefix) Stream() string {
	switch step, _, _ := strings.Cut(p.Text, " "); {
	case p.Form == Certain && step[0] == '#':
		return step
	case p.Form == Numeric, p.Form != Certain && form.Match(p.Key(), "%s0.0%s", "%s0:0%s", "%s0s]"): // a time
		return ""
	}
	return p.Text
}

// punctuation appends the marks in s that set a prefix off.
func punctuation(marks []byte, s string) []byte {
	for i := range len(s) {
		switch s[i] {
		case '[', ']', '(', ')', '<', '>', '|', ':', '@', '/', '#', "│"[0]:
			marks = append(marks, s[i])
		}
	}
	return marks
}

// containerLen returns the length of BuildKit's "#12 3.456", Compose's "web-1  |" or kubectl's "[pod/web/main]" at the start of s.
func containerLen(s string) int {
	word := firstWord(s)
	rest := s[min(len(word)+1, len(s)):]
	switch padded := strings.TrimLeft(rest, " "); {
	case word == "" || word[0] != '[' && !isDigit(word[len(word)-1]):
	case form.Match(word, "[pod/%w/%w]"):
		return len(word)
	case form.Match(word, "#%d") && form.Match(rest, "%d.%d", "%d.%d %s"):
		seconds, _, _ := strings.Cut(rest, " ")
		return len(word) + 1 + len(seconds)
	case (padded == "|" || strings.HasPrefix(padded, "| ")) && form.Match(word, "%w-%d", "%w_%d"):
		return len(s) - len(padded) + 1
	}
	return 0
}

// firstWord returns s up to its first blank. This runs for each line, and on a word a loop is quicker than [strings.Cut].
func firstWord(s string) string {
	for i := range len(s) {
		if s[i] == ' ' {
			return s[:i]
		}
	}
	return s
}

// numberLen returns the length of the date, time or seconds that s starts with.
func numberLen(s string) int {
	const syslog, epochDigits = len("Jan 02 15:04:05"), 10
	if len(s) >= syslog && s[3] == ' ' && shaped(s[5:], "0 00:00:00") && (len(s) == syslog || s[syslog] == ' ') {
		return syslog
	}
	if s == "" || !isDigit(s[0]) {
		return 0
	}
	if s = firstWord(s); strings.Trim(s, "0123456789.,:/-") != "" && !form.Match(s, "%d.%ds") {
		return 0
	}
	if n := digits(s); n < epochDigits && (n == len(s) || !isDigit(s[len(s)-1]) && s[len(s)-1] != 's') || form.Match(s, "%d/%d", "%d:%d") {
		return 0 // a count, or a place in a file
	}
	return len(s)
}

// nameLen returns the length of the few words up to a colon, bar or bracket that s starts with.
func nameLen(s string) (int, PrefixForm) {
	text := strings.TrimLeft(s, " ")
	indent := len(s) - len(text)
	if n := digits(text); n > 0 && strings.HasPrefix(text[n:], ">") {
		return indent + n + 1, Marked
	}
	name := text[:delimited(text)]
	if name == "" || form.Untag(s) != s || isPlace(name) || name[0] == '{' || strings.Contains(name, `="`) { // the last two are a record's
		return 0, NoPrefix
	}
	letters := strings.ContainsFunc(name, func(r rune) bool { return r < 0x80 && form.IsLetter(byte(r)) })
	switch marks := string(punctuation(make([]byte, 0, maxPrefixWords*2), name)); {
	case !letters && (indent > 0 || !form.Match(name, "%d:", "[%d]", "[%s%d.%d]", "[%d:%d%s]")):
	case indent > 0, marks == ":" && letters, marks == "[]:" && name[0] != '[':
		return indent + len(name), Plain
	default:
		return len(name), Marked
	}
	return 0, NoPrefix
}

// delimited returns the length of s up to the delimiter that ends a name, or 0.
func delimited(s string) int {
	if s == "" {
		return 0
	}
	if pair := strings.IndexByte("[(", s[0]); pair >= 0 {
		end := strings.IndexByte(s, "])"[pair]) + 1
		if end > 0 && (end == len(s) || s[end] == ' ') {
			return end
		}
	}
	for words, at := 0, 0; words < maxPrefixWords && at < len(s); words++ {
		word := firstWord(s[at:])
		if at += len(word); strings.HasSuffix(word, ":") || strings.HasSuffix(word, "|") || strings.HasSuffix(word, "│") {
			return at
		}
		for at < len(s) && s[at] == ' ' {
			at++
		}
	}
	return 0
}

// isPlace reports whether name ends in a file, or a place in one, as a compiler's messages start.
func isPlace(name string) bool {
	const maxExtension = 6
	if !strings.HasSuffix(name, ":") {
		return false
	}
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		extension := strings.TrimRight(name[dot:], "0123456789:(),-")
		if len(extension) <= maxExtension && !strings.ContainsAny(extension, ":/ ]") {
			return true
		}
	}
	return form.Match(name, "%s:%d:", "%s(%d,%d):")
}

// severities are the words with which a line tells how serious it is, or how a test went.
var severities = form.Words(`crit critical debug dbg err erro error errors exception fail failed failure fata fatal help hint info note
	notice ok panic pass passed severe skip skipped success timeout trace verbose warn warning`)

// hasSeverity reports whether a prefix has such a word by itself, or anywhere in capitals. In "error-pages" it is part of a name.
func hasSeverity(prefix string) bool {
	const apart = " []():|="
	var lower [len("exception")]byte
	for start := 0; start < len(prefix); {
		capitals, end := true, start
		for ; end < len(prefix) && form.IsLetter(prefix[end]); end++ {
			capitals = capitals && prefix[end] < 'a'
			lower[(end-start)%len(lower)] = prefix[end] | 0x20
		}
		switch word := prefix[start:end]; {
		case len(word) < len("ok"):
		case word == "RUN", word == "TEST" && strings.HasPrefix(prefix[end:], "-"), form.Match(word, "%wError", "%wException", "%wWarning"):
			return true
		case len(word) <= len(lower) && severities[string(lower[:len(word)])]:
			if capitals || (start == 0 || strings.IndexByte(apart, prefix[start-1]) >= 0) &&
				(end == len(prefix) || strings.IndexByte(apart, prefix[end]) >= 0) {
				return true
			}
		}
		start = end + 1
	}
	return false
}
