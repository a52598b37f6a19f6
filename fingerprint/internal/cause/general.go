package cause

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/mask"
)

var (
	// diagnostic matches how compilers and linters start an error.
	diagnostic = regexp.MustCompile(`^(?:--> |e: )?((?:[A-Za-z]:)?[\w./\\@+-]+\.[A-Za-z]\w{0,5})(?::\d+|\(\d+[,)]|:\[\d+,|: \(\d+,)`)
	// Bazel names the action that happened to meet a fault of its own.
	bazelAction = regexp.MustCompile(`^\S*BUILD(?:\.bazel)?:\d+:\d+: .*? failed: ([^(].*)$`)
	helpLink    = regexp.MustCompile(` -> \[Help \d+\]$`)
)

// introduces reports whether a line leaves its message to the next, as
// "Main.hs:4:1: error: [-Wunused-imports]" does.
func introduces(s string) bool {
	if i := strings.LastIndex(s, ": ["); i >= 0 && strings.HasSuffix(s, "]") && strings.HasSuffix(s[:i], "error") {
		return true
	}
	return strings.HasSuffix(s, ":")
}

func (l line) isMessage() bool { return l.role == 0 && !bareFailure.MatchString(l.text) }

func (l line) isError() bool {
	return l.isMessage() && l.level != levelInfo && (l.level >= levelError || hasErrorWord(l.text) || diagnostic.MatchString(l.text))
}

// general reads a block of no known format. The cause starts at the first line
// that looks like an error; what was logged before it is ignored.
func general(lines []line) (finding, bool) {
	at := -1
	for _, wanted := range []func(line) bool{
		line.isError,
		func(l line) bool { return l.isMessage() && l.level != levelInfo },
		line.isMessage,
		func(l line) bool { return l.role == 0 },
		func(l line) bool { return l.text != "" },
	} {
		if at = slices.IndexFunc(lines, wanted); at >= 0 {
			break
		}
	}
	if at < 0 {
		return finding{}, false
	}
	// go test prints a test's logs and its errors alike, and the errors come last.
	if !lines[at].isError() && strings.HasSuffix(lines[at].file, "_test.go") {
		for i := at; i < len(lines); i++ {
			if lines[i].file != "" && lines[i].isMessage() {
				at = i
			}
		}
	}
	head := helpLink.ReplaceAllString(lines[at].text, "")
	found := finding{lines: []string{bazelAction.ReplaceAllString(head, "$1")}, frames: framesOf(lines[at:])}
	// A message that stands alone needs no more; what follows it varies.
	complete := hasSpecificWords(mask.String(head), 6) && !introduces(head)
	for _, l := range lines[at+1:] {
		if complete || l.file != "" && l.text != "" && !l.isError() || l.is(stack) && len(found.frames) > 0 {
			break
		}
		if l.isMessage() && l.level != levelInfo {
			found.lines = append(found.lines, l.text)
		}
	}
	found.locate(lines)
	return found, true
}

// locate notes the source file that the lines name. Where it is code that many
// tests share, it tells one terse message from another as a frame would.
func (f *finding) locate(lines []line) {
	for _, l := range lines {
		if l.file != "" {
			f.path = l.file
			if text := mask.String(strings.Join(f.lines, "\n")); len(f.frames) == 0 && Vague(text) && hasSpecificWords(text, 1) {
				f.frames = []frame{{file: path.Base(l.file)}}
			}
			return
		}
		if m := diagnostic.FindStringSubmatch(l.text); m != nil && l.role == 0 && l.level != levelInfo && !mask.IsHost(m[1]) {
			f.path = m[1]
			return
		}
	}
}
