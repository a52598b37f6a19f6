package trackers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	gojira "github.com/andygrunwald/go-jira"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/trackers/internal/content"
	"github.com/dejabug/dejabug/trackers/internal/markup"
)

const (
	jiraBodyLimit = 32767
	// jiraAPI is the version that both Cloud and Data Center serve.
	jiraAPI = "rest/api/2/"
)

// jira talks to one project. An issue's ID is its numeric id, which a move keeps.
type jira struct {
	remote

	client *gojira.Client
	login  memo[*gojira.User]
	// site is the address that people open, with a final slash.
	site memo[string]
	// filers holds the accounts that have filed our issues.
	filers memo[[]string]
	// form describes the create screen.
	form memo[map[string]jiraField]
	// keys maps the ids seen so far to their keys.
	keys sync.Map
}

var projectKey = regexp.MustCompile(`^[A-Za-z]\w*$`)

func newJira(c Config, f content.Format) (*jira, error) {
	if !projectKey.MatchString(c.Project) {
		return nil, fmt.Errorf("%q is not a Jira project's key", c.Project)
	}
	for id, value := range c.Fields {
		if !json.Valid([]byte(value)) {
			return nil, fmt.Errorf("the value of field %s is not JSON", id)
		}
	}
	c.Project, c.IssueType = strings.ToUpper(c.Project), cmp.Or(c.IssueType, "Bug")
	f.Dialect, f.Limit, f.MarkerLast = markup.Wiki{}, jiraBodyLimit, true
	r, err := newRemote(c, f)
	if err != nil {
		return nil, err
	}
	client, err := gojira.NewClient(r.http, r.base.String())
	return &jira{remote: r, client: client}, err
}

func (j *jira) read(ctx context.Context, path string, query url.Values, reply any) error {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return j.call(ctx, http.MethodGet, path, nil, reply)
}

// write proves the login first: Jira would take a write with a bad token as an anonymous one.
func (j *jira) write(ctx context.Context, method, path string, body, reply any) error {
	if _, err := j.me(ctx); err != nil {
		return err
	}
	if err := j.pacer.Wait(ctx); err != nil {
		return err
	}
	return j.call(ctx, method, path, body, reply)
}

// call goes past the client's services, which lose Jira's reasons, leave bodies
// open, and fail a whole issue over the form of one time.
func (j *jira) call(ctx context.Context, method, path string, body, reply any) error {
	write := method != http.MethodGet
	req, err := j.client.NewRequestWithContext(ctx, method, jiraAPI+path, body)
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "application/json")
	resp, err := j.client.Do(req, nil)
	if resp == nil {
		return interrupted(write, err)
	}
	data, readErr := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	reason := resp.Header.Get("X-Seraph-Loginreason")
	switch anonymous := strings.Contains(reason, "FAILED") || strings.Contains(reason, "DENIED"); {
	case resp.StatusCode == http.StatusUnauthorized, anonymous && (!write || resp.StatusCode/100 == 4):
		return j.badLogin()
	case err != nil:
		return jiraError(write, resp.Response, data)
	case readErr != nil:
		return interrupted(write, readErr)
	case reply != nil && json.Unmarshal(data, reply) != nil, reply == nil && len(data) > 0 && !json.Valid(data):
		return garbled(write)
	}
	return nil
}

func (j *jira) badLogin() *Error {
	fix := "replace the personal access token; on Jira Cloud, also set user to the account's e-mail address"
	if j.User != "" {
		fix = "replace the API token, which expires within a year, and check user; a scoped token needs url: https://api.atlassian.com/ex/jira/CLOUD_ID"
	}
	return &Error{Outcome: Unavailable, status: http.StatusUnauthorized, Message: "Jira does not accept the login", Fix: fix}
}

func jiraError(write bool, resp *http.Response, data []byte) *Error {
	var reply gojira.Error
	_ = json.Unmarshal(data, &reply) // a gateway's page adds nothing to the status
	reasons := reply.ErrorMessages
	fields := slices.Sorted(maps.Keys(reply.Errors))
	for _, field := range fields {
		reasons = append(reasons, field+": "+reply.Errors[field])
	}
	e := rejected(write, resp, strings.Join(reasons, " "))
	e.fields = fields
	switch status := resp.StatusCode; {
	case e.Outcome == Throttled:
		if reset, ok := parseTime(resp.Header.Get("X-Ratelimit-Reset")); ok && resp.Header.Get("Retry-After") == "" {
			e.RetryAt = httpclient.Bound(reset, time.Now())
		}
	case e.Outcome != Refused || e.Fix != "":
	case status == http.StatusRequestEntityTooLarge && strings.HasSuffix(resp.Request.URL.Path, "/comment"):
		e.Outcome, e.Fix = Exhausted, "delete old comments"
	case status == http.StatusConflict:
		e.Fix = "someone was editing the issue, so a later try should pass"
	case len(fields) > 0:
		e.Fix = "give " + strings.Join(fields, " and ") + " a valid value in the tracker's config (custom ones under fields), or have an admin change the screen; dejabug check says more"
	default:
		e.Fix = "see to the bot's permissions in the project; dejabug check lists those missing"
	}
	return e
}

