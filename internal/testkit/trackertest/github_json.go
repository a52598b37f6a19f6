package trackertest

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// fill gives each of the keys the same value. GitHub's schemas require many that nobody reads.
func fill(o object, value any, keys string) {
	for key := range strings.FieldsSeq(keys) {
		o[key] = value
	}
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

func gitHubTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (s gitHubAPI) apiURL(r *record) string {
	return fmt.Sprintf("%s/repos/%s/issues/%d", s.url, r.home, r.number)
}

func (s *store) webURL(r *record) string {
	kind := "issues"
	if r.pull {
		kind = "pull"
	}
	return fmt.Sprintf("%s/%s/%s/%d", s.url, r.home, kind, r.number)
}

func (s gitHubAPI) user(login string) object {
	user := object{"login": login, "id": len(login), "node_id": login, "gravatar_id": "", "site_admin": false, "type": "User"}
	if strings.HasSuffix(login, "[bot]") {
		user["type"] = "Bot"
	}
	fill(user, s.url, "url html_url avatar_url events_url followers_url following_url gists_url "+
		"organizations_url received_events_url repos_url starred_url subscriptions_url")
	return user
}

func association(login string) string {
	if login == Member {
		return "MEMBER"
	}
	return "NONE"
}

func (s gitHubAPI) issue(r *record) object {
	labels, assignees := []object{}, []object{}
	for _, name := range r.Labels {
		labels = append(labels, object{"name": name})
	}
	for _, login := range r.Assignees {
		assignees = append(assignees, s.user(login))
	}
	issue := object{
		"id": r.serial, "node_id": r.ID, "number": r.number, "title": r.Title, "body": orNull(r.Body),
		"html_url": s.webURL(r), "repository_url": s.url + "/repos/" + r.home,
		"user": s.user(r.Author), "author_association": association(r.Author),
		"labels": labels, "assignees": assignees, "state": "open", "locked": r.Locked, "comments": len(r.Comments),
		"created_at": gitHubTime(r.created), "updated_at": gitHubTime(r.updated),
	}
	fill(issue, s.apiURL(r), "url comments_url events_url labels_url")
	fill(issue, nil, "assignee milestone closed_at state_reason")
	if len(assignees) > 0 {
		issue["assignee"] = assignees[0]
	}
	if r.Closed {
		issue["state"], issue["state_reason"] = "closed", r.Reason
		issue["closed_at"], issue["closed_by"] = gitHubTime(r.closedAt), s.user(r.closedBy)
	} else if len(r.events) > 0 {
		issue["state_reason"] = "reopened"
	}
	if r.pull {
		links := object{}
		fill(links, s.webURL(r), "url html_url diff_url patch_url")
		issue["pull_request"] = links
	}
	return issue
}

func (s gitHubAPI) comment(r *record, c Comment) object {
	id, _ := strconv.Atoi(c.ID)
	return object{
		"id": id, "node_id": c.ID, "body": c.Body, "user": s.user(c.Author), "author_association": association(c.Author),
		"url": s.url + "/repos/" + r.home + "/issues/comments/" + c.ID, "issue_url": s.apiURL(r),
		"html_url":   s.webURL(r) + "#issuecomment-" + c.ID,
		"created_at": gitHubTime(c.Created), "updated_at": gitHubTime(c.Created),
	}
}

func (s gitHubAPI) repo(fullName string) object {
	owner, name, _ := strings.Cut(fullName, "/")
	o := object{
		"id": 1, "node_id": name, "name": name, "full_name": fullName, "owner": s.user(owner),
		"default_branch": "main", "has_issues": true,
		"permissions": object{"admin": false, "push": !s.faults.DropLabels, "pull": true},
	}
	for link := range strings.FieldsSeq("archive assignees blobs branches clone collaborators comments commits compare contents " +
		"contributors deployments downloads events forks git git_commits git_refs git_tags hooks html issue_comment issue_events " +
		"issues keys labels languages merges milestones notifications pulls releases ssh stargazers statuses subscribers " +
		"subscription svn tags teams trees") {
		o[link+"_url"] = s.url
	}
	o["url"] = s.url
	fill(o, nil, "description homepage language mirror_url license")
	fill(o, false, "fork private archived disabled has_projects has_wiki has_pages has_discussions")
	fill(o, 0, "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count "+
		"network_count subscribers_count")
	fill(o, gitHubTime(s.now()), "created_at updated_at pushed_at")
	return o
}
