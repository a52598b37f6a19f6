package cause

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/mask"
)

var (
	// diagnostic matches how compilers and linters start a complaint.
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

func (l line) speaks() bool { return l.role == 0 && !closing.MatchString(l.text) }

func (l line) isTrouble() bool {
	return l.speaks() && l.level != levelInfo && (l.level >= levelError || tellsOfTrouble(l.text) || diagnostic.MatchString(l.text))
}

// general reads a block of no known format. The cause starts at the first line
// that tells of trouble; what was logged before it is chatter.
func general(lines []line) (finding, bool) {
	at := -1
	for _, wanted := range []func(line) bool{
		line.isTrouble,
		func(l line) bool { return l.speaks() && l.level != levelInfo },
		line.speaks,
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
	// go test prints what a test logged like what it complained of, which comes last.
	if !lines[at].isTrouble() && strings.HasSuffix(lines[at].file, "_test.go") {
		for i := at; i < len(lines); i++ {
			if lines[i].file != "" && lines[i].speaks() {
				at = i
			}
		}
	}
	head := helpLink.ReplaceAllString(lines[at].text, "")
	found := finding{lines: []string{bazelAction.ReplaceAllString(head, "$1")}, frames: framesOf(lines[at:])}
	// A message that stands alone needs no more; what follows it varies.
	complete := says(mask.String(head), 6) && !introduces(head)
	for _, l := range lines[at+1:] {
		if complete || l.file != "" && l.text != "" && !l.isTrouble() || l.is(stack) && len(found.frames) > 0 {
			break
		}
		if l.speaks() && l.level != levelInfo {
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
			if text := mask.String(strings.Join(f.lines, "\n")); len(f.frames) == 0 && Vague(text) && says(text, 1) {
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
