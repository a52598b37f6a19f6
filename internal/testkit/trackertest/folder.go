package trackertest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers"
)

// folder edits a local tracker's files as a person with an editor would. It
// reads them with a real YAML parser, which the tracker itself does not.
type folder struct {
	t   testing.TB
	dir string

	mu  sync.Mutex
	now func() time.Time
	// texts holds each file as last seen, and order their names, oldest first.
	texts   map[string]string
	order   []string
	renamed map[string]string
	writes  int
	opened  int
}

func newFolder(t testing.TB) *folder {
	return &folder{t: t, dir: filepath.Join(t.TempDir(), "issues"), now: time.Now, texts: map[string]string{}, renamed: map[string]string{}}
}

func (f *folder) Kind() Kind            { return Local }
func (f *folder) Server() *Server       { return nil }
func (f *folder) Block(s string) string { return fenced(s) }

func (f *folder) Config() trackers.Config {
	return trackers.Config{Name: string(Local), Type: trackers.Local, Path: f.dir}
}

func (f *folder) YAML() string { return fmt.Sprintf("{name: local, type: local, path: %q}", f.dir) }

func (f *folder) check(err error) {
	if err != nil {
		f.t.Fatal(err)
	}
}

// refresh locks the folder and reads what the bot has written since.
func (f *folder) refresh() (unlock func()) {
	f.mu.Lock()
	entries, _ := os.ReadDir(f.dir) // there is none before the first issue
	for _, entry := range entries {
		name := entry.Name()
		data, err := os.ReadFile(filepath.Join(f.dir, name))
		if err != nil || filepath.Ext(name) != ".md" {
			continue
		}
		old, known := f.texts[name]
		if !known {
			f.order = append(f.order, name)
		}
		if old != string(data) {
			f.texts[name] = string(data)
			f.writes++
		}
	}
	return f.mu.Unlock
}

func (f *folder) SetClock(now func() time.Time) {
	defer f.refresh()()
	f.now = now
}

func (f *folder) Writes() int {
	defer f.refresh()()
	return f.writes
}

func (f *folder) name(id string) string {
	for f.texts[id] == "" && f.renamed[id] != "" {
		id = f.renamed[id]
	}
	if f.texts[id] == "" {
		f.t.Fatalf("no issue %s", id)
	}
	return id
}

var commentHeading = regexp.MustCompile(`(?m)^## Comment (\S+)\r?\n`)

// parts splits a file into its front matter with the dashes, its body and its comments.
func parts(text string) (front, body, comments string) {
	end := strings.Index(text, "\n---\n") + len("\n---\n")
	front, body = text[:end], text[end:]
	if at := commentHeading.FindStringIndex(body); at != nil {
		return front, body[:at[0]], body[at[0]:]
	}
	return front, body, ""
}

func author(text string) string {
	if strings.Contains(text, "<!-- dejabug v") {
		return Bot
	}
	return Member
}

func (f *folder) read(name string) Issue {
	front, body, comments := parts(strings.ReplaceAll(f.texts[name], "\r\n", "\n"))
	var head struct {
		Title, State, Reason string
		Labels, Assignees    []string
		Locked               bool
		DuplicateOf          string `yaml:"duplicate_of"`
	}
	f.check(yaml.Unmarshal([]byte(strings.TrimSuffix(front, "---\n")), &head))
	issue := Issue{
		ID: name, Key: name, Title: head.Title, Body: strings.Trim(body, "\n"), Author: author(body),
		Labels: head.Labels, Assignees: head.Assignees, Closed: head.State == "closed", Locked: head.Locked,
	}
	if issue.Closed {
		issue.Reason, issue.DuplicateOf = cmp.Or(model.CloseReason(head.Reason), model.Completed), head.DuplicateOf
	}
	texts := commentHeading.Split(comments, -1)
	for i, m := range commentHeading.FindAllStringSubmatch(comments, -1) {
		created, err := time.Parse(time.RFC3339, m[1])
		f.check(err)
		text := strings.Trim(texts[i+1], "\n")
		issue.Comments = append(issue.Comments, Comment{ID: strconv.Itoa(i), Author: author(text), Body: text, Created: created})
	}
	return issue
}

