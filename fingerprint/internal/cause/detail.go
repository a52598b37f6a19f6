package cause

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/mask"
	"github.com/dejabug/dejabug/internal/dfa"
)

var (
	// lead matches the places, codes and labels that a message starts with.
	lead = dfa.MustCompile(`^(?:\S+[:(]\[?\d+\S* )?(?:(?i:(?:fatal )?\S*(?:error|exception|warning|panic))\S*(?: \S+)?: )*`)
	// value matches what a program puts into a sentence: a quotation, a number, a path or an identifier.
	value = dfa.MustCompile("[\"`‘«$=0-9]|\\B'|\\w[_./\\\\]\\w|[a-z][A-Z]")
	// because matches the mark of a line that gives the reason for the one above.
	because = dfa.MustCompile(`^(?:[├└╰]─+[▶>]? ?|> |(?i:cause|caused by|because|reason): ?)`)
	// item matches a bullet, or the number of a list's item.
	item = dfa.MustCompile(`^(?:[-*•×✖✘=]|\d+[:.)]) +`)
	// underline matches the carets below a line of source, with what they are labelled.
	underline = dfa.MustCompile(`^[|│ ~-]*(\^[\^~]*)[ ~-]*(.*)$`)
)

// NamesValue reports whether a message names what it is about. One that does
// not is a fixed sentence, which the tool prints for every failure of its kind.
func NamesValue(message string) bool {
	return value.MatchString(message[len(lead.FindString(message)):])
}

// withDetail joins the first line to the lines below that belong to it, and returns how many lines it has read.
func withDetail(head string, lines []Line) (string, int) {
	if reasons, n := reasonsBelow(lines); len(reasons) > 0 {
		return join(head, strings.Join(reasons, ": ")), n
	}
	if len(lines) == 1 || NamesValue(head) && !isHeading(head) {
		return head, 1
	}
	const within = 8 // lines
	var before string
	for i := 1; i < min(len(lines), within); i++ {
		l := lines[i]
		text := l.Text[len(item.FindString(l.Text)):]
		switch {
		case l.is(caret):
			if marked := underlined(lines[i-1], l); marked != "" {
				return join(head, marked), i + 1
			}
		case l.role != 0 || place.MatchString(l.Text) || advice.MatchString(text):
		case l.column <= lines[0].column && text == l.Text, side.MatchString(text), l.level == levelInfo, l.File != "":
			return head, 1
		case isHeading(head) || isHeading(text):
		case NamesValue(text):
			return join(head, before+text), i + 1
		case before == "":
			before = text + ", "
		}
	}
	return head, 1
}

// reasonsBelow returns the last links in the chain of reasons below the first line, and how many lines it has read.
func reasonsBelow(lines []Line) (reasons []string, n int) {
	const maxReasons, maxSkipped = 3, 2
	listed := false // the reasons stand below a bare "Caused by:"
	for i := 1; i < len(lines) && i-n <= maxSkipped+1; i++ {
		l := lines[i]
		mark := because.FindString(l.Text)
		text := l.Text[len(mark):]
		switch {
		case l.Text == "" || l.is(stack):
			continue
		case mark != "" && text == "":
			listed, n = true, i+1
			continue
		case mark == "" && listed && l.column > lines[0].column:
			text = text[len(item.FindString(text)):]
		case mark == "" && item.MatchString(text) && len(reasons) == 0:
			continue
		case mark == "", mark == "> " && i > max(n, 1):
			return reasons[max(0, len(reasons)-maxReasons):], n
		}
		if n = i + 1; !advice.MatchString(text) && !slices.Contains(reasons, text) && SpecificWords(mask.String(text), 1) > 0 {
			reasons = append(reasons, strings.TrimRight(text, ".:"))
		}
	}
	return reasons[max(0, len(reasons)-maxReasons):], n
}

// underlined returns the label of the carets below a line of source, or else the short piece of it that they mark.
func underlined(source, carets Line) string {
	const minPiece, maxPiece = 2, 40
	m := underline.FindStringSubmatchIndex(carets.Text)
	if label := carets.Text[m[4]:]; strings.Contains(label, " ") {
		return strings.TrimPrefix(label, "help: ")
	}
	runes := []rune(source.Text)
	from := carets.column + len([]rune(carets.Text[:m[2]])) - source.column
	to := from + m[3] - m[2]
	if to-from >= minPiece && to-from <= maxPiece && from >= 0 && to <= len(runes) && !inWord(runes, from) && !inWord(runes, to) {
		return strings.TrimSpace(string(runes[from:to]))
	}
	return ""
}

func inWord(runes []rune, at int) bool {
	return at > 0 && at < len(runes) && unicode.IsLetter(runes[at-1]) && unicode.IsLetter(runes[at])
}

// join returns a heading and its detail as one line.
func join(heading, detail string) string {
	heading = strings.TrimRight(heading, ":. ")
	return heading + linkFor(heading, false, detail) + detail
}
