package content

import (
	"fmt"
	"strings"
	"text/template"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/markup"
)

// fields is what a template sees. For a body, each string is already markup,
// so that no template can output log text unescaped.
type fields struct {
	// Default is what the bot would write without a template.
	Default string

	Bug, Title, Kind, Subject, Message string
	Job, Branch                        string
	Hits, Runs, Changes                int
	// Summary, Excerpt, Jobs and Why are sections of the default body.
	Summary, Excerpt, Jobs, Why string
}

func (f Format) fields(bug string, r *model.Report, escape func(string) string) fields {
	set := func(s string) string { return escape(markup.Cut(s, maxInline)) }
	data := fields{
		Bug: set(bug), Title: set(neutralTitle(bug, r)), Kind: set(string(r.Sample.Failure.Kind)),
		Job: set(r.Sample.Run.Job), Branch: set(r.Sample.Run.Branch),
		Hits: r.Hits, Runs: r.Runs, Changes: r.Changes,
	}
	if !f.LinksOnly {
		data.Title, data.Subject, data.Message = set(r.Title), set(r.Sample.Failure.Subject), set(r.Sample.Failure.Message)
	}
	return data
}

// ParseTemplate parses a title or body template and tries it, so that a
// misspelt field shows before the first issue. No text gives no template.
func ParseTemplate(text string) (*template.Template, error) {
	var t *template.Template
	if text == "" {
		return t, nil
	}
	t, err := template.New("").Parse(text)
	if err == nil {
		_, err = execute(t, fields{})
	}
	if err != nil {
		return nil, fmt.Errorf("%w; a template can use .Default, .Bug, .Title, .Kind, .Subject, .Message, "+
			".Job, .Branch, .Hits, .Runs, .Changes, .Summary, .Excerpt, .Jobs and .Why", err)
	}
	return t, nil
}

func execute(t *template.Template, data fields) (string, error) {
	if t == nil {
		return data.Default, nil
	}
	var b strings.Builder
	err := t.Execute(&b, data)
	return strings.TrimSpace(b.String()), err
}
