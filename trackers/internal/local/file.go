package local

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/charset"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/timeparse"
	"github.com/dejabug/dejabug/trackers/internal/backend"
)

const (
	// maxFile is the largest file that is read, and fullFile the size
	// from which one takes no more comments.
	maxFile  = 16 << 20
	fullFile = 4 << 20
)

var commentHeading = regexp.MustCompile(`(?i)^##[ \t]+Comment(?:[ \t]+(.*))?$`)

// A file is one issue on disk, with "\n" line ends.
type file struct {
	backend.Entry

	front frontMatter
	// posts holds the comments. The id of each is its heading.
	posts []backend.Post

	crlf bool
	mode fs.FileMode
	// damage is the error for each write while the front matter is invalid.
	damage *backend.Error
}

func (f *file) String() string {
	var b strings.Builder
	b.WriteString(f.front.String() + f.Body)
	for _, p := range f.posts {
		b.WriteString(p.ID + p.Text)
	}
	if f.crlf {
		return strings.ReplaceAll(b.String(), "\n", "\r\n")
	}
	return b.String()
}

// read loads the named file. Its error matches fs.ErrNotExist if there is none.
func (l *tracker) read(name string) (*file, error) {
	path := filepath.Join(l.Path, name)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fs.ErrNotExist
	case info.Size() > maxFile:
		return nil, backend.Unusable(path+" is larger than 16 MiB", "shorten it, or move it out of the folder")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := l.parse(name, data, info.ModTime().UTC())
	if err != nil {
		return nil, err
	}
	f.mode = info.Mode().Perm()
	last := f.front.get("filed_as")
	if last == name || !isIssueFile(last) {
		return f, nil
	}
	former := append(f.front.list("formerly"), last)
	if other, err := os.Stat(filepath.Join(l.Path, filepath.Base(last))); err == nil && !os.SameFile(info, other) {
		// A copy claims its original's names and age, and the older of two duplicates is the one kept.
		former, f.Created = nil, f.Created.Add(time.Second)
		f.front.setTime("created", f.Created)
	}
	f.front.setList("formerly", slices.DeleteFunc(former, func(old string) bool { return old == name }))
	return f, nil
}

// wasCalled reports whether the file had this name before a person renamed it.
func (f *file) wasCalled(name string) bool {
	return slices.Contains(f.front.list("formerly"), name)
}

func (l *tracker) parse(name string, data []byte, modified time.Time) (*file, error) {
	path := filepath.Join(l.Path, name)
	data, err := io.ReadAll(charset.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, fmt.Errorf("decode %s: %w", path, err)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	f := &file{crlf: len(text) < len(data)}
	text = strings.ReplaceAll(text, "\r", "\n")
	var rest string
	var damage error
	f.front, rest, damage = splitFrontMatter(text)
	l.splitComments(f, rest, modified)

	f.Issue = model.Issue{Tracker: l.Name, ID: name, Key: name, URL: path, Updated: modified, Version: backend.Version(text)}
	// Every marker is trusted: whoever can write a file here could as well edit the config.
	if err := f.ReadBlock(l.Format, path, l.Format.BugRef(f.Body), func() (bool, error) { return true, nil }); err != nil {
		return nil, err
	}
	damage = errors.Join(damage, f.readFrontMatter())
	if f.Marker != nil && damage != nil {
		// As an open issue that a person has taken, it is neither filed again nor closed.
		f.Closed, f.ClosedAt, f.Reason, f.InProgress = false, time.Time{}, "", true
		f.damage = backend.Refuse(path+" is left as it is, since "+damage.Error(), "correct the file")
	}
	return f, backend.ReadReceipts(l.Format, path, f.posts, func(backend.Post) (bool, error) { return true, nil })
}

func (l *tracker) splitComments(f *file, text string, modified time.Time) {
	end := len(text)
	for _, line := range slices.Backward(l.Format.Parse(text).Lines) {
		if m := commentHeading.FindStringSubmatch(line.Text); m != nil {
			created, _ := timeparse.Lenient(m[1])
			f.posts = append(f.posts, backend.Post{ID: line.Text, Text: text[line.End:end], Created: cmp.Or(created, modified)})
			end = line.Start
		}
	}
	slices.Reverse(f.posts)
	f.Body = text[:end]
}

var firstHeading = regexp.MustCompile(`(?m)^#[ \t]+(.+)`)

// readFrontMatter fills in the issue as far as it can, and says what it could not read.
func (f *file) readFrontMatter() error {
	issue, front := &f.Issue, f.front
	if issue.Title = front.get("title"); issue.Title == "" {
		issue.Title = strings.TrimSuffix(issue.ID, filepath.Ext(issue.ID))
		if m := firstHeading.FindStringSubmatch(f.Body); m != nil {
			issue.Title = m[1]
		}
	}
	created, _ := timeparse.Lenient(front.get("created"))
	issue.Created = cmp.Or(created, issue.Updated)
	issue.Locked = slices.Contains([]string{"true", "yes"}, normalize(front.get("locked")))
	issue.InProgress = backend.Claimed(append(front.list("assignees"), front.list("assignee")...), f.Block.Assigned)

	switch state := front.get("state"); normalize(state) {
	case "open", "reopened":
		return nil
	case "closed":
		issue.Closed = true
	default:
		return fmt.Errorf("its state is %q; write state: open or state: closed", state)
	}
	closedAt, err := front.time("closed_at")
	issue.ClosedAt = cmp.Or(closedAt, issue.Updated)
	switch reason := front.get("reason"); normalize(reason) {
	case "":
		issue.Reason = model.Completed
		if front.get("duplicate_of") != "" {
			issue.Reason = model.Duplicate
		}
	case "completed", "fixed", "done":
		issue.Reason = model.Completed
	case "not_planned", "wontfix", "won't_fix", "won't_do":
		issue.Reason = model.NotPlanned
	case "duplicate":
		issue.Reason = model.Duplicate
	default:
		return fmt.Errorf("its reason is %q; write completed, not_planned or duplicate", reason)
	}
	return err
}

func (f *file) filedByBot() bool { return f.front.get("filed_as") != "" }

// reopenedByHand reports whether the file is open but still says how it was closed.
func (f *file) reopenedByHand() bool {
	return !f.Closed && (f.front.get("closed_at") != "" || f.front.get("reason") != "")
}

// keepTimes writes down what only the file's time tells, since a write resets that.
func (f *file) keepTimes() {
	if f.Closed && f.front.get("closed_at") == "" {
		f.front.setTime("closed_at", f.ClosedAt)
	}
	if f.reopenedByHand() {
		f.front.setTime("reopened_at", f.Updated)
		f.clearClose()
	}
	for i, p := range f.posts {
		if strings.EqualFold(strings.Join(strings.Fields(p.ID), " "), "## Comment") {
			f.posts[i].ID = heading(p.Created)
		}
	}
}

func (f *file) clearClose() {
	for _, key := range []string{"reason", "closed_at", "duplicate_of"} {
		f.front.set(key, "")
	}
}

func heading(t time.Time) string { return "## Comment " + t.UTC().Format(time.RFC3339) }
