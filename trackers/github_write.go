package trackers

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/markup"
)

const (
	gitHubLabelLimit = 50
	gitHubAssignees  = 10
)

// A gitHubEdit is the body of a create or an edit. The client's own lacks the last two fields.
type gitHubEdit struct {
	Title       string   `json:"title,omitempty"`
	Body        string   `json:"body,omitempty"`
	Labels      []string `json:"labels,omitempty"`
	Assignees   []string `json:"assignees,omitempty"`
	State       string   `json:"state,omitempty"`
	StateReason string   `json:"state_reason,omitempty"`
	Type        string   `json:"type,omitempty"`
	DuplicateID int64    `json:"duplicate_issue_id,omitempty"`
}

func (g *gitHub) create(ctx context.Context, a Action) (Issue, error) {
	edit := gitHubEdit{Type: g.IssueType}
	for _, label := range merged([]string{botLabel}, g.Labels, a.Placement.Labels) {
		edit.Labels = append(edit.Labels, markup.Cut(label, gitHubLabelLimit))
	}
	for _, login := range merged(g.Assignees, a.Placement.Assignees) {
		// Code owners may be teams or e-mail addresses, and either would fail the whole create.
		if login = strings.TrimPrefix(login, "@"); !strings.ContainsAny(login, "/@") && len(edit.Assignees) < gitHubAssignees {
			edit.Assignees = merged(edit.Assignees, []string{login})
		}
	}
	issue, err := g.file(ctx, a, edit)
	// One name that cannot be assigned fails the whole create. The issue matters more.
	if blames(err, "assignees") && len(edit.Assignees) > 1 {
		edit.Assignees = slices.DeleteFunc(edit.Assignees, func(login string) bool { return g.assignable(ctx, login) != nil })
		issue, err = g.file(ctx, a, edit)
	}
	if blames(err, "assignees") && len(edit.Assignees) > 0 {
		edit.Assignees = nil
		issue, err = g.file(ctx, a, edit)
	}
	return issue, err
}

func (g *gitHub) assignable(ctx context.Context, login string) error {
	_, err := g.read(ctx, "repos/"+g.Repo+"/assignees/"+url.PathEscape(login), nil)
	return err
}

func (g *gitHub) file(ctx context.Context, a Action, edit gitHubEdit) (Issue, error) {
	var err error
	if edit.Title, edit.Body, err = compose(g.format, a, edit.Assignees); err != nil {
		return Issue{}, err
	}
	var raw gh.Issue
	err = g.write(ctx, http.MethodPost, "repos/"+g.Repo+"/issues", edit, &raw)
	if hasStatus(err, http.StatusNotFound, http.StatusGone) {
		e := asError(err)
		e.Outcome, e.Fix = Unavailable, cmp.Or(e.Fix, "switch issues on in the repository's settings")
	}
	if err != nil {
		return Issue{}, err
	}
	issue, err := g.written(gitHubRef{g.Repo, raw.GetNumber()}, &raw, true)
	issue.Created = cmp.Or(issue.Created, time.Now().UTC())
	return issue, err
}

// written describes the reply to a write. It makes no further call, whose
// failure would hide that the write was applied.
func (g *gitHub) written(at gitHubRef, raw *gh.Issue, trusted bool) (Issue, error) {
	if raw.GetNumber() == 0 {
		return Issue{}, garbled(true)
	}
	issue := g.describe(at, raw)
	if block, found, _ := g.format.Find(raw.GetBody()); found && trusted && block.Bug != "" {
		addBlock(&issue, block)
		issue.InProgress = taken(assigneesOf(raw), block.Assigned)
	}
	return issue, nil
}

func (g *gitHub) edit(ctx context.Context, i gitHubIssue, edit gitHubEdit) (Issue, error) {
	var raw gh.Issue
	if err := g.write(ctx, http.MethodPatch, i.at.path(), edit, &raw); err != nil {
		return Issue{}, err
	}
	return g.written(i.at, &raw, i.Marker != nil)
}

func (g *gitHub) update(ctx context.Context, a Action) (Issue, error) {
	i, err := g.fetch(ctx, a.Issue)
	if err != nil {
		return Issue{}, err
	}
	if i.Marker == nil {
		return Issue{}, notOurs()
	}
	body, err := revise(g.format, i.raw.GetBody(), a, nil)
	if err != nil || body == i.raw.GetBody() {
		return i.Issue, err
	}
	return g.edit(ctx, i, gitHubEdit{Body: body})
}

func (g *gitHub) setState(ctx context.Context, a Action) (Issue, error) {
	i, err := g.fetch(ctx, a.Issue)
	if err != nil || i.Closed == (a.Type == model.Close) {
		return i.Issue, err
	}
	if a.Type == model.Reopen {
		return g.edit(ctx, i, gitHubEdit{State: "open", StateReason: "reopened"})
	}
	edit := gitHubEdit{State: "closed", StateReason: string(cmp.Or(a.CloseAs, model.Completed))}
	if a.CloseAs == model.Duplicate && a.DuplicateOf != "" {
		original, err := g.fetch(ctx, a.DuplicateOf)
		if err != nil && asError(err).Outcome != Refused {
			return Issue{}, err
		}
		edit.DuplicateID = original.raw.GetID()
	}
	return g.edit(ctx, i, edit)
}

func (g *gitHub) comment(ctx context.Context, a Action) (Issue, error) {
	// Reading first finds a transferred issue, which a write would not follow.
	i, err := g.fetch(ctx, a.Issue)
	if err != nil {
		return Issue{}, err
	}
	return i.Issue, g.savePost(ctx, i.at, post{text: g.format.Note(*a.Note)})
}

// savePost adds a comment, or replaces it if it has an id.
func (g *gitHub) savePost(ctx context.Context, at gitHubRef, p post) error {
	method, path := http.MethodPost, at.path()+"/comments"
	if p.id != "" {
		method, path = http.MethodPatch, "repos/"+at.repo+"/issues/comments/"+p.id
	}
	var reply gh.IssueComment
	err := g.write(ctx, method, path, &gh.IssueComment{Body: &p.text}, &reply)
	if err == nil && reply.GetID() == 0 {
		return garbled(true)
	}
	return err
}

func (g *gitHub) editComment(ctx context.Context, a Action) (Issue, error) {
	i, err := g.fetch(ctx, a.Issue)
	if err != nil {
		return Issue{}, err
	}
	posts, _, err := g.thread(ctx, i)
	if err != nil {
		return Issue{}, err
	}
	return i.Issue, replacePost(g.format, posts, a.Note, func(p post) error { return g.savePost(ctx, i.at, p) })
}

func (g *gitHub) scrub(ctx context.Context, id string, redact func(string) string) (bool, error) {
	i, err := g.fetch(ctx, id)
	if err != nil {
		return false, err
	}
	posts, _, err := g.thread(ctx, i)
	if err != nil {
		return false, err
	}
	title, body := scrubIssue(g.format, i.Issue, i.raw.GetBody(), i.block, redact)
	if title != "" || body != "" {
		if _, err := g.edit(ctx, i, gitHubEdit{Title: title, Body: body}); err != nil {
			return false, err
		}
	}
	changed, err := scrubPosts(g.format, posts, redact, func(p post) error { return g.savePost(ctx, i.at, p) })
	return changed || title != "" || body != "", err
}
