package trackers

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/content"
)

// A gitHubIssue is an issue as GitHub sent it, and as we understand it.
type gitHubIssue struct {
	Issue

	at    gitHubRef
	raw   *gh.Issue
	block content.Block
}

func labelled(raw *gh.Issue) bool {
	return slices.ContainsFunc(raw.Labels, func(l *gh.Label) bool { return strings.EqualFold(l.GetName(), botLabel) })
}

// describe returns all of an issue but what its marker tells.
func (g *gitHub) describe(at gitHubRef, raw *gh.Issue) Issue {
	issue := Issue{
		Tracker: g.Name, ID: g.id(at), Key: g.id(at), URL: raw.GetHTMLURL(), Title: raw.GetTitle(),
		Created: raw.GetCreatedAt().UTC(), Updated: raw.GetUpdatedAt().UTC(),
		Closed: raw.GetState() == "closed", Locked: raw.GetLocked(),
		InProgress: len(assigneesOf(raw)) > 0,
	}
	if !strings.Contains(issue.Key, "#") {
		issue.Key = "#" + issue.Key
	}
	if issue.Closed {
		issue.ClosedAt = cmp.Or(raw.GetClosedAt().UTC(), issue.Updated)
		if issue.Reason = CloseReason(raw.GetStateReason()); issue.Reason != model.NotPlanned && issue.Reason != model.Duplicate {
			issue.Reason = model.Completed
		}
	}
	issue.Version = version(append(assigneesOf(raw), issue.Updated.String(), issue.ClosedAt.String(), raw.GetState(), raw.GetStateReason(),
		strconv.FormatBool(issue.Locked), strconv.Itoa(raw.GetComments()), issue.Title, raw.GetBody())...)
	return issue
}

func assigneesOf(raw *gh.Issue) []string {
	logins := []string{raw.GetAssignee().GetLogin()}
	for _, user := range raw.Assignees {
		logins = append(logins, user.GetLogin())
	}
	return merged(logins)
}

func (g *gitHub) understand(ctx context.Context, at gitHubRef, raw *gh.Issue) (gitHubIssue, error) {
	if raw.GetNumber() == 0 {
		return gitHubIssue{}, garbled(false)
	}
	i := gitHubIssue{Issue: g.describe(at, raw), at: at, raw: raw}
	block, found, damage := g.format.Find(raw.GetBody())
	if (!found && damage == nil) || raw.IsPullRequest() {
		return i, nil
	}
	if !labelled(raw) {
		if mine, err := g.isMe(ctx, raw.User.GetLogin(), isRobot(raw.User)); !mine {
			return i, err
		}
	}
	if err := mend(&block, i.Key, g.format.Spare(raw.GetBody()), damage); err != nil {
		return i, err
	}
	i.block, i.InProgress = block, taken(assigneesOf(raw), block.Assigned)
	addBlock(&i.Issue, block)
	return i, nil
}

// listRaw lists the oldest first, so that an issue opened meanwhile shifts no page.
func (g *gitHub) listRaw(ctx context.Context, filter url.Values) ([]*gh.Issue, error) {
	filter.Set("state", "all")
	filter.Set("sort", "created")
	filter.Set("direction", "asc")
	return gitHubPages[gh.Issue](ctx, g, "repos/"+g.Repo+"/issues", filter, 0)
}

// ours lists the issues that are ours among those that a filter gives.
func (g *gitHub) ours(ctx context.Context, filter url.Values) ([]gitHubIssue, error) {
	raws, err := g.listRaw(ctx, filter)
	if err != nil {
		return nil, err
	}
	var issues []gitHubIssue
	for _, raw := range raws {
		i, err := g.understand(ctx, gitHubRef{g.Repo, raw.GetNumber()}, raw)
		if err == nil && i.Marker == nil && labelled(raw) && !raw.IsPullRequest() && !g.format.Marked(raw.GetBody()) {
			i.Marker, err = g.salvage(ctx, i)
		}
		if err != nil {
			return nil, err
		}
		if i.Marker != nil {
			issues = append(issues, i)
		}
	}
	return issues, nil
}