// me proves the login. With a bad token, a search would pass and find nothing.
func (j *jira) me(ctx context.Context) (*gojira.User, error) { return j.login.get(ctx, j.proveLogin) }

func (j *jira) proveLogin(ctx context.Context) (*gojira.User, error) {
	var user gojira.User
	if err := j.read(ctx, "myself", nil, &user); err != nil {
		return nil, err
	}
	if account(&user) == "" {
		return nil, j.badLogin()
	}
	return &user, nil
}

// account returns a user's id on Cloud, and name on Data Center.
func account(u *gojira.User) string {
	if u == nil {
		return ""
	}
	return cmp.Or(u.AccountID, u.Name, u.Key)
}

func (j *jira) isMe(ctx context.Context, who string) (bool, error) {
	me, err := j.me(ctx)
	return err == nil && hasFold(merged(j.FormerLogins, []string{me.AccountID, me.Name, me.Key}), who), err
}

// issuePath names an issue by its key if that is known. Jira takes either, but
// only the key tells a gateway's rules, or a reader of its log, the project.
func (j *jira) issuePath(id string) string {
	known, _ := j.keys.Load(id)
	key, _ := known.(string)
	return "issue/" + url.PathEscape(cmp.Or(key, id))
}

// browse returns the address of an issue's page.
func (j *jira) browse(ctx context.Context, key string) string {
	site, _ := j.site.get(ctx, func(ctx context.Context) (string, error) {
		// Scoped tokens go through a gateway that has no pages.
		var info struct{ BaseURL string }
		if strings.HasPrefix(j.base.Path, "/ex/jira/") && j.read(ctx, "serverInfo", nil, &info) == nil && info.BaseURL != "" {
			return strings.TrimRight(info.BaseURL, "/") + "/", nil
		}
		return j.base.String(), nil
	})
	return site + "browse/" + key
}

// jql restricts a search to the project, and to what has changed since a time.
// That is given as an age, since Jira reads a date in the account's time zone.
func (j *jira) jql(since time.Time, clause string) string {
	jql := "project = " + strconv.Quote(j.Project)
	if clause != "" {
		jql += " AND " + clause
	}
	if !since.IsZero() {
		jql += fmt.Sprintf(` AND updated >= "-%dm"`, max(0, time.Since(since)/time.Minute)+2)
	}
	return jql
}

// search returns all that a query finds, or as many whole pages as reach limit
// if that is not 0. Cloud has only the new endpoint, and Data Center only the old.
func (j *jira) search(ctx context.Context, jql, fields string, limit int) ([]jiraIssue, error) {
	if _, err := j.me(ctx); err != nil {
		return nil, err
	}
	likely, other := "search", "search/jql"
	if j.User != "" || strings.HasPrefix(j.base.Path, "/ex/jira/") {
		likely, other = other, likely
	}
	issues, err := j.searchAt(ctx, likely, jql, fields, limit)
	if unserved := []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone}; hasStatus(err, unserved...) {
		if issues, second := j.searchAt(ctx, other, jql, fields, limit); !hasStatus(second, unserved...) {
			return issues, second
		}
	}
	return issues, err
}

func (j *jira) searchAt(ctx context.Context, path, jql, fields string, limit int) ([]jiraIssue, error) {
	query := url.Values{"jql": {jql}, "fields": {fields}, "maxResults": {strconv.Itoa(pageSize)}}
	var all []jiraIssue
	for range maxPages {
		var page struct {
			Issues        []jiraIssue
			Total         int
			IsLast        *bool
			NextPageToken string
			ErrorMessages []string
		}
		if err := j.read(ctx, path, query, &page); err != nil {
			return nil, err
		}
		if len(page.ErrorMessages) > 0 {
			return nil, errors.New("the search failed: " + strings.Join(page.ErrorMessages, " "))
		}
		if page.Issues == nil || slices.ContainsFunc(page.Issues, func(i jiraIssue) bool { return i.ID == "" || i.Fields == nil }) {
			return nil, garbled(false)
		}
		all = append(all, page.Issues...)
		for _, issue := range page.Issues {
			j.keys.Store(issue.ID, issue.Key)
		}
		switch {
		case limit > 0 && len(all) >= limit, page.IsLast != nil && *page.IsLast:
			return all, nil
		case page.NextPageToken != "" && page.NextPageToken != query.Get("nextPageToken"):
			query.Set("nextPageToken", page.NextPageToken)
		case len(all) < page.Total && len(page.Issues) > 0 && path == "search":
			query.Set("startAt", strconv.Itoa(len(all)))
		case len(all) < page.Total, page.IsLast != nil, page.NextPageToken != "":
			return nil, errors.New("the search broke off before its last page")
		default:
			return all, nil
		}
	}
	return nil, errors.New("the search does not end")
}
