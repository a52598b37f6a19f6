package content

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/trackers/internal/markup"
)

// The anchor's signature is computed again after a lost database, so it must survive byte
// for byte, through edits in a browser and through Jira. Hence the quoted strings:
//
//	kind:    test
//	subject: "TestSync/tls"
//	cause:   "handshake failed\n"
//	         "certificate expired"
const causeIndent = "         "

// alteredInBlock matches what a dialect would alter inside a code block.
var alteredInBlock = regexp.MustCompile("(?i)\\{(?:" + markup.WikiMacros + ")|\\[~|`{3}|dejabug")

func quote(s string) string {
	return alteredInBlock.ReplaceAllStringFunc(strconv.Quote(s), func(match string) string {
		// Escape the last character: the first may end an escape, as in \x1dejabug.
		i := len(match) - 1
		return match[:i] + `\x` + strconv.FormatUint(uint64(match[i]), 16)
	})
}

func formatAnchor(f fingerprint.Failure) string {
	cause := formatEach(slices.Collect(strings.Lines(f.Cause)), quote)
	if cause == nil {
		cause = []string{`""`}
	}
	return "kind:    " + string(f.Kind) + "\nsubject: " + quote(f.Subject) + "\ncause:   " + strings.Join(cause, "\n"+causeIndent)
}

var anchorText = regexp.MustCompile(`(?s)\A\s*kind: +(\w*)\s*\nsubject: +([^\n]*)\ncause: +(.*)`)

// parseAnchor returns nil if text is not a whole anchor.
func parseAnchor(text string) *fingerprint.Failure {
	m := anchorText.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	subject, err := strconv.Unquote(strings.TrimSpace(m[2]))
	if err != nil {
		return nil
	}
	var cause strings.Builder
	for line := range strings.Lines(strings.TrimSpace(m[3])) {
		part, err := strconv.Unquote(strings.TrimSpace(line))
		if err != nil {
			return nil
		}
		cause.WriteString(part)
	}
	return &fingerprint.Failure{Kind: fingerprint.Kind(m[1]), Subject: subject, Cause: cause.String()}
}

// logBlock formats up to limit bytes of log text as a block that cannot pose as an anchor.
func (f Format) logBlock(text string, limit int) string {
	text = f.Literal(markup.CutMiddle(text, limit))
	if anchorText.MatchString(text) {
		text = "\u200b" + text
	}
	return f.Block(text)
}
