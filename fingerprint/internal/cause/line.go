package cause

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
	"github.com/dejabug/dejabug/internal/dfa"
)

type level int

const (
	levelNone level = iota
	levelInfo       // also debug and warning
	levelError
	levelFatal
)

type role int

const (
	boilerplate role = 1 << iota // what a runner prints around any failure
	stack                        // a frame, or quoted source
	caret                        // an underline, below quoted source
)

// A Line is a line of a block without its logger's prefix.
type Line struct {
	Text   string // without its indent
	Indent int
	File   string // the source file that the prefix named
	Marked bool   // it was led by pytest's "E"
	column int    // at which Text starts, in characters
	level  level
	role   role
}

// IsStack reports whether the line is a frame, or quoted source.
func (l Line) IsStack() bool { return l.is(stack) }

// IsPlain reports whether the line has words, and is neither part of a stack nor what a runner prints around any failure.
func (l Line) IsPlain() bool { return l.role == 0 }

// IsInfo reports whether a logger printed the line at a level below error.
func (l Line) IsInfo() bool { return l.level == levelInfo }

// IsBare reports whether text says only that something failed.
func IsBare(text string) bool { return bareFailure.MatchString(text) }

// Index returns the first of the lines that has one of the forms of package form, or -1.
func Index(lines []Line, forms ...string) int {
	return IndexFunc(lines, func(text string) bool { return form.Match(text, forms...) })
}

// IndexFunc returns the first of the lines whose text matches, or -1.
func IndexFunc(lines []Line, match func(string) bool) int {
	return slices.IndexFunc(lines, func(l Line) bool { return match(l.Text) })
}

// Paragraph returns the lines before the first that is blank, a frame or a runner's.
// It goes on past the blank lines after a heading.
func Paragraph(lines []Line) []string {
	var texts []string
	for _, l := range lines {
		if l.Text == "" && len(texts) > 0 && introduces(texts[len(texts)-1]) {
			continue
		}
		if l.role != 0 || l.level == levelInfo || len(texts) > 0 && IsBare(l.Text) {
			break
		}
		texts = append(texts, l.Text)
	}
	return texts
}

func (l Line) is(r role) bool { return l.role&r != 0 }

var (
	klogPrefix  = dfa.MustCompile(`^([IWEF])\d{4} \d\d:\d\d:\d\d\.\d+\s+\d+ [^\s\]]+\] ?`)
	levelPrefix = dfa.MustCompile(`^(?:\d+ )?(?:\[(?i:(trace|debug|info|warn|warning|error|fatal|critical))\s*\]:?` +
		`|(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FATA|CRITICAL|SEVERE)(?:\[\d+\]|:|\s)|npm (ERR!|error|WARN))`)
	// A syslog or journal line names its host and process.
	daemonPrefix = dfa.MustCompile(`^[\w.-]+ [\w./-]+\[\d+\]: `)
	// Test frameworks say where they were when they gave up.
	placePrefix = dfa.MustCompile(`^(?:fail \[([^\]\s]+):\d+\]:|(\S+_test\.go):\d+: ?$|([\w.-]+_test\.go):\d+: |(\S+\.go):\d+$` +
		`|(?:\d+/\d+ runs passed:|\[(?:FAILED|FAIL|PANICKED|TIMEDOUT)\]|FAIL:) )`)

	runnerOutput = dfa.MustCompile(`^(?:=== (?:RUN|PAUSE|CONT|NAME)|--- (?:FAIL|PASS|SKIP)|(?:FAIL|PASS|ok)(?:\s|$)|STEP:` +
		`|\[(?:It|BeforeEach|AfterEach)\]|In \[\w+\] at:|Tests run: \d|-+ (?:End of|Inner Stack) |-> \[Help|\$ |\[signal ` +
		`|goroutine \d+ |(?:Stack(?: ?[Tt]race)?|Error Message|stack backtrace|Failures?|Failed tests) ?:$` +
		`|note: run with .RUST_BACKTRACE|\S+ > .* FAILED$|\d+\) [\w\\]+::\w+|[^\pL\pN]*$)`)
	quotedSource = dfa.MustCompile(`^(?:>? ?\d+ *[|│]|\| |--> |\.\.\. \d+ (?:more|common frames))`)
	// bareFailure matches a line that says only that something failed.
	bareFailure = dfa.MustCompile(`(?i)^\W*(?:(?:test |build )?(?:fail(?:ed|ure)?|error)|(?:\w+ ){0,3}exit(?:ed)?(?: with)?` +
		`(?: error| exit)?(?: code| status)? \d+|the command ".*" (?:failed and )?exited with \d+.*` +
		`|make(?:\[\d+\])?: \*\*\* .*Error \d+)\W*$`)
)

// hasErrorWord reports whether s has the wording of an error, other than in a file's path.
func hasErrorWord(s string) bool {
	if strings.Contains(s, "/") {
		s = strings.Join(slices.DeleteFunc(strings.Fields(s), func(word string) bool { return strings.Count(word, "/") > 1 }), " ")
	}
	return errorWord.MatchString(s)
}

