// Package title formats a masked failure as an issue's title.
package title

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
)

const (
	maxLen     = 110
	maxSubject = 50 // unless the cause leaves more
)

// Of returns the title for a masked subject and message. The cause's text gives
// the frame that is named where there is room.
func Of(subject, message, text string) string {
	subject = shortSubject(subject)
	parts := clauses(message)
	room := maxLen
	if subject != "" {
		room -= min(length(subject), maxSubject) + len(": ")
	}
	summary := fit(parts, room)
	if _, frames, ok := strings.Cut(text, "\n"+cause.FramePrefix); ok {
		frame, _, _ := strings.Cut(frames, "\n")
		if in := " in " + qualified.ReplaceAllString(plain(mask.String(frame)), "$1"); summary != "" && length(summary+in) <= room {
			summary += in
		}
	}
	if subject == "" || summary == "" {
		return cut(subject+summary, maxLen)
	}
	return cut(subject, maxLen-length(summary)-len(": ")) + ": " + summary
}

var (
	tags      = regexp.MustCompile(`(?:^[\w-]+\.|^|\s)(?:\[[^\]]*\])+`)
	qualified = regexp.MustCompile(`\b(?:[a-z][a-z0-9_]*\.){2,}([A-Z])`)
	javaType  = regexp.MustCompile(`\b(?:\w+\.)+(\w+(?:Exception|Error|Failure))\b`)
	locator   = regexp.MustCompile(`^[a-z][a-z0-9-]*/([^/]+)$`)
)

// shortSubject drops what a subject says twice or says of many.
func shortSubject(subject string) string {
	subject = qualified.ReplaceAllString(plain(subject), "$1")
	if words := strings.Fields(subject); len(words) > 0 && locator.MatchString(words[0]) && !strings.Contains(subject, `"`) {
		return component(words)
	}
	if bare := strings.TrimSpace(tags.ReplaceAllString(subject, "")); length(subject) > maxSubject && bare != "" {
		subject = bare
	}
	if i := strings.LastIndexByte(subject, '/'); length(subject) > maxSubject && strings.Contains(subject[i+1:], "::") {
		subject = subject[i+1:]
	}
	return subject
}

