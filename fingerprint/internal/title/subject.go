package title

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/internal/dfa"
)

var (
	tags     = dfa.MustCompile(`(?:^[\w-]+\.|^|\s)(?:\[[^\]]*\])+`)
	packages = dfa.MustCompile(`\b(?:[a-z][a-z0-9_]*\.){2,}([A-Z])`)
	// folders matches those before a source file's name.
	folders = dfa.MustCompile(`(?:[\w.@+-]*[/\\])+([\w.+-]+\.[A-Za-z]\w{0,5}\b)`)
	// importPath matches what stands before the last part of a Go package's name.
	importPath = dfa.MustCompile(`^(?:[\w.~-]+/)+([\w-]+\.(?:Test|Example|Fuzz|Benchmark))`)
	// ownName matches the word with which a test's own name commonly starts, where only blanks part it from its groups.
	ownName = dfa.MustCompile(`(?i) (?:should|must)(?:n't)? `)
	// outermost matches the file, module or outermost group that a test's name starts with.
	outermost = dfa.MustCompile(`^(?:[^\s\[(]+?(?:::|\\)|\w+\.|.+? [>›] )([\pL\pN])`)
)

// unqualified drops what a subject has in common with many others, until it fits in n characters.
func unqualified(subject string, n int) string {
	for _, re := range []*dfa.Regexp{importPath, packages, folders, tags} {
		if length(subject) > n {
			subject = cmp.Or(strings.Trim(re.ReplaceAllString(subject, "$1"), " ›>"), subject)
		}
	}
	return subject
}

// shortSubject returns the subject in at most n characters. The groups that a test is in give way to its own name.
func shortSubject(subject string, n int) string {
	subject = unqualified(subject, n)
	for length(subject) > n {
		inner := outermost.ReplaceAllString(subject, "$1")
		if inner == subject || length(inner) < n/3 {
			break
		}
		subject = inner
	}
	if strings.Count(subject, " ") < 3 {
		return ends(subject, n)
	}
	// A sentence without its start, or its middle, may say the opposite.
	at := ownName.FindStringIndex(subject)
	if at == nil || length(subject) <= n {
		return head(subject, n)
	}
	const minGroups = 12 // characters of them that are worth showing
	groups, own := subject[:at[0]], subject[at[0]+1:]
	if room := n - length(own) - 1; room >= minGroups {
		return head(groups, room) + " " + own
	}
	return head(own, n)
}

// Component shortens a monitor's locator, such as "ns/shop pod/cart container/web". The
// namespace is left out where a pod or the like says more, and so is a name that another repeats.
func Component(locator string) string {
	const maxTerse = len(" pod/web container/main")
	var names []string
	for word := range strings.FieldsSeq(locator) {
		key, name, ok := strings.Cut(word, "/")
		switch {
		case !ok:
			names = append(names, word)
		case key == "connection":
			names = append(names, "("+name+" connections)")
		case key == "ns" && len(locator)-len(word) > maxTerse:
		case key == "container" && len(names) > 0:
			if pod := &names[len(names)-1]; !strings.HasSuffix(*pod, name) {
				*pod += "/" + name
			}
		default:
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}
