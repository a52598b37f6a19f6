package extract

import "strings"

// How much a line's wording says that it is the cause.
const (
	hinted   = 25 // a word that errors use, and so does much else
	worded   = 38 // says that something failed, or cannot be done
	labelled = 50 // is marked as an error, or is the system's own message
	thrown   = 56 // an exception, or is marked as fatal
	traced   = 62 // an exception with its stack

	// doubt is taken off a line that also speaks of a warning or of going on.
	doubt = 22
)

// looseError weighs a line that is in no format that a reader knows.
var looseError = reader{
	cues: []string{
		"error", "fail", "fatal", "panic", "exception", "cannot", "can't", "could not", "couldn't", "unable", "not found", "no such", "denied",
		"refused", "no space", "out of memory", "killed", "segmentation", "abort", "timed out", "undefined ref", "core dumped", "err!", "critical",
	},
	read:   readLoose,
	lesser: true,
}

func readLoose(s *scan, n int, line string) bool {
	if n <= s.continued {
		return false
	}
	text := trim(untag(line))
	weight := weigh(trim(line), text)
	if n == s.annotated && text != "" {
		weight = max(weight, labelled)
	}
	if weight <= 0 {
		return false
	}
	shape := shapeOf(line)
	if s.repeats(shape, n) {
		return true
	}
	if isEcho(text) || isCommand(line) || isClosing(line) || isFrame(text) {
		return false
	}
	end := s.continuation(n)
	return s.addLoose(Finding{Line: n, End: end, Focus: s.untagged(n, end), weight: weight, shape: shape})
}

// continuation returns the last line of the message that starts at line n.
func (s *scan) continuation(n int) int {
	const most = 15
	line := untag(s.line(n))
	depth, end := indent(line), n
	if strings.HasSuffix(line, ":") && !isClosing(s.line(s.next(n))) && s.bare(s.next(n)) != "" {
		end = s.next(n)
	}
	for end-n < most {
		more := untag(s.line(end + 1))
		if more == "" || indent(more) <= depth && !like(more, "Expected", "to %s") {
			break
		}
		end++
	}
	return end
}

// A phrase is wording that speaks of an error, by its first word.
type phrase struct {
	rest   string // what must follow that word
	weight int
}

var phrases = func() map[string][]phrase {
	index := map[string][]phrase{}
	for weight, list := range map[int][]string{
		labelled: {
			"command not found", "no such file or directory", "permission denied", "no space left", "out of memory", "segmentation fault",
			"core dumped", "connection refused", "undefined reference", "access violation", "bus error", "illegal instruction", "syntax error",
			"cannot allocate memory", "is not recognized as", "too many open files", "assertion failed",
		},
		worded: {
			"failed", "failure", "fails", "cannot", "can't", "could not", "couldn't", "unable to", "not found", "no such", "denied", "refused",
			"timed out", "killed", "aborted", "aborting", "error", "fatal", "fail", "deadline exceeded", "does not exist", "not installed",
		},
		hinted: {
			"errors", "failures", "failing", "exception", "panic", "invalid", "missing", "unexpected", "expected", "unknown", "unrecognized",
			"unsupported", "undefined", "illegal", "mismatch", "conflict", "forbidden", "unauthorized", "broken", "incorrect", "must", "timeout",
		},
		-doubt: {
			"warning", "warn", "deprecated", "deprecation", "retrying", "ignored", "ignoring", "skipping", "skipped", "optional", "debug", "info", "notice",
			"note", "should", "falling back",
		},
	} {
		for _, text := range list {
			word, _, _ := strings.Cut(text, " ")
			index[word] = append(index[word], phrase{text[len(word):], weight})
		}
	}
	return index
}()

// phraseLengths has, for each first letter, a bit for the length of each word in phrases. It spares most look-ups.
var phraseLengths = func() (lengths [256]uint32) {
	for word := range phrases {
		lengths[word[0]] |= 1 << len(word)
	}
	return lengths
}()

