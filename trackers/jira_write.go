package trackers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	gojira "github.com/andygrunwald/go-jira"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/marker"
	"github.com/dejabug/dejabug/trackers/internal/markup"
)

const jiraLabelLimit = 255

// A jiraName points to something by one of its names.
type jiraName struct {
	ID        string `json:"id,omitempty"`
	Key       string `json:"key,omitempty"`
	Name      string `json:"name,omitempty"`
	AccountID string `json:"accountId,omitempty"`
}

// A jiraEdit is the body of a create, edit or transition. Each site has fields of its own.
type jiraEdit struct {
	Fields     map[string]any `json:"fields,omitempty"`
	Transition *jiraName      `json:"transition,omitempty"`
}

// A jiraField describes a field on a screen.
type jiraField struct {
	FieldID, Key, Name        string
	Required, HasDefaultValue bool
	AllowedValues             []struct{ ID, Name, Value string }
}

// newFields returns the fields of a new issue, but for its text.
func (j *jira) newFields(ctx context.Context, p Placement) (fields map[string]any, assigned []string, err error) {
	me, err := j.me(ctx)
	if err != nil {
		return nil, nil, err
	}
	var labels []string
	for _, label := range merged([]string{botLabel}, j.Labels, p.Labels) {
		labels = append(labels, markup.Cut(strings.Join(strings.Fields(label), "-"), jiraLabelLimit))
	}
	fields = map[string]any{"project": jiraName{Key: j.Project}, "issuetype": jiraName{Name: j.IssueType}, "labels": labels}
	for id, value := range j.Fields {
		fields[id] = json.RawMessage(value)
	}
	if component := cmp.Or(p.Component, j.Component); component != "" {
		fields["components"] = []jiraName{{Name: component}}
	}
	if j.Priority != "" {
		fields["priority"] = jiraName{Name: j.Priority}
	}
	for _, who := range merged(p.Assignees, j.Assignees) {
		// A code owner's handle is no Jira account, and would fail the whole create.
		if strings.HasPrefix(who, "@") {
			continue
		}
		fields["assignee"] = jiraName{Name: who}
		if me.AccountID != "" {
			fields["assignee"] = jiraName{AccountID: who}
		}
		return fields, []string{who}, nil
	}
	return fields, nil, nil
}

func (j *jira) create(ctx context.Context, a Action) (Issue, error) {
	a.Placement.Labels = merged(a.Placement.Labels, []string{marker.FormatSpare(j.Instance, a.Marker.Bug)})
	fields, assigned, err := j.newFields(ctx, a.Placement)
	if err != nil {
		return Issue{}, err
	}
	// Labels are often off the screen, and Jira then refuses the whole issue. The
	// bot finds its issues by their creator as well.
	form, err := j.form.get(ctx, j.readForm)
	if err := optional(err); err != nil {
		return Issue{}, err
	}
	if offScreen(form, "labels") {
		delete(fields, "labels")
	}
	// The screen does not tell all. Rather than lose the issue, do without what it can spare.
	for {
		issue, err := j.file(ctx, a, fields, assigned)
		before := len(fields)
		if blames(err, "labels") {
			delete(fields, "labels")
		}
		if blames(err, "assignee") {
			delete(fields, "assignee")
			assigned = nil
		}
		if len(fields) == before {
			return issue, err
		}
	}
}

func (j *jira) file(ctx context.Context, a Action, fields map[string]any, assigned []string) (Issue, error) {
	title, body, err := compose(j.format, a, assigned)
	if err != nil {
		return Issue{}, err
	}
	fields["summary"], fields["description"] = title, body
	var reply jiraName
	if err := j.write(ctx, http.MethodPost, "issue", jiraEdit{Fields: fields}, &reply); err != nil {
		return Issue{}, err
	}
	if reply.ID == "" || reply.Key == "" {
		return Issue{}, garbled(true)
	}
	j.keys.Store(reply.ID, reply.Key)
	return j.written(ctx, Issue{ID: reply.ID, Key: reply.Key, URL: j.browse(ctx, reply.Key), Title: title, Created: time.Now().UTC(), Marker: a.Marker}), nil
}

// written reads an issue back, since Jira's replies to writes hold next to
// nothing. If that fails the write still stands, and known must do.
func (j *jira) written(ctx context.Context, known Issue) Issue {
	t, err := j.fetch(ctx, known.ID)
	if err != nil {
		return known
	}
	t.Created = cmp.Or(t.Created, known.Created)
	return t.Issue
}

// offScreen reports whether a screen that is known in full lacks a field.
func offScreen(form map[string]jiraField, id string) bool {
	_, whole := form["description"]
	_, has := form[id]
	return whole && !has
}

// A jiraMeta is a page of createmeta. Data Center calls either list "values".
type jiraMeta struct {
	IssueTypes, Fields, Results, Values []struct {
		jiraField

		ID string
	}
	Total int
}

var errNoIssueType = errors.New("the project has no such issue type")

