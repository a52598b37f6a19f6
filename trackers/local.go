package trackers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/content"
	"github.com/dejabug/dejabug/trackers/internal/markup"
)

// local keeps one Markdown file an issue. An issue's ID is its file's name.
type local struct {
	Config

	format content.Format
}

func newLocal(c Config, f content.Format) (*local, error) {
	if c.Path == "" {
		return nil, errors.New("a local tracker needs a path")
	}
	f.Dialect, f.Limit, f.WholePaths = markup.Markdown{Files: true}, fullLocalFile, true
	return &local{Config: c, format: f}, nil
}

func isIssueFile(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".md") && !strings.HasPrefix(name, ".")
}

func (l *local) readAll() ([]*localFile, error) {
	entries, err := os.ReadDir(l.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var files []*localFile
	for _, entry := range entries {
		if !isIssueFile(entry.Name()) {
			continue
		}
		switch f, err := l.read(entry.Name()); {
		case err == nil:
			files = append(files, f)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return files, nil
}

// list takes no notice of since: a file that is renamed or restored keeps an old time.
func (l *local) list(context.Context, time.Time) ([]Issue, error) {
	files, err := l.readAll()
	var issues []Issue
	for _, f := range files {
		if f.filedByBot() && !l.format.Marked(f.body) {
			f.issue.Marker = standIn(cmp.Or(l.format.Spare(f.body), firstBug(f.posts, "")), f.issue)
		}
		if f.issue.Marker != nil {
			issues = append(issues, f.issue)
		}
	}
	return issues, err
}

func (l *local) candidates(context.Context) ([]Issue, error) {
	files, err := l.readAll()
	var issues []Issue
	for _, f := range files {
		if !f.issue.Closed && !l.format.Marked(f.body) {
			f.issue.Quotes = l.format.Quotes(f.body)
			issues = append(issues, f.issue)
		}
	}
	return issues, err
}

// fileName returns the name of the file that ref means, if it may be in the folder.
func (l *local) fileName(ref string) (string, bool) {
	dir, name := filepath.Split(strings.TrimSpace(ref))
	if !isIssueFile(name) {
		name += ".md"
	}
	// A relative path may start at the working folder, the config's or the issue's.
	folder, _ := filepath.Abs(l.Path)
	dir = filepath.Clean(dir)
	return name, isIssueFile(name) && !strings.Contains(ref, "://") && (dir == "." || filepath.Base(dir) == filepath.Base(folder))
}

// open loads the file that ref means, even if a person has renamed it.
func (l *local) open(ref string) (*localFile, error) {
	name, ok := l.fileName(ref)
	if !ok {
		return nil, refuse("that is no file in "+l.Path, "give the file's name")
	}
	f, err := l.read(name)
	if !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	files, err := l.readAll()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(files, func(f *localFile) bool { return f.wasCalled(name) }); i >= 0 {
		return files[i], nil
	}
	return nil, gone()
}

func (l *local) get(_ context.Context, ref string) (Issue, error) {
	f, err := l.open(ref)
	if err != nil {
		return Issue{}, err
	}
	return l.detailed(f), nil
}

func (l *local) detailed(f *localFile) Issue {
	issue := f.issue
	issue.Touched, _ = parseTime(f.front.get("reopened_at"))
	if f.reopenedByHand() {
		issue.Touched = issue.Updated
	}
	addPosts(l.format, &issue, f.posts)
	if name, ok := l.fileName(f.front.get("duplicate_of")); ok && issue.Reason == model.Duplicate {
		issue.DuplicateOf = name
	}
	if issue.Closed {
		issue.FixCommit = f.front.get("fix_commit")
	}
	return issue
}

var notSlug = regexp.MustCompile(`[^a-z0-9]+`)

func slug(s string, limit int) string {
	s = notSlug.ReplaceAllString(strings.ToLower(markup.Ungap(s)), "-")
	if len(s) > limit {
		s = s[:limit]
		if end := strings.LastIndexByte(s, '-'); end > limit/2 {
			s = s[:end]
		}
	}
	return strings.Trim(s, "-")
}

func (l *local) create(_ context.Context, a Action) (Issue, error) {
	assignees := merged(l.Assignees, a.Placement.Assignees)
	title, body, err := compose(l.format, a, assignees)
	if err != nil {
		return Issue{}, err
	}
	f := &localFile{body: "\n" + body + "\n", mode: 0o644}
	f.front.set("title", title)
	f.front.set("state", "open")
	created := cmp.Or(a.At, time.Now())
	f.front.setTime("created", created)
	f.front.setList("labels", merged(l.Labels, a.Placement.Labels))
	f.front.setList("assignees", assignees)
	f.front.set("component", a.Placement.Component)
	// The name outlasts a redaction, so it has no word of the cause.
	failure := a.Report.Sample.Failure
	if l.LinksOnly {
		failure.Subject = ""
	}
	stem := cmp.Or(slug(failure.Subject, 60), string(failure.Kind), "bug") + "-" + slug(a.Marker.Bug, 8)
	// The folder keeps no trace of a deleted file, whose name the database and other files still know.
	if a.Marker.Follows != "" {
		stem += created.UTC().Format("-20060102-150405")
	}
	return l.saveNew(f, stem, a.Marker.Follows)
}

// edit saves the issue if change alters it.
func (l *local) edit(ref string, change func(*localFile) error) (issue Issue, changed bool, err error) {
	f, err := l.open(ref)
	if err != nil {
		return Issue{}, false, err
	}
	if f.damage != nil {
		return Issue{}, false, f.damage
	}
	issue = l.detailed(f)
	f.keepTimes()
	before := f.String()
	if err := change(f); err != nil || f.String() == before {
		return issue, false, err
	}
	issue, err = l.save(f)
	return issue, err == nil, err
}

func (l *local) update(_ context.Context, a Action) (Issue, error) {
	issue, _, err := l.edit(a.Issue, func(f *localFile) (err error) {
		if f.issue.Marker == nil {
			return notOurs()
		}
		f.body, err = revise(l.format, f.body, a, nil)
		return err
	})
	return issue, err
}

func (l *local) comment(_ context.Context, a Action) (Issue, error) {
	issue, _, err := l.edit(a.Issue, func(f *localFile) error { return l.appendComment(f, a) })
	return issue, err
}

func (l *local) appendComment(f *localFile, a Action) error {
	if f.issue.Locked {
		return refuse("the issue is locked", "take locked out of its front matter")
	}
	if len(f.String()) > fullLocalFile {
		return &Error{Outcome: Exhausted, Message: "the file has grown past 4 MiB", Fix: "delete old comments"}
	}
	last := &f.body
	if len(f.posts) > 0 {
		last = &f.posts[len(f.posts)-1].text
	}
	*last = strings.TrimRight(*last, "\n") + "\n\n"
	next := post{id: heading(cmp.Or(a.At, time.Now())), text: "\n\n" + l.format.Note(*a.Note) + "\n"}
	// Inside a block that a person left open, the receipt could never be found again.
	if lines := l.format.Parse(*last + next.id).Lines; len(lines) == 0 || lines[len(lines)-1].Text != next.id {
		return refuse("the file ends inside a code block or an HTML comment", "close that block")
	}
	f.posts = append(f.posts, next)
	return nil
}

func (l *local) editComment(_ context.Context, a Action) (Issue, error) {
	issue, _, err := l.edit(a.Issue, func(f *localFile) error {
		i := findPost(f.posts, a.Note)
		if i < 0 {
			return l.appendComment(f, a)
		}
		old := f.posts[i].text
		f.posts[i].text = "\n\n" + l.format.Note(*a.Note) + old[len(strings.TrimRight(old, "\n")):]
		return nil
	})
	return issue, err
}

func (l *local) setState(_ context.Context, a Action) (Issue, error) {
	issue, _, err := l.edit(a.Issue, func(f *localFile) error {
		if f.issue.Closed == (a.Type == model.Close) {
			return nil
		}
		f.clearClose()
		f.front.set("fix_commit", "")
		if a.Type == model.Reopen {
			f.front.set("state", "open")
			return nil
		}
		f.front.set("state", "closed")
		f.front.set("reason", string(cmp.Or(a.CloseAs, model.Completed)))
		f.front.set("duplicate_of", a.DuplicateOf)
		f.front.setTime("closed_at", cmp.Or(a.At, time.Now()))
		return nil
	})
	return issue, err
}

func (l *local) scrub(_ context.Context, id string, redact func(string) string) (bool, error) {
	_, changed, err := l.edit(id, func(f *localFile) error {
		title, body := scrubIssue(l.format, f.issue, f.body, f.block, redact)
		if f.body = cmp.Or(body, f.body); title != "" {
			f.front.set("title", title)
		}
		for i, p := range f.posts {
			if p.receipt != nil {
				f.posts[i].text = l.format.Scrub(p.text, redact)
			}
		}
		return nil
	})
	return changed, err
}

func (*local) comments(context.Context, time.Time) ([]Comment, error) { return nil, nil }

func (*local) mayCommand(context.Context, string) (bool, error) { return false, nil }

func (*local) webhook(http.Header, []byte, string) (Comment, bool, error) {
	return Comment{}, false, ErrSignature
}

func (l *local) check(context.Context) []Finding {
	files, err := l.readAll()
	if err != nil {
		return []Finding{failure("folder", err, "make path a folder whose files the bot can read")}
	}
	files = slices.DeleteFunc(files, func(f *localFile) bool { return f.issue.Marker == nil })
	findings := []Finding{l.checkFolder(len(files))}
	for _, f := range files {
		if f.damage != nil {
			findings = append(findings, warning("issue", f.damage.Message, f.damage.Fix))
		}
	}
	return findings
}

func (l *local) checkFolder(issues int) Finding {
	nearest := l.Path
	_, err := os.Stat(nearest)
	for ; err != nil && nearest != filepath.Dir(nearest); _, err = os.Stat(nearest) {
		nearest = filepath.Dir(nearest)
	}
	switch err := writable(nearest); {
	case err != nil:
		return failure("folder", fmt.Errorf("write to %s: %w", nearest, err), "give the bot's user the right to write there, or change path")
	case nearest != l.Path:
		return passed("folder", l.Path+" will be made with the first issue")
	}
	return passed("folder", fmt.Sprintf("%s is writable and holds %d of the bot's issues", l.Path, issues))
}
