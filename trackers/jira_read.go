package trackers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	gojira "github.com/andygrunwald/go-jira"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/content"
	"github.com/dejabug/dejabug/trackers/internal/marker"
)

const jiraFields = "summary,description,labels,status,resolution,resolutiondate,statuscategorychangedate," +
	"created,updated,creator,reporter,assignee,issuelinks"

// A jiraTime takes any of the forms in which Jira writes a time.
type jiraTime struct{ time.Time }

func (t *jiraTime) UnmarshalJSON(data []byte) error {
	var text string
	err := json.Unmarshal(data, &text)
	t.Time, _ = parseTime(text)
	return err
}

type jiraIssue struct {
	ID, Key string
	Fields  *struct {
		Summary, Description                     string
		Labels                                   []string
		Status                                   gojira.Status
		Resolution                               gojira.Resolution
		Created, Updated                         jiraTime
		ResolutionDate, StatusCategoryChangeDate jiraTime
		Creator, Reporter, Assignee              *gojira.User
		IssueLinks                               []struct {
			Type         gojira.IssueLinkType
			OutwardIssue *struct{ ID, Key string }
		}
		Comment *jiraComments
	}
	Changelog struct {
		Histories []struct {
			Author  *gojira.User
			Created jiraTime
			Items   []struct{ Field string }
		}
	}
}

func (i jiraIssue) author() *gojira.User { return cmp.Or(i.Fields.Creator, i.Fields.Reporter) }

type jiraComments struct {
	Comments []jiraComment
	Total    int
}

type jiraComment struct {
	ID, Body string
	Author   *gojira.User
	Created  jiraTime
}

func (c jiraComment) post() post {
	return post{id: c.ID, author: account(c.Author), text: c.Body, created: c.Created.Time, robot: c.Author != nil && c.Author.AccountType == "app"}
}

// A jiraTicket is an issue as Jira sent it, and as we understand it.
type jiraTicket struct {
	Issue

	raw   jiraIssue
	block content.Block
}

var notPlanned = regexp.MustCompile(`(?i)won.?t|will not|not.?(planned|a.?(bug|problem))|declin|reject|invalid|obsolete|cancel|abandon|as.?(designed|intended)|by.?design|out.?of.?scope`)

// reasonNamed reads a resolution's name, which is each site's own. One that says
// nothing else counts as fixed, so that a new hit is not passed over.
func reasonNamed(name string) CloseReason {
	switch {
	case strings.Contains(strings.ToLower(name), "dupli"):
		return model.Duplicate
	case notPlanned.MatchString(name):
		return model.NotPlanned
	}
	return model.Completed
}

func (j *jira) describe(ctx context.Context, raw jiraIssue) Issue {
	f := raw.Fields
	category := f.Status.StatusCategory.Key
	issue := Issue{
		Tracker: j.Name, ID: raw.ID, Key: raw.Key, URL: j.browse(ctx, raw.Key), Title: f.Summary,
		Created: f.Created.Time, Updated: f.Updated.Time,
		Closed:     category == gojira.StatusCategoryComplete,
		InProgress: category == gojira.StatusCategoryInProgress || f.Assignee != nil,
	}
	// A reopened issue may keep its resolution, so that counts only when done.
	if issue.Closed {
		issue.ClosedAt = cmp.Or(later(f.ResolutionDate.Time, f.StatusCategoryChangeDate.Time), issue.Updated)
		// Some workflows have a status for each reason, and one resolution for all.
		if issue.Reason = reasonNamed(f.Resolution.Name); issue.Reason == model.Completed {
			issue.Reason = reasonNamed(f.Status.Name)
		}
		for _, link := range f.IssueLinks {
			if link.OutwardIssue != nil && reasonNamed(link.Type.Name+link.Type.Outward) == model.Duplicate {
				issue.Reason, issue.DuplicateOf = model.Duplicate, cmp.Or(link.OutwardIssue.ID, link.OutwardIssue.Key)
			}
		}
	}
	issue.Version = version(issue.Updated.String(), raw.Key, f.Status.Name, f.Resolution.Name, issue.DuplicateOf, account(f.Assignee), f.Summary, f.Description)
	return issue
}

