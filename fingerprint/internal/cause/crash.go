package cause

import (
	"regexp"
	"slices"
	"strings"
)

var (
	crashStart = regexp.MustCompile(`^(?:panic: |fatal error: |Traceback \(most recent call last\)|Exception in thread "` +
		`|Unhandled [Ee]xception|thread '.*' .*panicked at |WARNING: DATA RACE|DATA RACE$|=+\d+=+ ?ERROR: \w+Sanitizer)`)
	recovered = regexp.MustCompile(` \[recovered(?:, repanicked)?\]$`)
	goFile    = regexp.MustCompile(`^(\S+\.(?:go|s)):\d+`)
)

func indexOf(lines []line, match func(string) bool) int {
	return slices.IndexFunc(lines, func(l line) bool { return match(l.text) })
}

func startsWith(prefixes ...string) func(string) bool {
	return func(s string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
	}
}

// goFrames reads the first stack in lines. Each frame is a call and then its file.
func goFrames(lines []line) []frame {
	var frames []frame
	for i := 1; i < len(lines); i++ {
		call, file := lines[i-1].text, lines[i].file
		if m := goFile.FindStringSubmatch(lines[i].text); m != nil {
			file = m[1]
		}
		if open := strings.LastIndexByte(call, '('); file != "" && open > 0 && strings.HasSuffix(call, ")") {
			frames = append(frames, frame{call[:open], file})
		} else if len(frames) > 0 && (call == "" && lines[i-1].file == "" || strings.HasPrefix(call, "goroutine ")) {
			break
		}
	}
	// What stands above the last call to panic only handled it.
	for i, f := range slices.Backward(frames) {
		if f.function == "panic" {
			return frames[i+1:]
		}
	}
	return frames
}

func goPanic(lines []line) (finding, bool) {
	at := indexOf(lines, startsWith("panic: ", "fatal error: "))
	if at < 0 || lines[at].text[0] == 'f' && indexOf(lines, startsWith("goroutine ", "runtime stack:")) < 0 {
		return finding{}, false // compilers say "fatal error" too
	}
	found := finding{lines: []string{recovered.ReplaceAllString(lines[at].text, "")}, crash: true}
	// A timeout's first stack is the timer's, and memory runs out anywhere.
	if !strings.HasPrefix(found.lines[0], "panic: test timed out") && !exhausted.MatchString(found.lines[0]) {
		found.frames = goFrames(lines[at:])
	}
	return found, true
}

// goRace names a race by its two accesses, whichever of them came first.
func goRace(lines []line) (finding, bool) {
	at := indexOf(lines, func(s string) bool { return s == "DATA RACE" })
	if at < 0 {
		return finding{}, false
	}
	stacks := [][]frame{goFrames(lines[at:])}
	if second := indexOf(lines[at:], startsWith("Previous ")); second >= 0 {
		stacks = append(stacks, goFrames(lines[at+second:]))
	}
	var found finding
	var places []string
	for _, frames := range stacks {
		if i := slices.IndexFunc(frames, func(f frame) bool { return !f.isThirdParty() }); i >= 0 {
			places, found.path = append(places, frames[i].name()), max(found.path, frames[i].file)
		}
	}
	slices.Sort(places)
	found.lines = []string{strings.TrimSuffix("data race in "+strings.Join(slices.Compact(places), " and "), " in ")}
	return found, true
}

var sanitizerError = regexp.MustCompile(`^(?:=+\d+=+ ?(?:ERROR|WARNING): )?(\w+Sanitizer: .+?)` +
	`(?: on (?:unknown )?address.*| on 0x.*| \(pid=.*)?$`)

func sanitizer(lines []line) (finding, bool) {
	at := indexOf(lines, func(s string) bool { return strings.Contains(s, "Sanitizer: ") && sanitizerError.MatchString(s) })
	if at < 0 {
		return finding{}, false
	}
	return finding{lines: sanitizerError.FindStringSubmatch(lines[at].text)[1:], frames: framesOf(lines[at:]), crash: true}, true
}

// rustPanicked matches both the old form, with the message inside, and the new.
var rustPanicked = regexp.MustCompile(`^thread '.*' (?:\(\d+\) )?panicked at (?:'(.*?)(?:', (\S+?):\d+(?::\d+)?)?|(\S+?):\d+:\d+:)$`)

func rustPanic(lines []line) (finding, bool) {
	at := indexOf(lines, func(s string) bool { return strings.HasPrefix(s, "thread '") && rustPanicked.MatchString(s) })
	if at < 0 {
		return finding{}, false
	}
	m := rustPanicked.FindStringSubmatch(lines[at].text)
	found := finding{lines: append([]string{m[1]}, paragraph(lines[at+1:])...), path: m[2] + m[3]}
	if found.path != "" && !strings.Contains(strings.Join(found.lines, " "), "assert") {
		found.frames = []frame{{file: found.path}}
	}
	return found, m[1] != "" || len(found.lines) > 1
}

// paragraph returns the lines before the first that is blank, a frame or a runner's.
func paragraph(lines []line) []string {
	var texts []string
	for _, l := range lines {
		if l.role != 0 || l.level == levelInfo || bareFailure.MatchString(l.text) {
			break
		}
		texts = append(texts, l.text)
	}
	return texts
}
