package trackers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// command returns raw if a person gives a command in it.
func (g *gitHub) command(raw *gh.IssueComment, number int, onPull bool) (Comment, bool) {
	text, ok := g.format.Command(raw.GetBody())
	if !ok || isRobot(raw.GetUser()) || number == 0 {
		return Comment{}, false
	}
	c := Comment{
		Tracker: g.Name, ID: strconv.FormatInt(raw.GetID(), 10), Issue: strconv.Itoa(number),
		Author: raw.GetUser().GetLogin(), Created: raw.GetCreatedAt().UTC(), Text: text,
	}
	if onPull {
		c.Change = c.Issue
	}
	return c, true
}

func (g *gitHub) comments(ctx context.Context, since time.Time) ([]Comment, error) {
	query := url.Values{}
	if !since.IsZero() {
		query.Set("since", since.UTC().Format(time.RFC3339))
	}
	raws, err := gitHubPages[gh.IssueComment](ctx, g, "repos/"+g.Repo+"/issues/comments", query, 0)
	var comments []Comment
	for _, raw := range raws {
		at, _, _ := g.parseRef(cmp.Or(raw.GetIssueURL(), raw.GetHTMLURL()))
		onPull := strings.Contains(raw.GetHTMLURL(), fmt.Sprintf("/pull/%d#", at.number))
		// The server's filter is on the last edit.
		if c, ok := g.command(raw, at.number, onPull); ok && !c.Created.Before(since) {
			comments = append(comments, c)
		}
	}
	slices.SortStableFunc(comments, func(a, b Comment) int { return a.Created.Compare(b.Created) })
	return comments, err
}

func (g *gitHub) mayCommand(ctx context.Context, author string) (bool, error) {
	if author == "" {
		return false, nil
	}
	// The client's own type lacks role_name, and its permission shows triage as read.
	var reply struct {
		Permission string  `json:"permission"`
		RoleName   string  `json:"role_name"`
		User       gh.User `json:"user"`
	}
	_, err := g.read(ctx, "repos/"+g.Repo+"/collaborators/"+url.PathEscape(author)+"/permission", &reply)
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	if hasStatus(err, http.StatusForbidden) {
		asError(err).Fix = `give the bot's account write access, or its App the permission "Metadata: read"`
	}
	roles := []string{"triage", "write", "maintain", "admin"}
	// A custom role has a name of its own, and shows what it is built on elsewhere.
	return hasFold(roles, reply.RoleName) || hasFold(roles, reply.Permission) || reply.User.Permissions["triage"], err
}

func (g *gitHub) webhook(header http.Header, body []byte, secret string) (Comment, bool, error) {
	if err := verify(header.Get(gh.SHA256SignatureHeader), body, secret); err != nil {
		return Comment{}, false, err
	}
	if header.Get(gh.EventTypeHeader) != "issue_comment" {
		return Comment{}, false, nil
	}
	// A form is what GitHub sends unless the hook's owner chose JSON.
	if form, ok := strings.CutPrefix(string(body), "payload="); ok {
		if payload, err := url.QueryUnescape(form); err == nil {
			body = []byte(payload)
		}
	}
	var event gh.IssueCommentEvent
	if err := json.Unmarshal(body, &event); err != nil {
		return Comment{}, false, fmt.Errorf("read the webhook: %w", err)
	}
	if event.GetAction() != "created" || !strings.EqualFold(event.Repo.GetFullName(), g.Repo) || event.Issue == nil {
		return Comment{}, false, nil
	}
	c, ok := g.command(event.Comment, event.Issue.GetNumber(), event.Issue.IsPullRequest())
	return c, ok, nil
}
