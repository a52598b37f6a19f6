package content

import (
	"fmt"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/markup"
)

const (
	maxInline = 600
	// maxAnchor is the longest anchor quoted. One that is cut would get another
	// signature, so a longer one is left out.
	maxAnchor = 12000
	// An excerpt of up to openLines lines and openWidth columns is not folded.
	openLines, openWidth = 30, 140
	stamp                = "2006-01-02 15:04"
)

// A budget says how much of a report to show: bytes of an excerpt, entries of a list.
type budget struct{ excerpt, entries int }

var (
	full  = budget{excerpt: 6000, entries: 12}
	tight = budget{excerpt: 1200, entries: 3}
)

// fit returns the fullest form of the report that takes no more than room bytes.
func (p page) fit(room int) (string, error) {
	for _, p.budget = range []budget{full, tight} {
		if text, err := p.whole(); err != nil || len(text) <= room {
			return text, err
		}
	}
	const notice = "The rest did not fit."
	for _, text := range []string{paragraphs(p.summary(), notice, p.identity()), paragraphs(p.summary(), notice)} {
		if text = p.checked(text); len(text) <= room {
			return text, nil
		}
	}
	return "", nil
}

// A page formats one report.
type page struct {
	Format
	budget

	bug string
	r   *model.Report
	now time.Time
}

func (p page) whole() (string, error) {
	data := p.fields(p.bug, p.r, p.Text)
	data.Summary, data.Excerpt, data.Jobs, data.Why = p.summary(), p.evidence(), p.jobs(), p.verdict()
	data.Default = paragraphs(data.Summary, data.Excerpt, p.subjects(), data.Jobs, p.history(), p.relations(),
		data.Why, p.recent(), p.variants())
	text, err := execute(p.BodyTemplate, data)
	return p.checked(paragraphs(text, p.identity(), p.footer())), err
}

func (p page) text(s string) string { return p.Text(markup.Cut(s, maxInline)) }
func (p page) code(s string) string { return p.Code(markup.Cut(s, maxInline)) }

// labelled returns nothing for an empty value.
func (p page) labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return p.Bold(label+":") + " " + value
}

// list shows the first of the items under a label, and counts the others. omitted counts those that items lacks.
func (p page) list(label string, items []string, omitted int) string {
	if len(items)+omitted == 0 {
		return ""
	}
	shown := first(items, p.entries)
	if more := len(items) + omitted - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return paragraphs(p.Bold(label), p.List(shown))
}

// table leaves out the columns that are empty below the header.
func (p page) table(rows [][]string) string {
	kept := make([][]string, len(rows))
	for column := range rows[0] {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			continue
		}
		for i, row := range rows {
			kept[i] = append(kept[i], row[column])
		}
	}
	if kept[0] == nil {
		return ""
	}
	return p.Table(kept)
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

// formatEach formats every entry of a list.
func formatEach[T any](list []T, format func(T) string) (texts []string) {
	for _, entry := range list {
		texts = append(texts, format(entry))
	}
	return texts
}