func (j *jira) understand(ctx context.Context, raw jiraIssue) (jiraTicket, error) {
	t := jiraTicket{Issue: j.describe(ctx, raw), raw: raw}
	block, found, damage := j.format.Find(raw.Fields.Description)
	if !found && damage == nil {
		return t, nil
	}
	if !hasFold(raw.Fields.Labels, botLabel) {
		if mine, err := j.isMe(ctx, account(raw.author())); !mine {
			return t, err
		}
	}
	if err := mend(&block, raw.Key, j.spare(raw), damage); err != nil {
		return t, err
	}
	t.block = block
	addBlock(&t.Issue, block)
	t.InProgress = raw.Fields.Status.StatusCategory.Key == gojira.StatusCategoryInProgress ||
		taken(merged([]string{account(raw.Fields.Assignee)}), block.Assigned)
	return t, nil
}

// spare returns the bug that an issue's labels name, or "".
func (j *jira) spare(raw jiraIssue) string {
	for _, label := range raw.Fields.Labels {
		if bug := marker.ParseSpare(j.Instance, label); bug != "" {
			return bug
		}
	}
	return ""
}

// ours finds the issues that are ours among those that a clause gives.
func (j *jira) ours(ctx context.Context, since time.Time, clause string) ([]jiraTicket, error) {
	raws, err := j.search(ctx, j.jql(since, clause)+" ORDER BY created ASC", jiraFields, 0)
	if err != nil {
		return nil, err
	}
	var tickets []jiraTicket
	for _, raw := range raws {
		t, err := j.understand(ctx, raw)
		if err != nil {
			return nil, err
		}
		// A person's clone has our labels too.
		if mine, _ := j.isMe(ctx, account(raw.author())); mine && t.Marker == nil && !j.format.Marked(raw.Fields.Description) {
			t.Marker = standIn(j.spare(raw), t.Issue)
		}
		if t.Marker != nil {
			tickets = append(tickets, t)
		}
	}
	return tickets, nil
}

const labelClause = `labels = "` + botLabel + `"`

func (j *jira) list(ctx context.Context, since time.Time) ([]Issue, error) {
	// A large project's whole history is too much to read, so ask by label and
	// by author: either may have changed.
	clauses := []string{""}
	if since.IsZero() {
		clauses = []string{labelClause, "creator = currentUser()"}
		for _, login := range j.FormerLogins {
			clauses = append(clauses, "creator = "+strconv.Quote(login))
		}
	}
	var issues []Issue
	seen := map[string]bool{}
	for _, clause := range clauses {
		found, err := j.ours(ctx, since, clause)
		if clause != "" && hasStatus(err, http.StatusBadRequest) {
			// The field cannot be searched, or the former account is gone.
			found, err = j.ours(ctx, since, "")
		}
		if err != nil {
			return nil, err
		}
		for _, t := range found {
			if !seen[t.ID] {
				issues, seen[t.ID] = append(issues, t.Issue), true
			}
		}
	}
	return issues, nil
}

func (j *jira) candidates(ctx context.Context) ([]Issue, error) {
	const order = " ORDER BY updated DESC"
	raws, err := j.search(ctx, j.jql(time.Time{}, "statusCategory != Done")+order, jiraFields, maxCandidates)
	if hasStatus(err, http.StatusBadRequest) {
		// The category goes by another name here.
		raws, err = j.search(ctx, j.jql(time.Time{}, "")+order, jiraFields, maxCandidates)
	}
	var issues []Issue
	for _, raw := range raws {
		// Whoever can create an issue is a member, but for a service desk's customers.
		customer := raw.author() != nil && raw.author().AccountType == "customer"
		if issue := j.describe(ctx, raw); !issue.Closed && !customer && !j.format.Marked(raw.Fields.Description) {
			issue.Quotes = j.format.Quotes(raw.Fields.Description)
			issues = append(issues, issue)
		}
	}
	return issues, err
}

var jiraRef = regexp.MustCompile(`^(\d+|[A-Za-z]\w*-\d+)$`)

