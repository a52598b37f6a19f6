package trackers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// command returns raw if a person gives a command in it.
func (j *jira) command(issue string, raw jiraComment) (Comment, bool) {
	p := raw.post()
	text, ok := j.format.Command(p.text)
	if !ok || p.robot {
		return Comment{}, false
	}
	return Comment{Tracker: j.Name, ID: p.id, Issue: issue, Author: p.author, Created: p.created, Text: text}, true
}

func (j *jira) comments(ctx context.Context, since time.Time) ([]Comment, error) {
	issues, err := j.search(ctx, j.jql(since, "")+" ORDER BY created ASC", "updated,comment", 0)
	if err != nil {
		return nil, err
	}
	var comments []Comment
	for _, issue := range issues {
		var raws []jiraComment
		// A search may give only some of an issue's comments.
		if given := issue.Fields.Comment; given != nil && len(given.Comments) >= given.Total {
			raws = given.Comments
		} else if raws, err = j.allComments(ctx, issue.ID); err != nil && !hasStatus(err, http.StatusNotFound) {
			return nil, err
		}
		for _, raw := range raws {
			if raw.Created.Before(since) {
				continue
			}
			if c, ok := j.command(issue.ID, raw); ok {
				comments = append(comments, c)
			}
		}
	}
	slices.SortStableFunc(comments, func(a, b Comment) int { return a.Created.Compare(b.Created) })
	return comments, nil
}

func (j *jira) mayCommand(_ context.Context, author string) (bool, error) {
	return author != "" && hasFold(j.Commanders, author), nil
}

func (j *jira) webhook(header http.Header, body []byte, secret string) (Comment, bool, error) {
	if err := verify(header.Get("X-Hub-Signature"), body, secret); err != nil {
		return Comment{}, false, err
	}
	var event struct {
		Name string `json:"webhookEvent"`
		// Detail is how Data Center tells a new comment from other updates.
		Detail  string `json:"issue_event_type_name"`
		Issue   struct{ ID, Key string }
		Comment jiraComment
	}
	if err := json.Unmarshal(body, &event); err != nil {
		return Comment{}, false, fmt.Errorf("read the webhook: %w", err)
	}
	isNew := event.Name == "comment_created" || event.Detail == "issue_commented"
	if !isNew || !strings.HasPrefix(event.Issue.Key, j.Project+"-") {
		return Comment{}, false, nil
	}
	c, ok := j.command(cmp.Or(event.Issue.ID, event.Issue.Key), event.Comment)
	return c, ok, nil
}