var errorWord = dfa.MustCompile(`(?i)error|fail|fatal|panic|exception|unable to|cannot|can't|could not|couldn't|not found|no such|denied` +
	`|refused|invalid|timeout|timed out|expect| want|got |mismatch|missing|undefined|assert`)

func split(text string) []Line {
	raw := strings.Split(unflatten(strings.TrimRight(text, " \t\n")), "\n")
	return parseAll(raw)
}

// lostBreak matches where a line began in a stack that was put on one line.
var lostBreak = dfa.MustCompile(`(\S)(?: {2,}| ?\t ?)(at \S+ ?\(|-{3,}|Caused by: |Stack Trace|Message ?:)`)

// unflatten gives such stacks their lines back.
func unflatten(text string) string {
	if !strings.Contains(text, "  at ") && !strings.Contains(text, "\tat ") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, s := range lines {
		body := strings.TrimSpace(s)
		if !strings.HasPrefix(body, `{"`) && (strings.Contains(body, "  at ") || strings.Contains(body, "\tat ")) {
			lines[i] = lostBreak.ReplaceAllString(clip.Head(s, 4*maxLine), "$1\n$2")
		}
	}
	return strings.Join(lines, "\n")
}

func parseAll(raw []string) []Line {
	if len(raw) > maxLines {
		raw = append(raw[:maxLines/2], raw[len(raw)-maxLines/2:]...)
	}
	lines := make([]Line, len(raw))
	for i, s := range raw {
		lines[i] = parse(clip.Ends(s, maxLine))
		// Source may be quoted bare, and is then known by the carets below it.
		if i > 1 && lines[i].is(caret) && lines[i-1].role == 0 && !strings.HasPrefix(lines[i].Text, "^ ") {
			lines[i-1].role = stack
		}
	}
	return lines
}

func parse(s string) Line {
	l := Line{Text: strings.TrimSpace(s)}
	l.Indent = len(s) - len(strings.TrimLeft(s, " \t"))
	isFrame := formatOf(l.Text) != nil
	if whole := l.Text; !isFrame {
		for range 6 { // wrappers nest, but not deeply
			rest := l.stripPrefix()
			if len(rest) == len(l.Text) {
				break
			}
			l.Text = strings.TrimSpace(rest)
		}
		l.column = utf8.RuneCountInString(s[:max(strings.LastIndex(s, l.Text), 0)])
		l.parseRecord()
		l.Text = lastEscapedError(l.Text)
		isFrame = l.Text != whole && formatOf(l.Text) != nil
	}
	if !isFrame && strings.Contains(l.Text, "^") && underline.MatchString(l.Text) {
		l.role = stack | caret
	} else if isFrame || quotedSource.MatchString(l.Text) {
		l.role = stack
	} else if start := l.Text[:min(len(l.Text), 400)]; runnerOutput.MatchString(start) || form.Match(start, "%sTime elapsed: %s<<< %s") {
		l.role = boilerplate
	}
	return l
}

// lastEscapedError returns the last error among the lines of a program's output that s quotes with their ends escaped, or else s.
func lastEscapedError(s string) string {
	const lineEnd = `\r\n`
	if strings.Count(s, lineEnd) < 2 || isAssertion(s) {
		return s
	}
	for _, line := range slices.Backward(strings.Split(s, lineEnd)[1:]) {
		line, _, _ = strings.Cut(line, `", "`) // the fields that follow the string
		if line = strings.TrimRight(line, `",} `); hasErrorWord(line) {
			return strings.TrimSpace(line)
		}
	}
	return s
}

// stripPrefix notes what the line's first prefix says, and returns the text after it.
func (l *Line) stripPrefix() string {
	s := l.Text
	start := s[:min(len(s), 250)]
	if m := klogPrefix.FindStringSubmatch(start); m != nil {
		l.level = levelOf(m[1])
		return s[len(m[0]):]
	}
	if bare := strings.TrimPrefix(s, "["); mask.TimeLen(bare) > 0 {
		rest := strings.TrimPrefix(strings.TrimPrefix(bare[mask.TimeLen(bare):], "]"), ":")
		if strings.HasPrefix(rest, " ") && !strings.HasPrefix(rest, " :") || strings.HasPrefix(rest, "\t") {
			return strings.TrimPrefix(rest[1:], daemonPrefix.FindString(rest[1:min(len(rest), 200)]))
		}
	}
	if m := levelPrefix.FindStringSubmatch(start); m != nil {
		l.level = levelOf(m[1] + m[2] + m[3])
		return s[len(m[0]):]
	}
	if m := placePrefix.FindStringSubmatch(start); m != nil {
		l.File = cmp.Or(m[1], m[2], m[3], m[4], l.File)
		return s[len(m[0]):]
	}
	if form.Match(s, "E  %s", "E", "E assert %s", "E %wError: %s") {
		l.Marked = true
		return s[1:]
	}
	return s
}

func levelOf(name string) level {
	switch strings.ToLower(name) {
	case "":
		return levelNone
	case "f", "fatal", "fata", "panic", "dpanic", "critical", "crit", "emerg":
		return levelFatal
	case "e", "error", "err", "err!", "severe":
		return levelError
	}
	return levelInfo
}
