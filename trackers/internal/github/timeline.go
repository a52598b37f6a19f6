package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/timeparse"
	"github.com/dejabug/dejabug/trackers/internal/backend"
	"github.com/dejabug/dejabug/trackers/internal/remote"
)

// unlessOptional drops the error of a call that a server may not have. But an outage must not hide a fix's commit or a person's reopen.
func unlessOptional(err error) error {
	if remote.HasStatus(err, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout) {
		return err
	}
	return remote.IgnoreUnlessThrottled(err)
}

// A timelineEvent is an entry of a timeline.
type timelineEvent struct {
	Event     string       `json:"event"`
	Actor     *gh.User     `json:"actor"`
	CommitID  string       `json:"commit_id"`
	CreatedAt gh.Timestamp `json:"created_at"`
	// Canonical is the original of a duplicate. Not every server sends it.
	Canonical *gh.Issue `json:"canonical"`
}

// readTimeline adds what only the timeline tells, and returns when the issue was last reopened.
func (g *tracker) readTimeline(ctx context.Context, i *ticket) (reopened time.Time, err error) {
	events, err := listPages[timelineEvent](ctx, g, i.at.path()+"/timeline", url.Values{}, 0)
	if err != nil {
		return reopened, unlessOptional(err)
	}
	var commit, original string
	for _, e := range events {
		switch e.Event {
		case "closed":
			if commit = e.CommitID; !i.Closed {
				i.LastClosed = e.CreatedAt.UTC()
			}
		case "marked_as_duplicate":
			if at, _, ok := g.parseRef(e.Canonical.GetHTMLURL()); ok && at != i.at {
				original = g.id(at)
			}
		case "unmarked_as_duplicate":
			original = ""
		case "reopened":
			reopened, original = e.CreatedAt.UTC(), ""
			mine, err := g.IsMe(ctx, e.Actor.GetLogin(), false)
			if err := remote.IgnoreUnlessThrottled(err); err != nil {
				return reopened, err
			}
			if !mine && !isBot(e.Actor) {
				i.Touched = timeparse.Later(i.Touched, reopened)
			}
		}
	}
	if i.Closed {
		i.FixCommit, i.DuplicateOf = commit, original
	}
	return reopened, nil
}

// original finds the issue of which a closed one is a duplicate, or returns "".
func (g *tracker) original(ctx context.Context, i *ticket, posts []backend.Post, reopened time.Time) (string, error) {
	if i.Reason == model.Duplicate {
		if id, err := g.queryOriginal(ctx, i.at); id != "" || remote.IgnoreUnlessThrottled(err) != nil {
			return id, err
		}
	}
	known := memberCache{}
	for _, p := range slices.Backward(posts) {
		ref := g.DuplicateOf(p)
		if ref == "" || p.Created.Before(reopened) {
			continue
		}
		// Where the server says nothing of the author, the comment counts only on an issue closed as a duplicate.
		if p.Receipt == nil && p.Author != i.raw.ClosedBy.GetLogin() && (p.Association != "" || i.Reason != model.Duplicate) {
			member, err := g.isMember(ctx, known, p.Author, p.Association)
			if err != nil {
				return "", err
			}
			if !member {
				continue
			}
		}
		if ref[0] == '#' {
			ref = i.at.repo + ref
		}
		_, webHost, _ := g.parseRef(i.URL)
		if at, host, ok := g.parseRef(ref); ok && at != i.at && (host == "" || host == webHost) {
			return g.id(at), nil
		}
	}
	return "", nil
}

// queryIssue asks GraphQL for some of an issue's fields.
func queryIssue[T any](ctx context.Context, g *tracker, at issueRef, fields string) (T, error) {
	owner, name, _ := strings.Cut(at.repo, "/")
	query := fmt.Sprintf("query { repository(owner: %q, name: %q) { issue(number: %d) { %s } } }", owner, name, at.number, fields)
	var reply struct {
		Data struct{ Repository struct{ Issue T } }
	}
	err := g.graphQL(ctx, query, &reply)
	return reply.Data.Repository.Issue, err
}

// queryOriginal asks GraphQL, which alone knows what "Close as duplicate" named.
func (g *tracker) queryOriginal(ctx context.Context, at issueRef) (string, error) {
	issue, err := queryIssue[struct{ DuplicateOf struct{ URL string } }](ctx, g, at, "duplicateOf { url }")
	if original, _, ok := g.parseRef(issue.DuplicateOf.URL); ok {
		return g.id(original), nil
	}
	return "", err
}

// queryFix asks GraphQL for the merge commit of the pull request that closed an issue, which the timeline leaves out.
func (g *tracker) queryFix(ctx context.Context, at issueRef) (string, error) {
	const fields = "timelineItems(itemTypes: CLOSED_EVENT, last: 1) { nodes { " +
		"... on ClosedEvent { closer { ... on PullRequest { mergeCommit { oid } } } } } }"
	type closedEvent struct {
		Closer struct{ MergeCommit struct{ OID string } }
	}
	issue, err := queryIssue[struct{ TimelineItems struct{ Nodes []closedEvent } }](ctx, g, at, fields)
	if events := issue.TimelineItems.Nodes; len(events) > 0 {
		return events[len(events)-1].Closer.MergeCommit.OID, nil
	}
	return "", err
}
