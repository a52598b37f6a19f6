package trackers_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers"
)

func (r *rig) readFile(id string) string {
	r.Helper()
	data, err := os.ReadFile(filepath.Join(r.config.Path, id))
	r.ok(err)
	return string(data)
}

func (r *rig) writeFile(id, text string) {
	r.Helper()
	r.ok(os.WriteFile(filepath.Join(r.config.Path, id), []byte(text), 0o600))
}

func TestLocalReadsChangeNothing(t *testing.T) {
	each(t, local, func(r *rig) {
		r.bugs(time.Time{})
		r.equal("warnings", r.warnings(), "")
		if _, err := os.Stat(r.config.Path); !os.IsNotExist(err) {
			r.Errorf("the folder was made: %v", err)
		}
		r.ok(os.WriteFile(r.config.Path, nil, 0o600))
		r.contains(r.warnings(), "not a directory")
	})
}

func TestLocalNamesNeverClash(t *testing.T) {
	each(t, local, func(r *rig) {
		var wg sync.WaitGroup
		for range 3 {
			wg.Go(func() { r.equal("error", r.try(create("b1")), nil) })
		}
		wg.Wait()
		names, err := filepath.Glob(filepath.Join(r.config.Path, "*"))
		r.ok(err)
		stem := filepath.Join(r.config.Path, "testledger-close-month-b1")
		r.equal("files", names, []string{stem + "-2.md", stem + "-3.md", stem + ".md"})
	})
}

func TestLocalHandEdits(t *testing.T) {
	each(t, local, func(r *rig) {
		id := r.file("b1")
		original := r.readFile(id)
		utf16, plain := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder(), func(s string) string { return s }
		encodings := []func(string) string{
			plain,
			func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
			func(s string) string { s, _ = utf16.String(s); return s },
			func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
			func(s string) string { return "\n" + strings.ReplaceAll(s, "\n", "  \n") },
		}
		for _, edit := range []string{
			"state: closed\nreason: not_planned\nclosed_at: 2026-05-14T12:00:00Z",
			"State: Closed  # by me\nReason: Not Planned\nClosed-At: 2026-05-14 12:00",
			"state:   'CLOSED'\nreason: \"not-planned\"\nclosed_at: 2026-05-14 14:00:00 +02:00\nnote: keys: of my own",
			"state: open\nstate: closed\nreason: wontfix\nclosed_at: \"2026-5-14t12:00:00.000z\"",
		} {
			for _, encode := range encodings {
				r.writeFile(id, encode(strings.Replace(original, "state: open", edit, 1)))
				got := r.get(id)
				r.equal(edit, []any{got.Closed, got.Reason, got.ClosedAt, got.Marker, got.Anchor != nil}, []any{true, model.NotPlanned, noon, create("b1").Marker, true})
				r.apply(trackers.Action{Type: model.Reopen, Issue: id})
				front, _, _ := strings.Cut(strings.ToLower(r.readFile(id)), "<!--")
				if strings.Contains(front, "closed") || strings.Contains(front, "reason") || strings.Contains(edit, "note:") != strings.Contains(front, "note: keys: of my own") {
					r.Errorf("after reopening:\n%s", front)
				}
			}
		}
	})
}

func TestLocalDamageConcernsOneFile(t *testing.T) {
	each(t, local, func(r *rig) {
		id := r.file("b1")
		original, other := r.readFile(id), r.file("b2")
		for want, edit := range map[string][2]string{
			`state is "clsoed"`:       {"state: open", "state: clsoed"},
			`state is ""`:             {"state: open\n", ""},
			`reason is "later"`:       {"state: open", "state: closed\nreason: later"},
			`closed_at is "1/2/2026"`: {"state: open", "state: closed\nclosed_at: 1/2/2026"},
			"no closing ---":          {"\n---\n", "\n"},
		} {
			r.writeFile(id, strings.Replace(original, edit[0], edit[1], 1))
			r.equal("bugs", r.bugs(time.Time{}), []string{"b1", "b2"})
			r.equal("closed, and taken", []bool{r.get(id).Closed, r.get(id).InProgress}, []bool{false, true})
			r.contains(r.failure(r.try(comment(id, "k", "News.")), trackers.Refused).Error(), id, want)
			r.contains(r.warnings(), id, want)
			r.apply(comment(other, "k", "News."))
		}
	})
}

func TestLocalCopyIsTheNewer(t *testing.T) {
	each(t, local, func(r *rig) {
		original := r.apply(create("b1"))
		r.writeFile("a.md", r.readFile(original.ID))
		read := r.get("a.md")
		if saved := r.apply(comment("a.md", "k", "A duplicate.")); !read.Created.After(original.Created) || !r.get(saved.ID).Created.Equal(read.Created) {
			r.Errorf("the original was created at %s, and its copy at %s", original.Created, read.Created)
		}
	})
}

func TestLocalFilesOfPeople(t *testing.T) {
	each(t, local, func(r *rig) {
		r.file("b1")
		r.writeFile("notes.md", "# Ledger hangs\n\n    lock held\n")
		r.writeFile("todo.txt", "not an issue")
		r.ok(os.Mkdir(filepath.Join(r.config.Path, "archive.md"), 0o700))
		found, err := r.tracker().Candidates(r.Context())
		r.ok(err)
		r.equal("candidates", []any{len(found), found[0].Title, found[0].Quotes}, []any{1, "Ledger hangs", []string{"lock held"}})
		r.apply(comment("notes", "adopted", "This is bug b1."))
		r.equal("receipts", r.receipts("issues/notes.md"), []string{"adopted"})

		r.writeFile("open.md", "```\nnever closed\n")
		r.contains(r.failure(r.try(comment("open.md", "k", "Lost.")), trackers.Refused).Message, "code block")
	})
}

func TestLocalCommentsFollowTheContract(t *testing.T) {
	each(t, local, func(r *rig) {
		first := r.apply(create("b1"))
		id := r.file("b2")
		a := comment(id, "k", "See ")
		a.Note.Paragraphs[0] = append(a.Note.Paragraphs[0], trackers.Span{Text: "the first", URL: first.URL})
		r.apply(a)
		r.contains(r.readFile(id), "\nstate: open\n", "\n\n## Comment 2026-05-14T12:00:00Z\n\n", "See [the first]("+first.ID+")\n")
	})
}

func BenchmarkLocalList(b *testing.B) {
	const issues = 200
	tracker, err := trackers.Open(trackers.Config{Type: trackers.Local, Path: b.TempDir()})
	for i := 0; i < issues && err == nil; i++ {
		_, err = tracker.Apply(b.Context(), create(strconv.Itoa(i)))
	}
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if found, err := tracker.List(b.Context(), time.Time{}); len(found) != issues {
			b.Fatal(len(found), err)
		}
	}
}
