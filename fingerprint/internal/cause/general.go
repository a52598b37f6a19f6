package cause

import (
	"path"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/mask"
	"github.com/dejabug/dejabug/internal/dfa"
)

// diagnostic matches how compilers and linters start an error.
var diagnostic = dfa.MustCompile(`^(?:--> |e: )?((?:[A-Za-z]:)?[\w./\\@+-]+\.[A-Za-z]\w{0,5})(?::\d+|\(\d+[,)]|:\[\d+,|: \(\d+,)`)

// IsMessage reports whether the line is plain, and says more than that something failed.
func (l Line) IsMessage() bool { return l.role == 0 && !bareFailure.MatchString(l.Text) }

// IsError reports whether the line is a message that has the level or the wording of an error.
func (l Line) IsError() bool {
	return l.IsMessage() && l.level != levelInfo && (l.level >= levelError || hasErrorWord(l.Text) || diagnostic.MatchString(l.Text))
}

// general reads a block of no known format. The cause starts at the first line
// that looks like an error; what was logged before it is ignored.
func general(lines []Line) (Parts, bool) {
	at := -1
	for _, wanted := range []func(Line) bool{
		func(l Line) bool { return l.level == levelFatal && l.IsMessage() },
		Line.IsError,
		func(l Line) bool { return l.IsMessage() && l.level != levelInfo },
		Line.IsMessage,
		func(l Line) bool { return l.role == 0 },
		func(l Line) bool { return l.Text != "" },
	} {
		if at = slices.IndexFunc(lines, wanted); at >= 0 {
			break
		}
	}
	if at < 0 {
		return Parts{}, false
	}
	// go test prints a test's logs and its errors alike, and the errors come last.
	if at+1 < len(lines) && !lines[at].IsError() && strings.HasSuffix(lines[at].File, "_test.go") {
		for i := at; i < len(lines); i++ {
			if lines[i].File != "" && lines[i].IsMessage() {
				at = i
			}
		}
	}
	// The author's description stands right above the values compared.
	if above := lines[max(at-1, 0)]; side.MatchString(lines[at].Text) && lines[at].File == "" && above.IsMessage() && !above.IsInfo() {
		at = max(at-1, 0)
	}
	head, read := withDetail(lines[at].Text, lines[at:])
	found := Parts{Lines: []string{head}, Frames: Frames(lines[at:])}
	// A message that stands alone needs no more; what follows it varies.
	complete := read > 1 || at+1 == len(lines) ||
		SpecificWords(mask.String(head), 6) == 6 && !isHeading(head) && !isWrapper(head) && !side.MatchString(lines[at+1].Text)
	for _, l := range lines[at+1:] {
		if complete || l.File != "" && l.Text != "" && !l.IsError() || l.is(stack) && len(found.Frames) > 0 {
			break
		}
		if l.IsMessage() && l.level != levelInfo {
			found.Lines = append(found.Lines, l.Text)
		}
	}
	found.Locate(lines)
	return found, true
}

// Locate notes the source file that the lines name. Where it is code that many
// tests share, it tells one terse message from another as a frame would.
func (f *Parts) Locate(lines []Line) {
	for _, l := range lines {
		if l.File != "" {
			f.Path = l.File
			if text := mask.String(strings.Join(f.Lines, "\n")); len(f.Frames) == 0 && Vague(text) && SpecificWords(text, 1) > 0 {
				f.Frames = []Frame{{File: path.Base(l.File)}}
			}
			return
		}
		mayName := (l.role == 0 || strings.HasPrefix(l.Text, "--> ")) && l.level != levelInfo
		if m := diagnostic.FindStringSubmatch(l.Text); m != nil && mayName && !mask.IsHost(m[1]) {
			f.Path = m[1]
			return
		}
	}
}
