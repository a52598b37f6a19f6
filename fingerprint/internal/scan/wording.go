package scan

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// The weights of guesses: how strongly a line's wording says that it is the cause.
const (
	WeakWord   = 25 // a word that errors use, and so does much else
	ErrorWord  = 38 // says that something failed, or cannot be done
	ErrorLabel = 50 // is marked as an error, or is the system's own message
	Exception  = 56 // an exception, or is marked as fatal
	StackTrace = 62 // an exception with its stack

	// killedWeight is for a line that says only that a process was killed or timed out.
	killedWeight = 45
	// warningPenalty is taken off a line that also has a word such as "warning" or "retrying".
	warningPenalty = 22
	// routinePenalty is taken off a line that was logged as information, so that only the system's own messages are left.
	routinePenalty = 30
)

var wordingCues = []string{
	"error", "fail", "fatal", "panic", "exception", "cannot", "can't", "could not", "couldn't", "unable", "not found", "no such", "denied",
	"refused", "no space", "out of memory", "killed", "segmentation", "abort", "timed out", "undefined ref", "core dumped", "err!",
	`"level":50`, `"level":60`, "critical", "unbound var", "not defined", "错误", "失败", "エラー", "失敗", "오류", "실패", "Ошибка", "ошибка",
}

// foreignWords say "error" or "failed" in scripts other than the Latin one.
var foreignWords = []string{"错误", "錯誤", "失败", "失敗", "エラー", "오류", "실패", "Ошибка", "ошибка", "ОШИБКА"}

// readWording records a line that no reader took, if its wording suggests an error.
func (r *Recorder) readWording(n int, line string) {
	if n <= r.continued {
		return
	}
	text := form.Trim(form.Untag(line))
	weight := weigh(form.Trim(line), text)
	if n == r.lines.annotated && text != "" {
		weight = max(weight, ErrorLabel)
	}
	message := ""
	if r.inTail && weight < ErrorLabel && r.analyzer.headsDiagnostic(n, text) {
		weight, message = ErrorLabel, text
	}
	if weight <= 0 {
		return
	}
	shape := ShapeOf(line)
	if r.Repeats(shape, n) || IsBoilerplate(text) || IsCommand(line) || IsStepEnd(line) || IsFrame(text) ||
		isCount(text) || isQuotedSource(text) || isAdvice(text) {
		return
	}
	f := r.analyzer.message(n, weight)
	f.Message, f.Shape = cmp.Or(message, f.Message), shape
	switch exit, ok := parseExit(text); {
	case ok && exit.killed():
		f.Weight = killedWeight
	case ok && f.End == n:
		return
	}
	r.AddGuess(f)
}

// A phrase is wording that suggests an error, by its first word.
type phrase struct {
	rest   string // what must follow that word
	weight int
}

