package jira

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/backend"
	"github.com/dejabug/dejabug/trackers/internal/remote"
)

func (j *tracker) Comments(ctx context.Context, since time.Time) ([]model.Comment, error) {
	issues, err := j.search(ctx, j.jql(since, "")+" ORDER BY created ASC", "updated,comment", 0)
	if err != nil {
		return nil, err
	}
	var comments []model.Comment
	for _, issue := range issues {
		var posts []backend.Post
		// A search may give only some of an issue's comments.
		if given := issue.Fields.Comment; given != nil && len(given.Comments) >= given.Total {
			posts = given.posts()
		} else if posts, err = j.ListPosts(ctx, &ticket{raw: issue}); err != nil && !remote.HasStatus(err, http.StatusNotFound) {
			return nil, err
		}
		for _, p := range posts {
			if c, ok := j.Command(issue.ID, p); ok {
				comments = append(comments, c)
			}
		}
	}
	return comments, nil
}

func (j *tracker) MayCommand(_ context.Context, author string) (bool, error) {
	return author != "" && backend.HasFold(j.Commanders, author), nil
}

func (j *tracker) Webhook(header http.Header, body []byte, secret string) (model.Comment, bool, error) {
	if err := remote.VerifySignature(header.Get("X-Hub-Signature"), body, secret); err != nil {
		return model.Comment{}, false, err
	}
	var event struct {
		Name string `json:"webhookEvent"`
		// Detail is how Data Center tells a new comment from other updates.
		Detail  string `json:"issue_event_type_name"`
		Issue   struct{ ID, Key string }
		Comment rawComment
	}
	if err := json.Unmarshal(body, &event); err != nil {
		return model.Comment{}, false, fmt.Errorf("read the webhook: %w", err)
	}
	isNew := event.Name == "comment_created" || event.Detail == "issue_commented"
	if !isNew || !strings.HasPrefix(event.Issue.Key, j.Project+"-") {
		return model.Comment{}, false, nil
	}
	c, ok := j.Command(cmp.Or(event.Issue.ID, event.Issue.Key), event.Comment.asPost())
	return c, ok, nil
}
