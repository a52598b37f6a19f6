package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/backend"
	"github.com/dejabug/dejabug/trackers/internal/remote"
)

// A ticket is an issue as GitHub sent it, and as we read it.
type ticket struct {
	backend.Entry

	at  issueRef
	raw *apiIssue
}

func labelled(raw *apiIssue) bool {
	return slices.ContainsFunc(raw.Labels, func(l *gh.Label) bool { return strings.EqualFold(l.GetName(), backend.Label) })
}

// describe returns all of an issue but what its marker tells.
func (g *tracker) describe(at issueRef, raw *apiIssue) model.Issue {
	issue := model.Issue{
		Tracker: g.Name, ID: g.id(at), Key: g.id(at), URL: raw.GetHTMLURL(), Title: raw.GetTitle(),
		Created: raw.GetCreatedAt().UTC(), Updated: raw.GetUpdatedAt().UTC(),
		Closed: raw.isClosed(), Locked: raw.GetLocked(),
		InProgress: len(assigneesOf(raw)) > 0,
	}
	if !strings.Contains(issue.Key, "#") {
		issue.Key = "#" + issue.Key
	}
	if issue.Closed {
		issue.ClosedAt = cmp.Or(raw.GetClosedAt().UTC(), issue.Updated)
		if issue.Reason = model.CloseReason(raw.GetStateReason()); issue.Reason != model.NotPlanned && issue.Reason != model.Duplicate {
			issue.Reason = model.Completed
		}
	}
	issue.Version = backend.Version(append(assigneesOf(raw), issue.Updated.String(), issue.ClosedAt.String(), raw.GetState(),
		raw.GetStateReason(), strconv.FormatBool(issue.Locked), strconv.Itoa(raw.GetComments()), issue.Title, raw.GetBody())...)
	return issue
}

func assigneesOf(raw *apiIssue) []string {
	logins := []string{raw.GetAssignee().GetLogin()}
	for _, user := range raw.Assignees {
		logins = append(logins, user.GetLogin())
	}
	return backend.Union(logins)
}

func (g *tracker) newTicket(ctx context.Context, at issueRef, raw *apiIssue) (*ticket, error) {
	if raw.GetNumber() == 0 {
		return nil, backend.Unreadable("number", "an issue")
	}
	i := &ticket{Entry: backend.Entry{Issue: g.describe(at, raw), Author: raw.User.GetLogin(), Body: raw.GetBody()}, at: at, raw: raw}
	if raw.isPull() {
		return i, nil
	}
	i.LostText, i.LostTrust = raw.Lost("body"), raw.Lost("user", "user.login", "labels", "labels[].name")
	err := i.ReadBlock(g.Format, i.Key, g.Format.BugRef(i.Body), func() (bool, error) {
		if labelled(raw) {
			return true, nil
		}
		return g.IsMe(ctx, i.Author, isBot(raw.User))
	})
	i.InProgress = backend.Claimed(assigneesOf(raw), i.Block.Assigned)
	return i, err
}

// Fetch reads the issue itself, wherever it now is.
func (g *tracker) Fetch(ctx context.Context, ref string) (*ticket, error) {
	at, otherHost, ok := g.parseRef(ref)
	if !ok || (otherHost != "" && at.repo != g.Repo) {
		return nil, remote.UnknownRef()
	}
	var raw apiIssue
	resp, err := g.read(ctx, at.path(), &raw)
	outOfReach := at.repo != g.Repo && remote.Absent(err, http.StatusForbidden)
	if remote.HasStatus(err, http.StatusGone) || remote.Absent(err, http.StatusNotFound) || outOfReach {
		// A token that sees nothing gets the same answer.
		return nil, cmp.Or[error](g.tryList(ctx), backend.Gone())
	}
	if err != nil {
		return nil, err
	}
	// Behind a gateway, only the issue knows the host that people see.
	if _, webHost, _ := g.parseRef(raw.GetHTMLURL()); otherHost != "" && otherHost != webHost {
		return nil, remote.UnknownRef()
	}
	if resp.Request.Response != nil {
		if at, err = g.resolveRedirect(ctx, at, &raw); err != nil {
			return nil, err
		}
	}
	return g.newTicket(ctx, at, &raw)
}

// tryList says why the token cannot read the repository's issues.
func (g *tracker) tryList(ctx context.Context) error {
	_, err := g.read(ctx, "repos/"+g.Repo+"/issues?per_page=1", new([]*apiIssue))
	return err
}

// resolveRedirect tells, after a redirect, a transfer from a renamed repository.
func (g *tracker) resolveRedirect(ctx context.Context, old issueRef, raw *apiIssue) (issueRef, error) {
	at, _, ok := g.parseRef(raw.GetHTMLURL())
	if !ok {
		at, _, ok = g.parseRef(raw.GetURL())
	}
	if !ok {
		return old, remote.Malformed(false)
	}
	if at.number != old.number || old.repo != g.Repo {
		return at, nil
	}
	var home gh.Repository
	if _, err := g.read(ctx, "repos/"+g.Repo, &home); err != nil && !remote.HasStatus(err, http.StatusNotFound) {
		return old, err
	}
	if strings.EqualFold(home.GetFullName(), at.repo) {
		return old, nil
	}
	return at, nil
}

func (g *tracker) ListPosts(ctx context.Context, i *ticket) ([]backend.Post, error) {
	raws, err := listPages[apiComment](ctx, g, i.at.path()+"/comments", url.Values{}, 0)
	var posts []backend.Post
	for _, raw := range raws {
		if raw.ID == nil && raw.Body == nil {
			return nil, backend.Unreadable("body", "a comment on "+i.Key)
		}
		posts = append(posts, asPost(raw))
	}
	return posts, err
}

func asPost(raw *apiComment) backend.Post {
	p := backend.Post{
		Author: raw.GetUser().GetLogin(), Text: raw.GetBody(), Lost: raw.Lost("body", "user", "user.login"),
		Created: raw.GetCreatedAt().UTC(), Bot: isBot(raw.GetUser()), Association: raw.GetAuthorAssociation(),
	}
	if raw.ID == nil {
		p.Lost = "id"
	} else {
		p.ID = strconv.FormatInt(*raw.ID, 10)
	}
	return p
}

func (g *tracker) Get(ctx context.Context, ref string) (model.Issue, error) {
	i, posts, err := g.Thread(ctx, ref)
	if err != nil {
		return model.Issue{}, err
	}
	if !i.Closed && i.raw.GetStateReason() != "reopened" {
		return i.Issue, nil
	}
	reopened, err := g.readTimeline(ctx, i)
	if err != nil {
		return model.Issue{}, err
	}
	if i.Closed && i.DuplicateOf == "" {
		if i.DuplicateOf, err = g.original(ctx, i, posts, reopened); err != nil {
			return model.Issue{}, err
		}
	}
	if i.DuplicateOf != "" {
		i.Reason = model.Duplicate
	}
	if i.Reason == model.Completed && i.FixCommit == "" && !i.raw.isPull() {
		if i.FixCommit, err = g.queryFix(ctx, i.at); unlessOptional(err) != nil {
			return model.Issue{}, err
		}
	}
	return i.Issue, nil
}
