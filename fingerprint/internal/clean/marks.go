package clean

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// Unstamp drops the time stamps that CI systems and container tools put before each line.
func Unstamp(line string) string {
	for range 4 { // a runner's stamp, and those of what it runs
		n := stampedLen(line)
		if n == 0 {
			break
		}
		line = line[n:]
	}
	return line
}

func stampedLen(s string) int {
	if s == "" {
		return 0
	}
	switch c := s[0]; {
	case isDigit(c):
		if n := stampLen(s); n > 0 {
			return afterStamp(s, n)
		}
	case c == '[':
		// Taskcluster names the source before the stamp: "[task 2026-03-02T10:00:00.000Z]".
		name := len(s) - len(strings.TrimLeft(s[1:], "abcdefghijklmnopqrstuvwxyz"))
		if name > 1 && shaped(s[name:], " 0000-00-00") {
			name++
		}
		if n := name + stampLen(s[name:]); n > name && strings.HasPrefix(s[n:], "]") {
			return afterStamp(s, n+1)
		}
		return 0
	}
	// gh run view --log: "job<tab>step<tab>stamp".
	if tab := strings.IndexByte(s, '\t'); tab > 0 {
		if _, rest, ok := strings.Cut(s[tab+1:], "\t"); ok && shaped(rest, "0000-00-00T00:00:00.0000000Z") {
			return len(s) - len(rest)
		}
	}
	return 0
}

// stampLen returns the length of the RFC 3339 time or time of day that s starts with.
func stampLen(s string) int {
	n := 0
	if shaped(s, "0000-00-00T") || shaped(s, "0000-00-00 00:00:00]") || shaped(s, "0000-00-00 00:00:00.000Z]") {
		n = len("2006-01-02T")
	}
	if !shaped(s[n:], "00:00:00") {
		return 0
	}
	n += len("15:04:05")
	if shaped(s[n:], ".0") {
		n += 1 + digits(s[n+1:])
	}
	switch rest := s[n:]; {
	case shaped(rest, "Z"):
		n++
	case shaped(rest, "+00:00"), shaped(rest, "-00:00"):
		n += len("+07:00")
	case shaped(rest, "+0000"), shaped(rest, "-0000"):
		n += len("+0700")
	}
	return n
}

// afterStamp returns where the text starts after a stamp of n bytes, or 0 if the stamp is part of it.
func afterStamp(s string, n int) int {
	switch rest := s[n:]; {
	case rest == "", rest == ":":
		return len(s)
	case gitLabStream(rest):
		return min(n+len(" 01O "), len(s))
	case strings.HasPrefix(rest, " stdout F "), strings.HasPrefix(rest, " stderr F "): // a container runtime's file
		return n + len(" stdout F ")
	case form.Match(rest, "     INFO -%s", "  WARNING -%s", "    ERROR -%s", " CRITICAL -%s"): // mozharness, before all that it runs
		text := strings.TrimPrefix(strings.TrimPrefix(rest[len("     INFO -"):], " "), " ")
		return len(s) - len(text)
	case strings.HasPrefix(rest, ": "):
		return n + 2
	case rest[0] == ' ':
		return n + 1
	}
	return 0
}

// gitLabStream reports whether s starts with the stream that GitLab names after its stamp, such as " 01O ".
func gitLabStream(s string) bool {
	return len(s) >= 4 && s[0] == ' ' && isHex(s[1]) && isHex(s[2]) && (s[3] == 'O' || s[3] == 'E') &&
		(len(s) == 4 || s[4] == ' ' || s[4] == '+')
}

// Continuation returns the text of a raw line that GitLab marks as the rest of the line before.
func Continuation(raw []byte) ([]byte, bool) {
	const stamp = len("2006-01-02T15:04:05.000000Z")
	if len(raw) < stamp+5 || raw[stamp+4] != '+' || raw[stamp-1] != 'Z' || !gitLabStream(string(raw[stamp:stamp+5])) {
		return nil, false
	}
	return raw[stamp+5:], true
}

// ownLines start the lines that a runner writes for its own use.
var ownLines = []string{
	"travis_fold:", "travis_time:", "section_start:", "section_end:", "[Pipeline] ", "##teamcity[", "##vso[",
	"##[group]", "##[endgroup]", "##[section]", "##[debug]", "##[command]", "[command]", "::group::", "::endgroup::",
	"^^^ +++", "~~~ ",
}

// Unmark drops a runner's annotation from a line, or the whole line if it is the runner's own.
func Unmark(line string) (string, bool) {
	if line == "" || strings.IndexByte("ts[#:^~", line[0]) < 0 {
		return line, true
	}
	if slices.ContainsFunc(ownLines, func(own string) bool { return strings.HasPrefix(line, own) }) {
		return "", false
	}
	if rest, ok := strings.CutPrefix(line, "##[error]"); ok {
		return rest, true
	}
	// Output that was saved before the runner saw it has the command itself, with its line ends escaped.
	if rest, ok := strings.CutPrefix(line, "::error"); ok {
		if properties, message, ok := strings.Cut(rest, "::"); ok {
			first, _, _ := strings.Cut(message, "%0A")
			if f, ok := form.Parse(properties+",", " file=%w,line=%w,%s"); ok && first != "" && !strings.Contains(first, f[0]) {
				first = f[0] + ":" + f[1] + ": " + first
			}
			return first, true
		}
	}
	if rest, ok := strings.CutPrefix(line, "##[warning]"); ok {
		return "Warning: " + rest, true
	}
	return line, true
}

// shaped reports whether s starts like shape, in which 0 stands for any digit.
func shaped[T string | []byte](s T, shape string) bool {
	if len(s) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if s[i] != shape[i] && (shape[i] != '0' || !isDigit(s[i])) {
			return false
		}
	}
	return true
}

func digits[T string | []byte](s T) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

func isDigit(b byte) bool { return b-'0' <= 9 }
func isHex(b byte) bool   { return isDigit(b) || b-'a' <= 5 }
