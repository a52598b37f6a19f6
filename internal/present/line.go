// Package present words what people read about bugs, from typed values.
//
// Each fact has one wording here, which the terminal, issues, slash commands
// and the page share. Callers choose and lay out the sentences, and never
// inspect them, so rewording one changes no behaviour.
package present

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dejabug/dejabug/internal/model"
)

// Line joins spans and lines. Any other part is printed as plain text.
func Line(parts ...any) model.Line {
	var l model.Line
	for _, part := range parts {
		switch part := part.(type) {
		case model.Span:
			l = append(l, part)
		case model.Line:
			l = append(l, part...)
		default:
			l = append(l, model.Span{Text: fmt.Sprint(part)})
		}
	}
	return l
}

// Note returns a note of one [Line].
func Note(parts ...any) model.Note { return model.Note{Paragraphs: []model.Line{Line(parts...)}} }

// Text returns a line as plain text, without its links and fonts.
func Text(l model.Line) string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.Text)
	}
	return text.String()
}

// Code sets text in a fixed-width font.
func Code(text string) model.Span { return model.Span{Text: text, Code: true} }

// LogText is [Code] for text from a log, which links-only mode leaves out.
func LogText(text string) model.Span { return model.Span{Text: text, Code: true, Log: true} }

// IssueLink links to an issue by its key.
func IssueLink(issue *model.Tracked) model.Span { return model.Span{Text: issue.Key, URL: issue.URL} }

// RunLink links to a run. The text is code, since whoever writes a workflow chooses its name.
func RunLink(r model.Run) model.Span {
	return model.Span{Text: cmp.Or(strings.TrimSpace(r.Job+" "+r.Name), "a run"), URL: r.URL, Code: true}
}
