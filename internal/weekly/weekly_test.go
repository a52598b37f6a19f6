package weekly

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
)

func render(t *testing.T, text, address string) string {
	t.Helper()
	bugs := []service.WeekBug{{Verdict: service.Verdict{ID: "0123456789ab", Title: text, Reason: text, IssueKey: text, Issue: address, State: bugstate.Held}, ThisWeek: 7}}
	source := Markdown(service.Summary{
		Runs: 900, Coverage: service.Coverage{Failed: 300, Explained: 299}, Top: bugs, Held: bugs,
		Unexplained: []model.Run{{Name: text, Job: text, URL: address}},
	})
	var out bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(source), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMarkdown(t *testing.T) {
	got := render(t, "lease lost", "https://example.com/a(1)")
	for _, want := range []string{
		"<strong>Explained: 299 (99.7%).</strong>", "<h2>Rising</h2>\n<p>None.</p>", "<td><code>lease lost</code></td>\n<td>7</td>",
		`<a href="https://example.com/a%281%29"><code>lease lost</code></a>`, "its logs could not be read",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("the report lacks %q:\n%s", want, got)
		}
	}
	if got := render(t, "lease lost", "javascript:alert(1)"); strings.Contains(got, "<a") {
		t.Errorf("what is no web address became a link:\n%s", got)
	}
}

var codeText = regexp.MustCompile(`<code>[^<]*</code>`)

// FuzzTextStaysText checks that a text changes nothing outside the code that it is set in.
func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"@example-user #12", "a | b", "`` `<img src=x>", "x\n# heading", "](https://example.com) [", `ends in \`, "\u202eevil\r\n---"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		shape := func(text string) string { return codeText.ReplaceAllString(render(t, text, "https://example.com"), "") }
		if got := shape("x" + text); got != shape("x") {
			t.Errorf("%q changes the document:\n%s", text, got)
		}
	})
}