var phrases = func() map[string][]phrase {
	index := map[string][]phrase{}
	for weight, list := range map[int][]string{
		ErrorLabel: {
			"command not found", "no such file or directory", "permission denied", "no space left", "out of memory", "segmentation fault",
			"core dumped", "connection refused", "undefined reference", "access violation", "bus error", "illegal instruction",
			"syntax error", "cannot allocate memory", "is not recognized as", "too many open files", "assertion failed",
			"unbound variable", "sigsegv", "sigbus", "sigill", "sigfpe", "operation not permitted", "read-only file system",
			"address already in use", "quota exceeded",
		},
		ErrorWord: {
			"failed", "failure", "fails", "cannot", "can't", "could not", "couldn't", "unable to", "not found", "no such", "denied",
			"refused", "timed out", "killed", "aborted", "aborting", "error", "fatal", "fail", "deadline exceeded", "does not exist",
			"not installed", "not defined", "limit exceeded", "unreachable", "rejected", "timeout exceeded",
		},
		WeakWord: {
			"errors", "failures", "failing", "exception", "panic", "invalid", "missing", "unexpected", "expected", "unknown",
			"unrecognized", "unsupported", "undefined", "illegal", "mismatch", "conflict", "forbidden", "unauthorized", "broken",
			"incorrect", "must", "timeout",
		},
		-warningPenalty: {
			"warning", "warn", "deprecated", "deprecation", "retrying", "ignored", "ignoring", "skipping", "skipped", "optional", "debug",
			"info", "notice", "note", "should", "falling back",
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

// notErrors are the starts of lines that name an error without being one.
var notErrors = form.NewSet([]string{
	"ok %s", "PASS%s", "✓%s", "✔%s", "√%s", "--- PASS%s", "--- SKIP%s", "=== %w %s", "SKIP%s", "XFAIL%s", "checking %s", "Checking %s",
	"-- Performing Test %s", "-- Looking for %s", "Compiling %s", "Downloading %s", "Downloaded %s", "Installing %s", "Unpacking %s",
	"Setting up %s", "Selecting %s", "Get:%d %s", "Running %s", "go: downloading %s", "echo %s", "export %s", "STEP: %s", "test %s ... ok",
	"- %s", "#%s", "//%s", "if %s", "npm WARN%s", "npm warn%s", "HEAD is now at %s", "Commit message: %s",
})

// weigh scores the wording of a line; text is the line without its tag. A line with no error word scores 0.
func weigh(line, text string) int {
	if notErrors.Match(text) && !form.Match(line, "[ERROR]%s", "[error]%s") || strings.HasSuffix(text, "PASSED") ||
		strings.HasSuffix(text, "... ok") {
		return 0
	}
	weight, isWarning, words := label(line), false, 0
	var lower [16]byte
	for i := 0; i < len(line); i++ {
		if !form.IsLetter(line[i]) {
			continue
		}
		start := i
		for i < len(line) && (form.IsLetter(line[i]) || line[i] == '\'' && i+1 < len(line) && line[i+1] == 't') {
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
				isWarning = isWarning || weight < ErrorLabel
			case !negated(line[:start], rest):
				weight = max(weight, p.weight+labelBonus(line[start:i], rest, words))
			}
		}
	}
	switch {
	case isRoutine(line):
		weight -= routinePenalty
	case isWarning:
		weight -= warningPenalty
	}
	if weight < WeakWord-warningPenalty/2 || text == "" {
		return 0
	}
	return weight
}

// isRoutine reports whether a logger printed line at a level below warning.
func isRoutine(line string) bool {
	return form.Match(line, "I%d %d:%s") || strings.Contains(line, "vel") &&
		form.Match(line, "%slevel=info %s", "%slevel=INFO %s", "%slevel=debug %s", `{%s"level":"info"%s`, `{%s"level":"INFO"%s`,
			`{%s"level":30,%s`)
}

// label scores the severity that a logger put at the start of a line.
func label(line string) int {
	structured := strings.Contains(line, "vel") // of "level", whose first letter is too common to search for
	switch {
	case form.Match(line, "Expected %s", "expected %s", "Expected: %s", "expected: %s"):
		return ErrorWord
	case form.Match(line, "%w: line %d: %s", "%wsh: %d: %s"): // a shell
		return ErrorWord + 4
	case form.Match(line, "F%d %d:%s", "FATA[%s", "panic: %s") ||
		structured && form.Match(line, "%slevel=fatal%s", `{%s"level":"fatal"%s`, `{%s"level":60,%s`):
		return Exception
	case form.Match(line, "%wError: %s", "%w %wError: %s", "thread %s panicked at %s", "CONFLICT (%s", "E: %s", "ERRO[%s", "ERR! %s",
		"%w ERR! %s", "! %s"):
		return ErrorLabel
	case form.Match(line, "E%d %d:%s") || structured && form.Match(line, "%slevel=error%s", `{%s"level":"error"%s`, `{%s"level":50,%s`):
		return ErrorWord + 4 // servers log these and go on
	case strings.ContainsFunc(line, func(r rune) bool { return r >= 'Ѐ' && unicode.IsLetter(r) }):
		for _, word := range foreignWords {
			if _, after, ok := strings.Cut(line, word); ok && form.Match(after, ":%s", "：%s", "]%s") {
				return ErrorLabel
			} else if ok {
				return ErrorWord
			}
		}
	}
	return 0
}

// labelBonus is what a word gains by standing as a label, as in "error:" and "[FATAL]".
func labelBonus(word, rest string, place int) int {
	const early = 6 // words: after a program's name, a path or a date
	fatal := strings.EqualFold(word, "fatal")
	if place > early || !fatal && !strings.EqualFold(word, "error") {
		return 0
	}
	if place > 1 && !unicode.IsUpper(rune(word[1])) && !strings.HasPrefix(rest, ":") && !strings.HasPrefix(rest, "]") {
		return 0
	}
	if fatal {
		return Exception - ErrorWord
	}
	return ErrorLabel - ErrorWord
}

// inName reports whether line[start:end] is part of a path, flag or identifier.
func inName(line string, start, end int) bool {
	if start > 0 && strings.IndexByte("/\\_-.$@<", line[start-1]) >= 0 && !strings.HasSuffix(line[:start], "..") {
		return true
	}
	if end == len(line) {
		return false
	}
	return strings.IndexByte("/\\_(>", line[end]) >= 0 || form.IsDigit(line[end]) ||
		(line[end] == '.' || line[end] == '-') && end+1 < len(line) && form.IsLetter(line[end+1])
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
	return value == "0" || form.Match(value, "0,%s", "0 %s", "<nil>%s", "nil%s", "null%s", "false%s", "none%s", "None%s")
}
