package local

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dejabug/dejabug/trackers/internal/backend"
	"github.com/dejabug/dejabug/trackers/internal/content"
)

func TestFrontMatterLists(t *testing.T) {
	for text, want := range map[string][]string{
		"k: ana lee  # on call, or bo": {"ana lee"},
		`k: [ana, "b, c].md", 'd''s']`: {"ana", "b, c].md", "d's"},
		"k: [ana,bo] # cy":             {"ana", "bo"},
		"k: ana, c#d":                  {"ana", "c#d"},
		"k: # people\n  - ana\n  - bo": {"ana", "bo"},
		"k: []":                        nil,
		"k: ~":                         nil,
	} {
		if got := frontMatter(strings.Split(text, "\n")).list("k"); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzLocalFile(f *testing.F) {
	f.Add("---\ntitle: a: b\nstate: closed\nassignees:\n- ana\n---\n<!-- dejabug v1 issue instance=default bug=b -->\n## Comment\nx", "it's \"#1\"")
	f.Add("\xff\xfe-\x00", "null")
	b, err := New(backend.Options{Format: content.Format{Instance: "default"}, Path: "issues"})
	if err != nil {
		f.Fatal(err)
	}
	l := b.(*tracker)
	f.Fuzz(func(t *testing.T, text, title string) {
		parsed, err := l.parse("a.md", []byte(text), time.Unix(1e9, 0))
		if err != nil {
			return
		}
		parsed.keepTimes()
		parsed.front.set("title", title)
		parsed.front.set("reason", "")
		names := backend.Union([]string{title, "b.md"})
		var alone frontMatter
		if alone.setList("formerly", names); !slices.Equal(alone.list("formerly"), names) {
			t.Errorf("wrote %q, read %q", names, alone.list("formerly"))
		}
		front, _, err := splitFrontMatter(parsed.front.String())
		if err != nil || !slices.Equal(front, parsed.front) || front.get("title") != title || front.get("reason") != "" {
			t.Errorf("wrote %q, read %q (%v)", parsed.front, front, err)
		}
	})
}