// readForm returns the fields of the create screen, by id.
func (j *jira) readForm(ctx context.Context) (map[string]jiraField, error) {
	path := "issue/createmeta/" + j.Project + "/issuetypes"
	types, err := j.readMeta(ctx, path)
	if err != nil {
		return nil, err
	}
	var names []string
	for id, t := range types {
		if strings.EqualFold(t.Name, j.IssueType) {
			return j.readMeta(ctx, path+"/"+url.PathEscape(id))
		}
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return nil, &Error{Outcome: Refused, Message: errNoIssueType.Error() + ": " + j.IssueType, Fix: "set issue_type to one of " + strings.Join(names, ", "), cause: errNoIssueType}
}

func (j *jira) readMeta(ctx context.Context, path string) (map[string]jiraField, error) {
	all := map[string]jiraField{}
	for {
		var page jiraMeta
		before := len(all)
		if err := j.read(ctx, path, url.Values{"startAt": {strconv.Itoa(before)}}, &page); err != nil {
			return nil, err
		}
		for _, entry := range slices.Concat(page.IssueTypes, page.Fields, page.Results, page.Values) {
			all[cmp.Or(entry.FieldID, entry.ID, entry.Key)] = entry.jiraField
		}
		if len(all) >= page.Total {
			return all, nil
		}
		if len(all) == before {
			return nil, errors.New("the create screen's description broke off")
		}
	}
}

func (j *jira) edit(ctx context.Context, id, title, body string) error {
	fields := map[string]any{}
	if title != "" {
		fields["summary"] = title
	}
	if body != "" {
		fields["description"] = body
	}
	return j.write(ctx, http.MethodPut, j.issuePath(id), jiraEdit{Fields: fields}, nil)
}

func (j *jira) update(ctx context.Context, a Action) (Issue, error) {
	t, err := j.fetch(ctx, a.Issue)
	if err != nil {
		return Issue{}, err
	}
	if t.Marker == nil {
		return Issue{}, notOurs()
	}
	body, err := revise(j.format, t.raw.Fields.Description, a, nil)
	if err != nil || body == t.raw.Fields.Description {
		return t.Issue, err
	}
	if err := j.edit(ctx, t.ID, "", body); err != nil {
		return Issue{}, err
	}
	t.Marker = cmp.Or(a.Marker, t.Marker)
	return j.written(ctx, t.Issue), nil
}

func (j *jira) comment(ctx context.Context, a Action) (Issue, error) {
	t, err := j.fetch(ctx, a.Issue)
	if err != nil {
		return Issue{}, err
	}
	return t.Issue, j.savePost(ctx, t.ID, post{text: j.format.Note(*a.Note)})
}

// savePost adds a comment, or replaces it if it has an id.
func (j *jira) savePost(ctx context.Context, issue string, p post) error {
	method, path := http.MethodPost, j.issuePath(issue)+"/comment"
	if p.id != "" {
		method, path = http.MethodPut, path+"/"+url.PathEscape(p.id)
	}
	var reply jiraName
	err := j.write(ctx, method, path, map[string]string{"body": p.text}, &reply)
	if err == nil && reply.ID == "" {
		return garbled(true)
	}
	return err
}

func (j *jira) editComment(ctx context.Context, a Action) (Issue, error) {
	t, err := j.fetch(ctx, a.Issue)
	if err != nil {
		return Issue{}, err
	}
	posts, err := j.thread(ctx, t)
	if err != nil {
		return Issue{}, err
	}
	return t.Issue, replacePost(j.format, posts, a.Note, func(p post) error { return j.savePost(ctx, t.ID, p) })
}

func (j *jira) scrub(ctx context.Context, id string, redact func(string) string) (bool, error) {
	t, err := j.fetch(ctx, id)
	if err != nil {
		return false, err
	}
	posts, err := j.thread(ctx, t)
	if err != nil {
		return false, err
	}
	title, body := scrubIssue(j.format, t.Issue, t.raw.Fields.Description, t.block, redact)
	if title != "" || body != "" {
		if err := j.edit(ctx, t.ID, title, body); err != nil {
			return false, err
		}
	}
	changed, err := scrubPosts(j.format, posts, redact, func(p post) error { return j.savePost(ctx, t.ID, p) })
	return changed || title != "" || body != "", err
}

func (j *jira) setState(ctx context.Context, a Action) (Issue, error) {
	t, err := j.fetch(ctx, a.Issue)
	closing := a.Type == model.Close
	if err != nil || t.Closed == closing {
		return t.Issue, err
	}
	var reason CloseReason
	if closing {
		reason = cmp.Or(a.CloseAs, model.Completed)
	}
	edit, err := j.pickTransition(ctx, t.ID, reason)
	if err != nil {
		return Issue{}, err
	}
	if reason == model.Duplicate && a.DuplicateOf != "" {
		// Links may be switched off. The comment that follows names the original too.
		if err := optional(j.linkDuplicate(ctx, t, a.DuplicateOf)); err != nil {
			return Issue{}, err
		}
	}
	if err := j.write(ctx, http.MethodPost, j.issuePath(t.ID)+"/transitions", edit, nil); err != nil {
		return Issue{}, err
	}
	if t.Closed, t.Reason, t.ClosedAt = closing, reason, (time.Time{}); closing {
		t.ClosedAt = time.Now().UTC()
	}
	return j.written(ctx, t.Issue), nil
}

func (j *jira) linkDuplicate(ctx context.Context, t jiraTicket, ref string) error {
	original, err := j.fetch(ctx, ref)
	if err != nil {
		return err
	}
	for _, link := range t.raw.Fields.IssueLinks {
		if link.OutwardIssue != nil && link.OutwardIssue.Key == original.Key && reasonNamed(link.Type.Name+link.Type.Outward) == model.Duplicate {
			return nil
		}
	}
	name := "Duplicate"
	var known struct{ IssueLinkTypes []gojira.IssueLinkType }
	if err := optional(j.read(ctx, "issueLinkType", nil, &known)); err != nil {
		return err
	}
	for _, kind := range known.IssueLinkTypes {
		if reasonNamed(kind.Name+kind.Outward) == model.Duplicate {
			name = kind.Name
			break
		}
	}
	// The inward issue is the one that duplicates.
	link := map[string]jiraName{"type": {Name: name}, "inwardIssue": {Key: t.Key}, "outwardIssue": {Key: original.Key}}
	return j.write(ctx, http.MethodPost, "issueLink", link, nil)
}
