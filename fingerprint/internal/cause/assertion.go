package cause

import (
	"regexp"
	"slices"
	"strings"
)

var testifyLabel = regexp.MustCompile(`^(Error Trace|Error|Test|Messages):\s*(.*)$`)

// testify reads the labelled table that the testify package prints.
func testify(lines []line) (finding, bool) {
	at := indexOf(lines, startsWith("Error Trace:"))
	if at < 0 {
		return finding{}, false
	}
	fields := map[string][]string{}
	var label string
	for _, l := range lines[at:] {
		text := l.text
		if m := testifyLabel.FindStringSubmatch(text); m != nil {
			if label, text = m[1], m[2]; fields[label] != nil {
				break // the next assertion
			}
		} else if l.indent <= lines[at].indent && text != "" || text == "Diff:" {
			label = ""
		}
		if text != "" {
			fields[label] = append(fields[label], text)
		}
	}
	problem := fields["Error"]
	if len(problem) > 1 && problem[0] == "Received unexpected error:" {
		problem = problem[1:]
	}
	found := finding{lines: slices.Concat(problem, fields["Messages"])}
	if trace := fields["Error Trace"]; len(trace) > 0 {
		found.path, _, _ = strings.Cut(trace[0], ".go:")
		found.path += ".go"
	}
	return found, true
}

var (
	gomegaError   = regexp.MustCompile(`^(?:Unexpected error|Expected success, but got an error|.*returned the following error):$`)
	gomegaValue   = regexp.MustCompile(`^<[^\s>][^>]*>: ?`)
	gomegaWrapper = regexp.MustCompile(`^(?:Timed out after [\d.]+s\.|Failed after [\d.]+s\.` +
		`|The function passed to \w+ failed at .* with:)$`)
	gomegaField = regexp.MustCompile(`^(?:s|msg|Message): "(.*)",?$`)
)

// gomega reads Gomega's messages: the author's description, and then either an
// error with a dump of its fields, or the values around a matcher's words.
func gomega(lines []line) (finding, bool) {
	at := -1
	for i := 1; i < len(lines) && at < 0; i++ {
		if head := lines[i-1].text; gomegaValue.MatchString(lines[i].text) && (head == "Expected" || gomegaError.MatchString(head)) {
			at = i - 1
		}
	}
	if at < 0 {
		return finding{}, false
	}
	var found finding
	for _, l := range lines[:at] {
		switch {
		case l.text == "" || l.role != 0 || l.level == levelInfo:
			found.lines = nil // the description stands right above
		case !gomegaWrapper.MatchString(l.text):
			found.lines = append(found.lines, l.text)
		}
	}
	if lines[at].text == "Expected" {
		found.lines = append(found.lines, gomegaComparison(lines[at:]))
	} else {
		found.lines = append(found.lines, gomegaErrorText(lines[at+1:]))
	}
	found.locate(lines)
	return found, true
}

func gomegaComparison(lines []line) string {
	words := []string{"Expected"}
	for _, l := range lines[1:] {
		switch {
		case gomegaValue.MatchString(l.text):
			words = append(words, strings.TrimRight(gomegaValue.ReplaceAllString(l.text, ""), "{["))
		case l.indent > lines[0].indent: // the inside of a long value
		case strings.HasPrefix(l.text, "to ") || strings.HasPrefix(l.text, "not to "):
			words = append(words, l.text)
		default:
			return strings.Join(words, " ")
		}
	}
	return strings.Join(words, " ")
}

// gomegaErrorText finds the error's own words. They stand before the dump in
// newer releases and after it in older ones, at the same depth as its type.
func gomegaErrorText(lines []line) string {
	var field string
	for _, l := range lines[1:] {
		if l.text == "occurred" || l.indent < lines[0].indent {
			break
		}
		if l.indent == lines[0].indent && l.role == 0 && !strings.HasPrefix(l.text, "{") {
			return l.text
		}
		if m := gomegaField.FindStringSubmatch(l.text); m != nil && field == "" {
			field = m[1]
		}
	}
	return field + " " + strings.Trim(gomegaValue.ReplaceAllString(lines[0].text, ""), "{[")
}
