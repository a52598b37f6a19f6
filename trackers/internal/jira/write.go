package jira

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	gojira "github.com/andygrunwald/go-jira"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/backend"
	"github.com/dejabug/dejabug/trackers/internal/marker"
	"github.com/dejabug/dejabug/trackers/internal/markup"
	"github.com/dejabug/dejabug/trackers/internal/remote"
)

const maxLabel = 255

// A nameRef points to something by one of its names.
type nameRef struct {
	ID        string `json:"id,omitempty"`
	Key       string `json:"key,omitempty"`
	Name      string `json:"name,omitempty"`
	AccountID string `json:"accountId,omitempty"`
}

// An editRequest is the body of a create, edit or transition. Each site has fields of its own.
type editRequest struct {
	Fields     map[string]any `json:"fields,omitempty"`
	Transition *nameRef       `json:"transition,omitempty"`
}

// newFields returns the fields of a new issue, except its text.
func (j *tracker) newFields(ctx context.Context, p model.Placement) (fields map[string]any, assigned []string, err error) {
	me, err := j.me(ctx)
	if err != nil {
		return nil, nil, err
	}
	var labels []string
	for _, label := range backend.Union([]string{backend.Label}, j.Labels, p.Labels) {
		labels = append(labels, markup.Cut(strings.Join(strings.Fields(label), "-"), maxLabel))
	}
	fields = map[string]any{"project": nameRef{Key: j.Project}, "issuetype": nameRef{Name: j.IssueType}, "labels": labels}
	for id, value := range j.Fields {
		fields[id] = json.RawMessage(value)
	}
	if component := cmp.Or(p.Component, j.Component); component != "" {
		fields["components"] = []nameRef{{Name: component}}
	}
	if j.Priority != "" {
		fields["priority"] = nameRef{Name: j.Priority}
	}
	for _, who := range backend.Union(p.Assignees, j.Assignees) {
		// A code owner's handle is no Jira account, and would fail the whole create.
		if strings.HasPrefix(who, "@") {
			continue
		}
		fields["assignee"] = nameRef{Name: who}
		if me.AccountID != "" {
			fields["assignee"] = nameRef{AccountID: who}
		}
		return fields, []string{who}, nil
	}
	return fields, nil, nil
}

func (j *tracker) Create(ctx context.Context, a model.Action) (model.Issue, error) {
	a.Placement.Labels = backend.Union(a.Placement.Labels, []string{marker.FormatBugRef(j.Format.Instance, a.Marker.Bug)})
	fields, assigned, err := j.newFields(ctx, a.Placement)
	if err != nil {
		return model.Issue{}, err
	}
	// Labels are often off the screen, and Jira then refuses the whole issue. The
	// bot finds its issues by their creator as well.
	form, err := j.form.Get(ctx, j.readForm)
	if err := remote.IgnoreUnlessThrottled(err); err != nil {
		return model.Issue{}, err
	}
	if offScreen(form, "labels") {
		delete(fields, "labels")
	}
	// The screen does not show every rule. Drop rejected optional fields rather than lose the issue.
	for {
		issue, err := j.file(ctx, a, fields, assigned)
		before := len(fields)
		if remote.RejectsField(err, "labels") {
			delete(fields, "labels")
		}
		if remote.RejectsField(err, "assignee") {
			delete(fields, "assignee")
			assigned = nil
		}
		if len(fields) == before {
			return issue, err
		}
	}
}

func (j *tracker) file(ctx context.Context, a model.Action, fields map[string]any, assigned []string) (model.Issue, error) {
	title, body, err := backend.Compose(j.Format, a, assigned)
	if err != nil {
		return model.Issue{}, err
	}
	fields["summary"], fields["description"] = title, body
	var reply nameRef
	if err := j.write(ctx, http.MethodPost, "issue", editRequest{Fields: fields}, &reply); err != nil {
		return model.Issue{}, err
	}
	if reply.ID == "" {
		return model.Issue{}, remote.Malformed(true)
	}
	reply.Key = cmp.Or(reply.Key, reply.ID)
	j.keys.Store(reply.ID, reply.Key)
	known := model.Issue{ID: reply.ID, Key: reply.Key, URL: j.browse(ctx, reply.Key), Title: title, Marker: a.Marker}
	known.Created = time.Now().UTC()
	return j.written(ctx, known), nil
}

// written reads an issue back, since Jira's replies to writes hold almost
// nothing. If that fails the write still stands, and known is returned.
func (j *tracker) written(ctx context.Context, known model.Issue) model.Issue {
	t, err := j.Fetch(ctx, known.ID)
	if err != nil {
		return known
	}
	t.Created = cmp.Or(t.Created, known.Created)
	return t.Issue
}

func (j *tracker) SaveText(ctx context.Context, t *ticket, title, body string) (model.Issue, error) {
	fields := map[string]any{}
	if title != "" {
		fields["summary"] = title
	}
	if body != "" {
		fields["description"] = body
	}
	if err := j.write(ctx, http.MethodPut, j.issuePath(t.ID), editRequest{Fields: fields}, nil); err != nil {
		return model.Issue{}, err
	}
	return j.written(ctx, t.Issue), nil
}

func (j *tracker) SavePost(ctx context.Context, t *ticket, p backend.Post) error {
	method, path := http.MethodPost, j.issuePath(t.ID)+"/comment"
	if p.ID != "" {
		method, path = http.MethodPut, path+"/"+url.PathEscape(p.ID)
	}
	var reply nameRef
	err := j.write(ctx, method, path, map[string]string{"body": p.Text}, &reply)
	if err == nil && reply.ID == "" {
		return remote.Malformed(true)
	}
	return err
}

func (j *tracker) SaveState(ctx context.Context, t *ticket, reason model.CloseReason, duplicateOf string) (model.Issue, error) {
	edit, err := j.pickTransition(ctx, t.ID, reason)
	if err != nil {
		return model.Issue{}, err
	}
	if reason == model.Duplicate && duplicateOf != "" {
		// Links may be switched off. The comment that follows names the original too.
		if err := remote.IgnoreUnlessThrottled(j.linkDuplicate(ctx, t, duplicateOf)); err != nil {
			return model.Issue{}, err
		}
	}
	if err := j.write(ctx, http.MethodPost, j.issuePath(t.ID)+"/transitions", edit, nil); err != nil {
		return model.Issue{}, err
	}
	if t.Closed, t.Reason, t.ClosedAt = reason != "", reason, (time.Time{}); t.Closed {
		t.ClosedAt = time.Now().UTC()
	}
	return j.written(ctx, t.Issue), nil
}

func (j *tracker) linkDuplicate(ctx context.Context, t *ticket, ref string) error {
	original, err := j.Fetch(ctx, ref)
	if err != nil {
		return err
	}
	for _, link := range t.raw.Fields.IssueLinks {
		if link.OutwardIssue != nil && link.OutwardIssue.Key == original.Key && isDuplicateLink(link.Type) {
			return nil
		}
	}
	name := "Duplicate"
	var known struct{ IssueLinkTypes []gojira.IssueLinkType }
	if err := remote.IgnoreUnlessThrottled(j.read(ctx, "issueLinkType", nil, &known)); err != nil {
		return err
	}
	if i := slices.IndexFunc(known.IssueLinkTypes, isDuplicateLink); i >= 0 {
		name = known.IssueLinkTypes[i].Name
	}
	// The inward issue is the one that duplicates.
	link := map[string]nameRef{"type": {Name: name}, "inwardIssue": {Key: t.Key}, "outwardIssue": {Key: original.Key}}
	return j.write(ctx, http.MethodPost, "issueLink", link, nil)
}
