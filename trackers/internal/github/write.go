package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/backend"
	"github.com/dejabug/dejabug/trackers/internal/markup"
	"github.com/dejabug/dejabug/trackers/internal/remote"
)

const (
	maxLabel     = 50
	maxAssignees = 10
)

// An editRequest is the body of a create or an edit. The client's own lacks the last two fields.
type editRequest struct {
	Title       string   `json:"title,omitempty"`
	Body        string   `json:"body,omitempty"`
	Labels      []string `json:"labels,omitempty"`
	Assignees   []string `json:"assignees,omitempty"`
	State       string   `json:"state,omitempty"`
	StateReason string   `json:"state_reason,omitempty"`
	Type        string   `json:"type,omitempty"`
	DuplicateID int64    `json:"duplicate_issue_id,omitempty"`
}

func (g *tracker) Create(ctx context.Context, a model.Action) (model.Issue, error) {
	edit := editRequest{Type: g.IssueType}
	for _, label := range backend.Union([]string{backend.Label}, g.Labels, a.Placement.Labels) {
		edit.Labels = append(edit.Labels, markup.Cut(label, maxLabel))
	}
	for _, login := range backend.Union(g.Assignees, a.Placement.Assignees) {
		// Code owners may be teams or e-mail addresses, and either would fail the whole create.
		if login = strings.TrimPrefix(login, "@"); !strings.ContainsAny(login, "/@") && len(edit.Assignees) < maxAssignees {
			edit.Assignees = backend.Union(edit.Assignees, []string{login})
		}
	}
	issue, err := g.file(ctx, a, edit)
	// One name that cannot be assigned fails the whole create. The issue matters more.
	if remote.RejectsField(err, "assignees") && len(edit.Assignees) > 1 {
		edit.Assignees = slices.DeleteFunc(edit.Assignees, func(login string) bool { return g.assignable(ctx, login) != nil })
		issue, err = g.file(ctx, a, edit)
	}
	if remote.RejectsField(err, "assignees") && len(edit.Assignees) > 0 {
		edit.Assignees = nil
		issue, err = g.file(ctx, a, edit)
	}
	return issue, err
}

func (g *tracker) assignable(ctx context.Context, login string) error {
	_, err := g.read(ctx, "repos/"+g.Repo+"/assignees/"+url.PathEscape(login), nil)
	return err
}

func (g *tracker) file(ctx context.Context, a model.Action, edit editRequest) (model.Issue, error) {
	var err error
	if edit.Title, edit.Body, err = backend.Compose(g.Format, a, edit.Assignees); err != nil {
		return model.Issue{}, err
	}
	var raw apiIssue
	err = g.write(ctx, http.MethodPost, "repos/"+g.Repo+"/issues", edit, &raw)
	if remote.HasStatus(err, http.StatusNotFound, http.StatusGone) {
		e := backend.AsError(err)
		e.Outcome, e.Fix = backend.Unavailable, cmp.Or(e.Fix, "switch issues on in the repository's settings")
	}
	if err != nil {
		return model.Issue{}, err
	}
	issue, err := g.written(issueRef{g.Repo, raw.GetNumber()}, &raw, true)
	issue.Created = cmp.Or(issue.Created, time.Now().UTC())
	return issue, err
}

// written describes the reply to a write. It makes no further call, whose
// failure would hide that the write was applied.
func (g *tracker) written(at issueRef, raw *apiIssue, trusted bool) (model.Issue, error) {
	if raw.GetNumber() == 0 {
		return model.Issue{}, remote.Malformed(true)
	}
	issue := g.describe(at, raw)
	if block, found, _ := g.Format.Find(raw.GetBody()); found && trusted && block.Bug != "" {
		issue.Marker, issue.Anchor, issue.Excerpt = &block.Marker, block.Anchor, block.Excerpt
		issue.InProgress = backend.Claimed(assigneesOf(raw), block.Assigned)
	}
	return issue, nil
}

func (g *tracker) edit(ctx context.Context, i *ticket, edit editRequest) (model.Issue, error) {
	var raw apiIssue
	if err := g.write(ctx, http.MethodPatch, i.at.path(), edit, &raw); err != nil {
		return model.Issue{}, err
	}
	return g.written(i.at, &raw, i.Marker != nil)
}

func (g *tracker) SaveText(ctx context.Context, i *ticket, title, body string) (model.Issue, error) {
	return g.edit(ctx, i, editRequest{Title: title, Body: body})
}

func (g *tracker) SaveState(ctx context.Context, i *ticket, reason model.CloseReason, duplicateOf string) (model.Issue, error) {
	if reason == "" {
		return g.edit(ctx, i, editRequest{State: "open", StateReason: "reopened"})
	}
	edit := editRequest{State: "closed", StateReason: string(reason)}
	if reason == model.Duplicate && duplicateOf != "" {
		if original, err := g.Fetch(ctx, duplicateOf); err == nil {
			edit.DuplicateID = original.raw.GetID()
		} else if backend.AsError(err).Outcome != backend.Refused {
			return model.Issue{}, err
		}
	}
	return g.edit(ctx, i, edit)
}

func (g *tracker) SavePost(ctx context.Context, i *ticket, p backend.Post) error {
	method, path := http.MethodPost, i.at.path()+"/comments"
	if p.ID != "" {
		method, path = http.MethodPatch, "repos/"+i.at.repo+"/issues/comments/"+p.ID
	}
	var reply apiComment
	err := g.write(ctx, method, path, map[string]string{"body": p.Text}, &reply)
	if err == nil && reply.GetID() == 0 {
		return remote.Malformed(true)
	}
	return err
}