// parseRef returns the id or key that ref holds, or "".
func (j *jira) parseRef(ctx context.Context, ref string) string {
	// Jira's editor turns a pasted address into [address|address|smart-link].
	ref = strings.Trim(strings.TrimSpace(ref), "[]")
	ref, _, _ = strings.Cut(ref, "|")
	if u, err := url.Parse(ref); err == nil && u.Host != "" {
		site, err := url.Parse(j.browse(ctx, ""))
		if err != nil || !hasFold([]string{j.base.Host, site.Host}, u.Host) {
			return ""
		}
		path := strings.TrimRight(u.Path, "/")
		ref = cmp.Or(u.Query().Get("selectedIssue"), path[strings.LastIndexByte(path, '/')+1:])
	} else if number, ok := strings.CutPrefix(ref, "#"); ok {
		ref = j.Project + "-" + number
	}
	return strings.ToUpper(jiraRef.FindString(ref))
}

func (j *jira) fetch(ctx context.Context, ref string) (jiraTicket, error) {
	id := j.parseRef(ctx, ref)
	if id == "" {
		return jiraTicket{}, foreign()
	}
	if _, err := j.me(ctx); err != nil {
		return jiraTicket{}, err
	}
	var raw jiraIssue
	err := j.read(ctx, j.issuePath(id), url.Values{"fields": {jiraFields}, "expand": {"changelog"}}, &raw)
	switch {
	case absent(err, http.StatusNotFound, http.StatusForbidden):
		// A token that expired a moment ago gets the same answer.
		if _, err := j.proveLogin(ctx); err != nil {
			return jiraTicket{}, err
		}
		return jiraTicket{}, gone()
	case err != nil:
		return jiraTicket{}, err
	case raw.ID == "" || raw.Fields == nil:
		return jiraTicket{}, garbled(false)
	}
	j.keys.Store(raw.ID, raw.Key)
	return j.understand(ctx, raw)
}

func (j *jira) allComments(ctx context.Context, id string) ([]jiraComment, error) {
	var all []jiraComment
	for range maxPages {
		var page jiraComments
		query := url.Values{"startAt": {strconv.Itoa(len(all))}, "maxResults": {strconv.Itoa(pageSize)}}
		if err := j.read(ctx, j.issuePath(id)+"/comment", query, &page); err != nil {
			return nil, err
		}
		if page.Comments == nil {
			return nil, garbled(false)
		}
		if all = append(all, page.Comments...); len(all) >= page.Total {
			return all, nil
		}
		if len(page.Comments) == 0 {
			break
		}
	}
	return nil, errors.New("the comments broke off before their last page")
}

func (j *jira) thread(ctx context.Context, t jiraTicket) ([]post, error) {
	raws, err := j.allComments(ctx, t.ID)
	if err != nil {
		return nil, err
	}
	posts := make([]post, len(raws))
	for i, raw := range raws {
		posts[i] = raw.post()
	}
	return posts, readReceipts(j.format, t.Key, posts, func(p post) (bool, error) {
		if t.Marker != nil && p.author == account(t.raw.author()) {
			return true, nil
		}
		if mine, err := j.isMe(ctx, p.author); mine || err != nil {
			return mine, err
		}
		filers, err := j.filers.get(ctx, j.listFilers)
		return hasFold(filers, p.author), err
	})
}

func (j *jira) listFilers(ctx context.Context) ([]string, error) {
	found, err := j.ours(ctx, time.Time{}, labelClause)
	var accounts []string
	for _, t := range found {
		accounts = append(accounts, account(t.raw.author()))
	}
	return merged(accounts), err
}

func (j *jira) get(ctx context.Context, ref string) (Issue, error) {
	t, err := j.fetch(ctx, ref)
	if err != nil {
		return Issue{}, err
	}
	posts, err := j.thread(ctx, t)
	if err != nil {
		return Issue{}, err
	}
	addPosts(j.format, &t.Issue, posts)
	if t.Marker == nil {
		t.Quotes = j.format.Quotes(t.raw.Fields.Description)
	}
	var moved time.Time
	for _, change := range t.raw.Changelog.Histories {
		if !slices.Contains(change.Items, struct{ Field string }{"status"}) {
			continue
		}
		moved = later(moved, change.Created.Time)
		if mine, _ := j.isMe(ctx, account(change.Author)); !mine && !t.Closed {
			t.Touched = later(t.Touched, change.Created.Time)
		}
	}
	// Data Center dates only the resolution, which may be absent or left from an earlier close.
	if f := t.raw.Fields; t.Closed && f.StatusCategoryChangeDate.IsZero() && moved.After(f.ResolutionDate.Add(time.Minute)) {
		t.ClosedAt = moved
	}
	return t.Issue, nil
}
