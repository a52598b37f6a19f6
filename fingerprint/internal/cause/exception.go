package cause

import (
	"regexp"
	"slices"
	"strings"
)

const exceptionType = `(?:[\w$]+(?:\.|::|\\))*\w*(?:Exception|Error|Failure|Throwable|Fault)(?:\$\w+)?`

var (
	thrown = regexp.MustCompile(`^(?:Caused by: |Exception in thread ".*?" |Unhandled [Ee]xception[.:] |Uncaught |Message ?: +` +
		`|-+> |-{4,} )?((?:` + exceptionType + `)(?: \[\w+\]| \(\w+\))?(?: ?:.*)?|(?:[a-z]\w*\.){2,}[A-Z][\w$]*(?:: .*)?)$`)
	wrapper = regexp.MustCompile(`^` + exceptionType + `: (?:.* ---> )?((?:\w+\.)+\w*(?:Exception|Error)\b.*)$`)
	// exhausted matches resource exhaustion, which can occur anywhere, so that the frame means nothing.
	exhausted = regexp.MustCompile(`(?i)out ?of ?memory|MemoryError|no space left|too many open files|cannot allocate memory`)
	rubyRaise = regexp.MustCompile("^(\\S+\\.rb:\\d+:in [`'][^']*'): (.*) \\(([\\w:]+)\\)$")
)

// exception reads the stacks of the JVM, .NET, Node and Ruby, which give the
// error first and the innermost frame next.
func exception(lines []line) (finding, bool) {
	first := slices.IndexFunc(lines, func(l line) bool { return l.is(stack) })
	if at := indexOf(lines, func(s string) bool { return strings.Contains(s, ".rb:") && rubyRaise.MatchString(s) }); at >= 0 {
		m := rubyRaise.FindStringSubmatch(lines[at].text)
		top, _ := parseFrame(m[1])
		return finding{lines: []string{m[3] + ": " + m[2]}, frames: append([]frame{top}, framesOf(lines[at:])...)}, true
	}
	at := indexOf(lines, isThrown)
	// An error before it says more than a bare mention, or than "Error: exited with code 2".
	if at < 0 || (first < 0 || bareFailure.MatchString(strings.Replace(lines[at].text, ":", "", 2))) &&
		slices.ContainsFunc(lines[:at], line.isError) {
		return finding{}, false
	}
	// Of a test's several failures the first counts; of its causes, the last.
	outer := at
	for i := at + 1; i < len(lines) && (!isThrown(lines[i].text) || !lines[i-1].is(stack|boilerplate) || isInner(lines[i].text)); i++ {
		if isInner(lines[i].text) && isThrown(lines[i].text) {
			at = i
		}
	}
	message := thrown.FindStringSubmatch(lines[at].text)[1]
	for m := wrapper.FindStringSubmatch(message); m != nil; m = wrapper.FindStringSubmatch(message) {
		message = m[1]
	}
	found := finding{lines: append([]string{message}, detail(lines[at+1:])...)}
	if !exhausted.MatchString(message) {
		// An inner stack leaves out the frames that it shares with the outer.
		found.frames = append(framesOf(lines[at:]), framesOf(lines[outer:at])...)
	}
	return found, true
}

func isThrown(s string) bool {
	return thrown.MatchString(s[:min(len(s), 300)]) && thrown.MatchString(s)
}

func isInner(s string) bool {
	return strings.HasPrefix(s, "Caused by: ") || strings.HasPrefix(s, "---> ") || strings.HasPrefix(s, "----")
}

// detail returns the rest of a message that may hold blank lines, up to its stack.
func detail(lines []line) []string {
	end := slices.IndexFunc(lines, func(l line) bool { return l.is(stack) })
	if end < 0 {
		return paragraph(lines)
	}
	var texts []string
	for _, l := range lines[:end] {
		if l.role == 0 && l.level != levelInfo {
			texts = append(texts, l.text)
		}
	}
	return texts
}

var pytestPlace = regexp.MustCompile(`^(\S+\.py):\d+:(?: \w+)?$`)

// python reads a traceback, or pytest's report of one. Both give the innermost
// frame last, and the first of a chain of errors first.
func python(lines []line) (finding, bool) {
	at := slices.IndexFunc(lines, func(l line) bool { return l.marked })
	var found finding
	end := at
	if at >= 0 {
		for ; end < len(lines) && lines[end].marked; end++ {
			// "+ where 3 = len(...)" spells out values, which vary.
			if text := lines[end].text; !strings.HasPrefix(text, "+ ") && !lines[end].is(stack|boilerplate) {
				found.lines = append(found.lines, text)
			}
		}
		// The long form names each frame's file after its source.
		end = min(len(lines), end+2)
	} else {
		start := indexOf(lines, startsWith(`File "`))
		if start < 0 || !lines[start].is(stack) {
			return found, false
		}
		end = start + slices.IndexFunc(lines[start:], func(l line) bool {
			return l.role == 0 && (l.indent < lines[start].indent || lines[start].indent == 0 && isThrown(l.text))
		})
		if end < start {
			return found, false
		}
		found.lines = paragraph(lines[end:])
		if !strings.Contains(lines[end].text, "Assert") && !strings.HasSuffix(lines[end].text, ":") {
			found.lines = []string{lines[end].text} // what follows is the next program's
		}
	}
	for _, l := range slices.Backward(lines[:end]) {
		if strings.Contains(l.text, ".py:") && pytestPlace.MatchString(l.text) {
			found.frames = append(found.frames, frame{file: pytestPlace.FindStringSubmatch(l.text)[1]})
		} else if f, ok := parseFrame(l.text); ok {
			found.frames = append(found.frames, f)
		}
	}
	// A module that is missing is missing for whoever imports it first.
	if len(found.lines) > 0 && (exhausted.MatchString(found.lines[0]) || strings.Contains(found.lines[0], "No module named")) {
		_, found.path = identifyingFrames(found.frames, false, false)
		found.frames = nil
	}
	return found, true
}