// salvage looks for the bug of a labelled issue that has no marker: in what is
// left of the block, or else in the comments of the account that filed it.
func (g *gitHub) salvage(ctx context.Context, i gitHubIssue) (*Marker, error) {
	if bug := g.format.Spare(i.raw.GetBody()); bug != "" {
		return standIn(bug, i.Issue), nil
	}
	posts, _, err := g.thread(ctx, i)
	if hasStatus(err, http.StatusNotFound, http.StatusGone) {
		err = nil // deleted since it was listed
	}
	return standIn(firstBug(posts, i.raw.User.GetLogin()), i.Issue), err
}

func (g *gitHub) list(ctx context.Context, since time.Time) ([]Issue, error) {
	var found []gitHubIssue
	var err error
	if since.IsZero() {
		found, err = g.everOurs(ctx)
	} else {
		found, err = g.ours(ctx, url.Values{"since": {since.UTC().Format(time.RFC3339)}})
	}
	slices.SortStableFunc(found, func(a, b gitHubIssue) int { return a.at.number - b.at.number })
	var issues []Issue
	for _, i := range slices.CompactFunc(found, func(a, b gitHubIssue) bool { return a.at == b.at }) {
		issues = append(issues, i.Issue)
	}
	return issues, err
}

// everOurs asks by label and by author, since either may have changed and a
// large repository's whole history would spend the rate limit.
func (g *gitHub) everOurs(ctx context.Context) ([]gitHubIssue, error) {
	found, err := g.ours(ctx, url.Values{"labels": {botLabel}})
	if err != nil {
		return nil, err
	}
	me, err := g.me(ctx)
	if err := optional(err); err != nil {
		return nil, err
	}
	logins := merged([]string{me})
	for _, i := range found {
		if isRobot(i.raw.User) {
			logins = merged(logins, []string{i.raw.User.GetLogin()})
		}
	}
	if logins == nil {
		return g.ours(ctx, url.Values{})
	}
	if me == "" && g.App == nil {
		logins = merged(logins, []string{workflowLogin})
	}
	for _, login := range merged(logins, g.FormerLogins) {
		more, err := g.ours(ctx, url.Values{"creator": {login}})
		// A former account may have been deleted.
		if err != nil && (login == me || !hasStatus(err, http.StatusUnprocessableEntity)) {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

func (g *gitHub) candidates(ctx context.Context) ([]Issue, error) {
	query := url.Values{"state": {"open"}, "sort": {"updated"}, "direction": {"desc"}}
	raws, err := gitHubPages[gh.Issue](ctx, g, "repos/"+g.Repo+"/issues", query, maxCandidates)
	var issues []Issue
	known := roster{}
	for _, raw := range raws {
		if raw.GetState() != "open" || raw.IsPullRequest() || g.format.Marked(raw.GetBody()) {
			continue
		}
		issue := g.describe(gitHubRef{g.Repo, raw.GetNumber()}, raw)
		association := raw.GetAuthorAssociation()
		if issue.Quotes = g.format.Quotes(raw.GetBody()); issue.Quotes == nil && association == "CONTRIBUTOR" {
			continue // not worth a look-up
		}
		switch member, err := g.isMember(ctx, known, raw.User.GetLogin(), association); {
		case err != nil:
			return nil, err
		case member:
			issues = append(issues, issue)
		}
	}
	return issues, err
}

// fetch reads the issue itself, wherever it now is.
func (g *gitHub) fetch(ctx context.Context, ref string) (gitHubIssue, error) {
	at, otherHost, ok := g.parseRef(ref)
	if !ok || (otherHost != "" && at.repo != g.Repo) {
		return gitHubIssue{}, foreign()
	}
	var raw gh.Issue
	resp, err := g.read(ctx, at.path(), &raw)
	if hasStatus(err, http.StatusGone) || absent(err, http.StatusNotFound) || (at.repo != g.Repo && absent(err, http.StatusForbidden)) {
		return gitHubIssue{}, g.goneIfLoggedIn(ctx)
	}
	if err != nil {
		return gitHubIssue{}, err
	}
	// Behind a gateway, only the issue knows the host that people see.
	if _, webHost, _ := g.parseRef(raw.GetHTMLURL()); otherHost != "" && otherHost != webHost {
		return gitHubIssue{}, foreign()
	}
	if resp.Request.Response != nil {
		if at, err = g.whereNow(ctx, at, &raw); err != nil {
			return gitHubIssue{}, err
		}
	}
	return g.understand(ctx, at, &raw)
}

// goneIfLoggedIn tells a missing issue from a token that sees nothing.
func (g *gitHub) goneIfLoggedIn(ctx context.Context) error {
	var page []*gh.Issue
	if _, err := g.read(ctx, "repos/"+g.Repo+"/issues?per_page=1", &page); err != nil {
		return err
	}
	return gone()
}

// whereNow tells, after a redirect, a transfer from a renamed repository.
func (g *gitHub) whereNow(ctx context.Context, old gitHubRef, raw *gh.Issue) (gitHubRef, error) {
	at, _, ok := g.parseRef(raw.GetHTMLURL())
	if !ok {
		at, _, ok = g.parseRef(raw.GetURL())
	}
	if !ok {
		return old, garbled(false)
	}
	if at.number != old.number || old.repo != g.Repo {
		return at, nil
	}
	var home gh.Repository
	if _, err := g.read(ctx, "repos/"+g.Repo, &home); err != nil && !hasStatus(err, http.StatusNotFound) {
		return old, err
	}
	if strings.EqualFold(home.GetFullName(), at.repo) {
		return old, nil
	}
	return at, nil
}

// thread reads an issue's comments. The two lists run in step.
func (g *gitHub) thread(ctx context.Context, i gitHubIssue) ([]post, []*gh.IssueComment, error) {
	raws, err := gitHubPages[gh.IssueComment](ctx, g, i.at.path()+"/comments", url.Values{}, 0)
	if err != nil {
		return nil, nil, err
	}
	posts := make([]post, len(raws))
	for n, raw := range raws {
		posts[n] = post{
			id: strconv.FormatInt(raw.GetID(), 10), author: raw.GetUser().GetLogin(), text: raw.GetBody(),
			created: raw.GetCreatedAt().UTC(), robot: isRobot(raw.GetUser()),
		}
	}
	return posts, raws, readReceipts(g.format, i.Key, posts, func(p post) (bool, error) {
		if i.Marker != nil && p.author == i.raw.User.GetLogin() {
			return true, nil
		}
		if mine, err := g.isMe(ctx, p.author, p.robot); mine || err != nil {
			return mine, err
		}
		filers, err := g.filers.get(ctx, g.listFilers)
		return hasFold(filers, p.author), err
	})
}

func (g *gitHub) get(ctx context.Context, ref string) (Issue, error) {
	i, err := g.fetch(ctx, ref)
	if err != nil {
		return Issue{}, err
	}
	posts, raws, err := g.thread(ctx, i)
	if err != nil {
		return Issue{}, err
	}
	addPosts(g.format, &i.Issue, posts)
	if i.Marker == nil {
		i.Quotes = g.format.Quotes(i.raw.GetBody())
	}
	if !i.Closed && i.raw.GetStateReason() != "reopened" {
		return i.Issue, nil
	}
	reopened, err := g.readTimeline(ctx, &i)
	if err != nil {
		return Issue{}, err
	}
	if i.Closed && i.DuplicateOf == "" {
		if i.DuplicateOf, err = g.original(ctx, i, posts, raws, reopened); err != nil {
			return Issue{}, err
		}
	}
	if i.DuplicateOf != "" {
		i.Reason = model.Duplicate
	}
	return i.Issue, nil
}

// A gitHubEvent is an entry of a timeline.
type gitHubEvent struct {
	Event     string       `json:"event"`
	Actor     *gh.User     `json:"actor"`
	CommitID  string       `json:"commit_id"`
	CreatedAt gh.Timestamp `json:"created_at"`
	// Canonical is the original of a duplicate. Not every server sends it.
	Canonical *gh.Issue `json:"canonical"`
}

// readTimeline adds what only the timeline tells, and returns when the issue was last reopened.
func (g *gitHub) readTimeline(ctx context.Context, i *gitHubIssue) (reopened time.Time, err error) {
	events, err := gitHubPages[gitHubEvent](ctx, g, i.at.path()+"/timeline", url.Values{}, 0)
	// A server may have no timeline. But an outage must not hide a fix's commit or a person's reopen.
	if hasStatus(err, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout) {
		return reopened, err
	}
	if err != nil {
		return reopened, optional(err)
	}
	var commit, original string
	for _, e := range events {
		switch e = cmp.Or(e, &gitHubEvent{}); e.Event {
		case "closed":
			commit = e.CommitID
		case "marked_as_duplicate":
			if at, _, ok := g.parseRef(e.Canonical.GetHTMLURL()); ok && at != i.at {
				original = g.id(at)
			}
		case "unmarked_as_duplicate":
			original = ""
		case "reopened":
			reopened, original = e.CreatedAt.UTC(), ""
			mine, err := g.isMe(ctx, e.Actor.GetLogin(), false)
			if err := optional(err); err != nil {
				return reopened, err
			}
			if !mine && !isRobot(e.Actor) {
				i.Touched = later(i.Touched, reopened)
			}
		}
	}
	if i.Closed {
		i.FixCommit, i.DuplicateOf = commit, original
	}
	return reopened, nil
}

var duplicateOf = regexp.MustCompile(`(?im)^(?:[\w ]*? as (?:an? )?)?duplicate of:? +[\[<]?(https?://[^\s>)\]]*\d|[\w./-]*#\d+)`)

// original finds the issue of which a closed one is a duplicate, or returns "".
func (g *gitHub) original(ctx context.Context, i gitHubIssue, posts []post, raws []*gh.IssueComment, reopened time.Time) (string, error) {
	if i.Reason == model.Duplicate {
		if id, err := g.queryOriginal(ctx, i.at); id != "" || optional(err) != nil {
			return id, err
		}
	}
	known := roster{}
	for n, p := range slices.Backward(posts) {
		m := duplicateOf.FindStringSubmatch(g.format.Prose(p.text))
		if m == nil || p.created.Before(reopened) {
			continue
		}
		// Where the server says nothing of the author, the close itself must vouch for the comment.
		association := raws[n].GetAuthorAssociation()
		if p.receipt == nil && p.author != i.raw.ClosedBy.GetLogin() && (association != "" || i.Reason != model.Duplicate) {
			member, err := g.isMember(ctx, known, p.author, association)
			if err != nil {
				return "", err
			}
			if !member {
				continue
			}
		}
		ref := m[1]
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

// queryOriginal asks GraphQL, which alone knows what "Close as duplicate" named.
func (g *gitHub) queryOriginal(ctx context.Context, at gitHubRef) (string, error) {
	owner, name, _ := strings.Cut(at.repo, "/")
	query := "query { repository(owner: " + strconv.Quote(owner) + ", name: " + strconv.Quote(name) +
		") { issue(number: " + strconv.Itoa(at.number) + ") { duplicateOf { url } } } }"
	var reply struct {
		Data struct {
			Repository struct {
				Issue struct{ DuplicateOf struct{ URL string } }
			}
		}
	}
	if err := g.graphQL(ctx, query, &reply); err != nil {
		return "", err
	}
	if original, _, ok := g.parseRef(reply.Data.Repository.Issue.DuplicateOf.URL); ok {
		return g.id(original), nil
	}
	return "", nil
}
