package trackers

import (
	"slices"
	"strings"
	"testing"
	"time"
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
	tracker, err := Open(Config{Type: Local, Path: "issues"})
	if err != nil {
		f.Fatal(err)
	}
	l := tracker.backend.(*local)
	f.Fuzz(func(t *testing.T, text, title string) {
		file, err := l.parse("a.md", []byte(text), time.Unix(1e9, 0))
		if err != nil {
			return
		}
		file.keepTimes()
		file.front.set("title", title)
		file.front.set("reason", "")
		names := merged([]string{title, "b.md"})
		var alone frontMatter
		if alone.setList("formerly", names); !slices.Equal(alone.list("formerly"), names) {
			t.Errorf("wrote %q, read %q", names, alone.list("formerly"))
		}
		front, _, err := splitFrontMatter(file.front.String())
		if err != nil || !slices.Equal(front, file.front) || front.get("title") != title || front.get("reason") != "" {
			t.Errorf("wrote %q, read %q (%v)", file.front, front, err)
		}
	})
}
