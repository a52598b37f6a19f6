package command

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// line joins strings, spans and lines.
func line(parts ...any) model.Line {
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

// say returns a note of one line.
func say(parts ...any) model.Note { return model.Note{Paragraphs: []model.Line{line(parts...)}} }

func code(text string) model.Span { return model.Span{Text: text, Code: true} }

func logText(text string) model.Span { return model.Span{Text: text, Code: true, Log: true} }

func issueLink(issue *model.Tracked) model.Span { return model.Span{Text: issue.Key, URL: issue.URL} }

// runLink is code, since whoever writes a workflow chooses its name.
func runLink(r model.Run) model.Span {
	return model.Span{Text: cmp.Or(strings.TrimSpace(r.Job+" "+r.Name), "a run"), URL: r.URL, Code: true}
}

// rate writes "3 of 40 runs (7.5%)", or "3 runs" where there is no denominator.
func rate(hits, runs int) string {
	if runs == 0 {
		return count(hits, "run")
	}
	share := strconv.FormatFloat(100*float64(hits)/float64(runs), 'f', 1, 64)
	return fmt.Sprintf("%d of %s (%s%%)", hits, count(runs, "run"), strings.TrimSuffix(share, ".0"))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// span writes a duration in its largest whole unit.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d%day == 0:
		return count(int(d/day), "day")
	case d%time.Hour == 0:
		return count(int(d/time.Hour), "hour")
	}
	return count(int(d/time.Minute), "minute")
}

func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func sentence(clause string) string {
	if clause == "" || clause[0] < 'a' || clause[0] > 'z' {
		return clause + "."
	}
	return strings.ToUpper(clause[:1]) + clause[1:] + "."
}

// cut shortens text to a number of characters.
func cut(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