func (f *folder) Issues() []Issue {
	defer f.refresh()()
	var issues []Issue
	for _, name := range f.order {
		issues = append(issues, f.read(name))
	}
	return issues
}

func (f *folder) Issue(id string) Issue {
	defer f.refresh()()
	return f.read(f.name(id))
}

func (f *folder) save(name, text string) {
	path, tmp := filepath.Join(f.dir, name), filepath.Join(f.dir, ".editor")
	f.check(os.MkdirAll(f.dir, 0o750))
	f.check(os.WriteFile(tmp, []byte(text), 0o600))
	f.check(os.Chtimes(tmp, f.now(), f.now()))
	f.check(os.Rename(tmp, path))
	f.texts[name] = text
}

func (f *folder) edit(id string, change func(text string) string) {
	defer f.refresh()()
	name := f.name(id)
	f.save(name, change(strings.ReplaceAll(f.texts[name], "\r\n", "\n")))
}

// with sets keys of the front matter, given in pairs. An empty value removes its key.
func with(text string, pairs ...string) string {
	front, body, comments := parts(text)
	lines := strings.SplitAfter(strings.TrimSuffix(front, "---\n"), "\n")
	for pair := range slices.Chunk(pairs, 2) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, pair[0]+":") })
		if pair[1] != "" {
			lines = append(lines, pair[0]+": "+pair[1]+"\n")
		}
	}
	return strings.Join(lines, "") + "---\n" + body + comments
}

func (f *folder) set(id string, pairs ...string) {
	f.edit(id, func(text string) string { return with(text, pairs...) })
}

func (f *folder) Open(_, title, body string) string {
	defer f.refresh()()
	f.opened++
	name := fmt.Sprintf("by-hand-%d.md", f.opened)
	f.order = append(f.order, name)
	f.save(name, fmt.Sprintf("---\ntitle: %q\nstate: open\n---\n\n%s\n", title, body))
	return name
}

func (f *folder) Comment(id, _, comment string) (commentID string) {
	f.edit(id, func(text string) string {
		commentID = strconv.Itoa(len(commentHeading.FindAllString(text, -1)))
		return text + "\n## Comment " + f.now().UTC().Format(time.RFC3339) + "\n\n" + comment + "\n"
	})
	return commentID
}

// Close leaves the time to the file, as the smallest edit does.
func (f *folder) Close(id string, reason model.CloseReason, original string) {
	f.set(id, "state", "closed", "reason", string(reason), "duplicate_of", original, "closed_at", "")
}

func (f *folder) Reopen(id string)        { f.set(id, "state", "open") }
func (f *folder) Assign(id, login string) { f.set(id, "assignees", "["+login+"]") }
func (f *folder) Lock(id string)          { f.set(id, "locked", "true") }

func (f *folder) Edit(id, title, body string) {
	f.edit(id, func(text string) string {
		if title != "" {
			text = with(text, "title", strconv.Quote(title))
		}
		if front, _, comments := parts(text); body != "" {
			text = front + "\n" + body + "\n\n" + comments
		}
		return text
	})
}

func (f *folder) Move(id string) string {
	return f.rename(id, func(name string) string { return "renamed-" + name })
}

func (f *folder) MoveBack(id string) string {
	return f.rename(id, func(name string) string { return strings.ReplaceAll(name, "renamed-", "") })
}

func (f *folder) rename(id string, to func(name string) string) string {
	defer f.refresh()()
	name := f.name(id)
	next := to(name)
	if f.texts[next] != "" {
		return name
	}
	f.check(os.Rename(filepath.Join(f.dir, name), filepath.Join(f.dir, next)))
	f.texts[next], f.renamed[name], f.order[slices.Index(f.order, name)] = f.texts[name], next, next
	delete(f.texts, name)
	delete(f.renamed, next)
	return next
}

func (f *folder) Delete(id string) {
	defer f.refresh()()
	name := f.name(id)
	f.check(os.Remove(filepath.Join(f.dir, name)))
	f.order = slices.DeleteFunc(f.order, func(other string) bool { return other == name })
	delete(f.texts, name)
}