// healthy are the starts of lines that name an error without being one.
var healthy = newFormSet([]string{
	"ok %s", "PASS%s", "✓%s", "✔%s", "√%s", "--- PASS%s", "--- SKIP%s", "=== %w %s", "SKIP%s", "XFAIL%s", "checking %s", "Checking %s", "-- Performing Test %s",
	"-- Looking for %s", "Compiling %s", "Downloading %s", "Downloaded %s", "Installing %s", "Unpacking %s", "Setting up %s", "Selecting %s", "Get:%d %s",
	"Running %s", "go: downloading %s", "echo %s", "export %s", "STEP: %s", "test %s ... ok", "- %s", "#%s", "//%s", "if %s", "npm WARN%s", "npm warn%s",
	"HEAD is now at %s", "Commit message: %s",
})

// weigh scores the wording of a line; text is the line without its tag. A line that speaks of no error scores 0.
func weigh(line, text string) int {
	if healthy.has(text) && !like(line, "[ERROR]%s", "[error]%s") || strings.HasSuffix(text, "PASSED") || strings.HasSuffix(text, "... ok") {
		return 0
	}
	weight, doubted, words := label(line), false, 0
	var lower [16]byte
	for i := 0; i < len(line); i++ {
		if !isLetter(line[i]) {
			continue
		}
		start := i
		for i < len(line) && (isLetter(line[i]) || line[i] == '\'' && i+1 < len(line) && line[i+1] == 't') {
			i++
		}
		if words++; i-start > len(lower) || phraseLengths[line[start]|0x20]>>(i-start)&1 == 0 || inName(line, start, i) {
			continue
		}
		for j := start; j < i; j++ {
			lower[j-start] = line[j] | 0x20
		}
		for _, p := range phrases[string(lower[:i-start])] {
			switch rest := line[i:]; {
			case len(rest) < len(p.rest) || !strings.EqualFold(rest[:len(p.rest)], p.rest):
			case p.weight < 0:
				doubted = doubted || weight < labelled
			case !negated(line[:start], rest):
				weight = max(weight, p.weight+emphasis(line[start:i], rest, words))
			}
		}
	}
	if doubted {
		weight -= doubt
	}
	if weight < hinted-doubt/2 || text == "" {
		return 0
	}
	return weight
}

// label scores the severity that a logger put at the start of a line.
func label(line string) int {
	structured := strings.Contains(line, "vel") // of "level", whose first letter is too common to search for
	switch {
	case like(line, "F%d %d:%s", "FATA[%s") || structured && like(line, "%slevel=fatal%s", `{%s"level":"fatal"%s`):
		return thrown
	case like(line, "E: %s", "ERRO[%s", "ERR! %s", "%w ERR! %s", "! %s"):
		return labelled
	case like(line, "E%d %d:%s") || structured && like(line, "%slevel=error%s", `{%s"level":"error"%s`):
		return worded + 4 // servers log these and go on
	}
	return 0
}

// emphasis is what a word gains by standing as a label, as in "error:" and "[FATAL]".
func emphasis(word, rest string, place int) int {
	const early = 6 // words: after a program's name, a path or a date
	fatal := strings.EqualFold(word, "fatal")
	if place > early || !fatal && !strings.EqualFold(word, "error") {
		return 0
	}
	if place > 1 && !isUpper(word[1]) && !strings.HasPrefix(rest, ":") && !strings.HasPrefix(rest, "]") {
		return 0
	}
	if fatal {
		return thrown - worded
	}
	return labelled - worded
}

// inName reports whether line[start:end] is part of a path, flag or identifier.
func inName(line string, start, end int) bool {
	if start > 0 && strings.IndexByte("/\\_-.$@<", line[start-1]) >= 0 && !strings.HasSuffix(line[:start], "..") {
		return true
	}
	if end == len(line) {
		return false
	}
	return strings.IndexByte("/\\_(>", line[end]) >= 0 || isDigit(line[end]) ||
		(line[end] == '.' || line[end] == '-') && end+1 < len(line) && isLetter(line[end+1])
}

// negated reports whether a word between before and after counts nothing, as in "0 failed" and "errors: 0".
func negated(before, after string) bool {
	for _, none := range []string{" 0 ", " no ", " No ", "without "} {
		if strings.HasSuffix(before, none) || before == none[1:] {
			return true
		}
	}
	value := strings.TrimLeft(after, `":= `)
	if len(value) == len(after) || !strings.ContainsAny(after[:len(after)-len(value)], ":=") {
		return false
	}
	return value == "0" || like(value, "0,%s", "0 %s", "<nil>%s", "nil%s", "null%s", "false%s", "none%s", "None%s")
}