// component shortens a monitor's locator: the namespace is left out where a pod or
// the like says more, and so is a name that another repeats.
func component(words []string) string {
	var names []string
	for _, word := range words {
		key, name, ok := strings.Cut(word, "/")
		switch {
		case !ok:
			names = append(names, word)
		case key == "connection":
			names = append(names, "("+name+" connections)")
		case key == "ns" && len(words) > 1 && !strings.Contains(name, "e2e"):
		case key == "container" && len(names) > 0:
			if pod := &names[len(names)-1]; strings.HasSuffix(*pod, name) {
				continue
			} else if length(*pod+name) < maxSubject {
				*pod += "/" + name
			}
		default:
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

const volatile = `<(?:time|duration|size|n|id|host|version|query|cut|masked)>`

// rewrites take the placeholders out of a message, with the words that only lead up to them.
var rewrites = []struct {
	re *regexp.Regexp
	to string
}{
	{regexp.MustCompile(`(?:[a-z]+://)(?:` + volatile + `|[^\s/"]+)[^\s"')]{30,}|[a-z]+://<host>[^\s"')]*`), "<host>"},
	{regexp.MustCompile(`<dir>[/\\]?`), ""},
	{regexp.MustCompile(`(?::\[?<n>(?:,<n>\])?|\(<n>,<n>\))+`), ""},
	{regexp.MustCompile(`\b[\w.-]+="?` + volatile + `"?,?`), ""},
	{regexp.MustCompile(`([\w>])(?:[-_.@/]?` + volatile + `)+`), "$1"},
	{regexp.MustCompile(`(?i)(expected|was|got|want|actual|equal|to be|==|!=|assert)(:? ?[<\[]?)<n>`), "$1${2}N"},
	{regexp.MustCompile(`<n>( (?:==|!=))`), "N$1"},
	{regexp.MustCompile(`(?:\b(?:after|within|in|for|at|on|to|from|of|took|since|expected|has) )?"?` +
		volatile + `(?:[-_./>]+` + volatile + `)*"?(?:$|([:,;.)\]])| (expected|has)\b)`), "$1 $2"},
	{regexp.MustCompile(`"?` + volatile + `[-_./%]?"?`), ""},
	{regexp.MustCompile(`\(\W*\)|\[\W*\]|""|''|<>`), ""},
	{regexp.MustCompile(`\s+([:,;.)\]])(\s|$)`), "$1$2"},
}

// plain returns masked text as a person would quote it.
func plain(s string) string {
	s = strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if strings.Contains(s, "<") {
		for _, r := range rewrites {
			s = r.re.ReplaceAllString(s, r.to)
		}
	}
	return strings.Trim(clip.Spaces(s), " :,;-")
}

var (
	clauseEnd = regexp.MustCompile(`: \[?|; |\. |"\) `)
	// An API's answer says what matters in its message, and gRPC's after "desc".
	envelope = regexp.MustCompile(`\{.*"message": ?"((?:[^"\\]|\\.)*)".*\}`)
	rpcCode  = regexp.MustCompile(`rpc error: code = \w+ desc = `)
	// dump matches the fields that an object prints after its name.
	dump = regexp.MustCompile(`(\w)(?:\[[^\[\]]*,[^\[\]]*\]|\{[^{}]*\})`)
	// dangling matches the words that led up to something volatile.
	dangling = regexp.MustCompile(`(?: (?:has|for|at|after|from|of|with|=))+(?:, retrying)?$`)
	// empty matches a clause that only passes an error on.
	empty = regexp.MustCompile(`(?i)^(?:error|err|fatal|failed|rpc error|(?:get|post|put|patch|delete|head|connect)` +
		`|(?:read|write)(?: tcp| udp)?|retrying)?\W*$`)
	// faultWords matches a clause that says what was wrong, and not just what was tried.
	faultWords = regexp.MustCompile(`(?i)mismatch|refused|reset|denied|not found|no such|no space|missing|invalid|unauthori` +
		`|forbidden|conflict|out of memory|timed out|exceeded|\bnot\b`)
)

// clauses splits a chain of wrapped errors.
func clauses(message string) []string {
	message = javaType.ReplaceAllString(plain(message), "$1")
	message = rpcCode.ReplaceAllString(envelope.ReplaceAllString(message, "$1"), "")
	if length(message) > maxLen {
		message = qualified.ReplaceAllString(dump.ReplaceAllString(message, "$1"), "$1")
	}
	var parts []string
	for _, part := range clauseEnd.Split(message, -1) {
		if length(part) > maxLen/2 && length(message) > maxLen {
			parts = append(parts, strings.Split(part, ", ")...)
		} else {
			parts = append(parts, part)
		}
	}
	for i, part := range parts {
		parts[i] = dangling.ReplaceAllString(balanced(strings.Trim(part, " ,.:")), "")
	}
	if kept := slices.Compact(slices.DeleteFunc(slices.Clone(parts), empty.MatchString)); len(kept) > 0 {
		return kept
	}
	return slices.DeleteFunc(parts, func(s string) bool { return s == "" })
}

// balanced drops the bracket or quote that closes something an earlier clause opened.
func balanced(s string) string {
	for _, pair := range []string{"[]", "()", "{}"} {
		if strings.HasSuffix(s, pair[1:]) && !strings.Contains(s, pair[:1]) {
			s = s[:len(s)-1]
		}
	}
	if strings.Count(s, `"`) == 1 {
		s = strings.Replace(s, `"`, "", 1)
	}
	return s
}

// fit joins the root cause and as many other clauses as there is room for.
func fit(parts []string, room int) string {
	if len(parts) == 0 {
		return ""
	}
	root := rootOf(parts)
	order := byPriority(parts, root)
	chosen := make([]string, len(parts))
	chosen[root] = cut(parts[root], room)
	// What the fault affected matters less than the clause that explains it.
	if fault, _, ok := strings.Cut(parts[root], " for "); ok && root > 0 && len(order) > 0 && order[0] == root-1 && !cause.Vague(fault) &&
		length(parts[root-1]+": "+parts[root]) > room && length(parts[root-1]+": "+fault) <= room {
		chosen[root] = fault
	}
	used := length(chosen[root])
	for _, i := range order {
		if n := length(parts[i]) + len(": "); !slices.Contains(chosen, parts[i]) && used+n <= room {
			chosen[i], used = parts[i], used+n
		}
	}
	return strings.Join(slices.DeleteFunc(chosen, func(s string) bool { return s == "" }), ": ")
}

// prose matches two words in a row, which a list of names lacks.
var prose = regexp.MustCompile(`(?:^| )\pL+ \pL+(?: |$)`)

// byPriority orders the other clauses: a fault after the root, the first if it says
// what was tried, those that lead up to the root, and last those that say little.
func byPriority(parts []string, root int) []int {
	var faults, leads, rest []int
	for i, part := range slices.Backward(parts) {
		switch {
		case i == root:
		case i > root && faultWords.MatchString(part):
			faults = append(faults, i)
		case i > root || cause.Vague(part) || part == "dial tcp":
			rest = append(rest, i)
		case i == 0:
			leads = slices.Insert(leads, 0, i)
		default:
			leads = append(leads, i)
		}
	}
	return slices.Concat(faults, leads, rest)
}

// rootOf returns the last clause that names a fault, or else that is prose.
func rootOf(parts []string) int {
	for _, re := range []*regexp.Regexp{faultWords, prose} {
		for i, part := range slices.Backward(parts) {
			if re.MatchString(part) && !cause.Vague(part) {
				return i
			}
		}
	}
	return len(parts) - 1
}

func length(s string) int { return utf8.RuneCountInString(s) }

// cut shortens s to n characters, at the end of a word where one is near.
func cut(s string, n int) string {
	if length(s) <= n {
		return s
	}
	s = string([]rune(s)[:n-1])
	if i := strings.LastIndexByte(s, ' '); i > len(s)*2/3 {
		s = s[:i]
	}
	return strings.TrimRight(s, " ,:;") + "…"
}
