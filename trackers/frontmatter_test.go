package trackers

import (
	"slices"
	"testing"
	"time"
)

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
		front, _, err := splitFrontMatter(file.front.String())
		if err != nil || !slices.Equal(front, file.front) || front.get("title") != title || front.get("reason") != "" {
			t.Errorf("wrote %q, read %q (%v)", file.front, front, err)
		}
	})
}
