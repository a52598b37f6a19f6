package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/setting"
	"github.com/dejabug/dejabug/internal/timeparse"
)

// gitlabOverlap is how far a listing reaches behind the newest update that the last one saw.
const gitlabOverlap = 6 * time.Hour

var gitlabMergeRef = regexp.MustCompile(`^refs/merge-requests/(\d+)/`)

// gitlabTimeouts are the reasons for which a job that ran out of time fails. GitLab 19 divides the first two into the others.
var gitlabTimeouts = []string{
	"job_execution_timeout", "stuck_or_timeout_failure", "job_execution_server_timeout",
	"server_timeout_running", "no_updates_running", "stuck_pending_with_matching_runners", "stuck_pending_no_matching_runners",
}

// GitLabOptions are the keys of a gitlab source.
type GitLabOptions struct {
	// Project is a GitLab project's path or number.
	Project string `yaml:"project"`
	// AllowedFailures says what becomes of a failed GitLab job that is allowed to fail: "ignore" or "count".
	AllowedFailures string `yaml:"allowed_failures"`
}

var gitlabSystem = system{
	name: "gitlab", options: GitLabOptions{}, shared: remoteKeys + "branches sample",
	check: checkGitLab, open: openGitLab, guess: guessGitLab, concurrency: 8,
	access: "the token needs the scope read_api and the role Reporter",
}

func checkGitLab(c *Config, check setting.Checker) {
	c.URL = cmp.Or(c.URL, "https://gitlab.com")
	check.Require("project", c.Project != "", "acme/widgets")
	check.Require("token_env", c.Token().Given(), "GITLAB_TOKEN")
	if strings.Contains(c.Project, "://") {
		check.Errorf("project", "write the project's path or number, such as acme/widgets; the server goes in url")
	}
	if !slices.Contains([]string{"", "ignore", "count"}, c.AllowedFailures) {
		check.Errorf("allowed_failures", "%q is neither ignore nor count; use one of them", c.AllowedFailures)
	}
}

// A gitlab reads one project. A pipeline is a group, and each try of each job a run.
type gitlab struct {
	*client
	project  string // the API's path
	targets  cache[string]
	defaults cache[lookup[string]]
	branches branchRoles
}

type gitlabPipeline struct {
	ID        int64     `json:"id"`
	Status    string    `json:"status"`
	Ref       string    `json:"ref"`
	SHA       string    `json:"sha"`
	Source    string    `json:"source,omitempty"`
	UpdatedAt time.Time `json:"updated_at"`
}

type gitlabJob struct {
	ID                int64
	Name, Status, Ref string
	Tag               bool
	FailureReason     string    `json:"failure_reason"`
	AllowFailure      bool      `json:"allow_failure"`
	CreatedAt         time.Time `json:"created_at"`
	StartedAt         time.Time `json:"started_at"`
	FinishedAt        time.Time `json:"finished_at"`
	WebURL            string    `json:"web_url"`
	Pipeline          gitlabPipeline
	Tags              []string `json:"tag_list"`
	Runner            struct{ Description string }
}

func (j gitlabJob) unreadable() bool { return j.ID == 0 || j.Status == "" }

type gitlabRef struct {
	Job int64 `json:"job"`
	// Report is the job's share of the pipeline's test report, as redacted JUnit.
	Report string `json:"report,omitempty"`
}

func openGitLab(c Config, env Env) (Source, error) {
	c.URL = strings.TrimSuffix(strings.TrimRight(c.URL, "/"), "/api/v4")
	api, err := newClient(c, env, httpclient.Credential{Header: "PRIVATE-TOKEN"})
	return &gitlab{client: api, project: "/api/v4/projects/" + url.PathEscape(c.Project)}, err
}

func guessGitLab(page *url.URL) (Config, bool) {
	m := gitlabPage.FindStringSubmatch(strings.TrimRight(page.Path, "/"))
	if m == nil {
		return Config{}, false
	}
	c := Config{GitLabOptions: GitLabOptions{Project: m[1][1:]}}
	if c.URL = origin(page); c.URL == "https://gitlab.com" {
		c.TokenEnv = firstSet("GITLAB_TOKEN")
	}
	return c, true
}

// gitlabPages returns all pages of a list, or with first only that.
func gitlabPages[T any](ctx context.Context, g *gitlab, path string, query url.Values, first bool) (all []T, err error) {
	err = getPages(ctx, g.client, g.project+path, query, func(page []T) bool {
		all = append(all, page...)
		return !first && len(page) > 0
	})
	return all, err
}

func (g *gitlab) List(ctx context.Context, q Query) (Listing, error) {
	since := q.Since
	mark := parseTime(q.Marks["updated"])
	if !mark.IsZero() {
		since = timeparse.Later(since, mark.Add(-gitlabOverlap))
	}
	// The order is by ID, since a pipeline that is updated while we page would move in any other.
	query := parameters("updated_after", since.UTC().Format(time.RFC3339), "order_by", "id", "sort", "desc")
	pipelines, err := gitlabPages[gitlabPipeline](ctx, g, "/pipelines", query, q.NewestOnly)
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("%w; check project, and that the token may see it", err)
	}
	if err == nil {
		query.Set("source", "parent_pipeline")
		var children []gitlabPipeline
		children, err = gitlabPages[gitlabPipeline](ctx, g, "/pipelines", query, q.NewestOnly)
		if err != nil && !isTransient(err) && !httpclient.IsThrottled(err) {
			err = ctx.Err() // An old server knows no such filter.
		}
		pipelines = append(pipelines, children...)
	}
	slices.SortStableFunc(pipelines, func(a, b gitlabPipeline) int { return cmp.Compare(b.ID, a.ID) })
	var l Listing
	for _, p := range slices.CompactFunc(pipelines, func(a, b gitlabPipeline) bool { return a.ID == b.ID }) {
		mark = timeparse.Later(mark, p.UpdatedAt)
		name := fmt.Sprintf("pipeline/%d", p.ID)
		l.Entries = append(l.Entries, Entry{Name: name, Stamp: Digest(p.Status, p.UpdatedAt), Group: true, Ref: marshal(p)})
	}
	for _, p := range pipelines {
		if gitlabRunning(p.Status) && p.UpdatedAt.Before(mark) {
			mark = p.UpdatedAt
		}
	}
	l.Marks = map[string]string{"updated": mark.UTC().Format(time.RFC3339)}
	return l, err
}

// gitlabRunning reports whether a pipeline or job will change without a manual action.
func gitlabRunning(status string) bool {
	return ResultOf(status) == "" && status != "skipped" && status != "manual"
}

func (g *gitlab) Expand(ctx context.Context, group Entry) (Listing, error) {
	p, err := refOf[gitlabPipeline](group)
	if err != nil {
		return Listing{}, err
	}
	return g.jobs(ctx, p)
}

// jobs returns a pipeline's finished jobs, each with its part of the test report.
func (g *gitlab) jobs(ctx context.Context, p gitlabPipeline) (Listing, error) {
	path := fmt.Sprintf("/pipelines/%d", p.ID)
	jobs, err := gitlabPages[gitlabJob](ctx, g, path+"/jobs", parameters("include_retried", "true"), false)
	if errors.Is(err, ErrNotFound) && p.Status != "" { // deleted since it was listed
		return Listing{}, nil
	}
	if err != nil {
		return Listing{}, err
	}
	slices.SortFunc(jobs, func(a, b gitlabJob) int { return cmp.Compare(b.ID, a.ID) })
	// A job that is retried by hand may leave its pipeline's status as it was.
	active := slices.ContainsFunc(jobs, func(j gitlabJob) bool { return j.Status == "running" || j.Status == "pending" || j.unreadable() })
	jobs = slices.DeleteFunc(jobs, gitlabJob.unreadable)
	l := Listing{Unfinished: gitlabRunning(p.Status) || active}
	if !slices.ContainsFunc(jobs, func(j gitlabJob) bool { return ResultOf(j.Status) != "" }) {
		return l, nil
	}
	reports, err := g.reports(ctx, p, jobs)
	if l.Warnings, err = optional(fmt.Sprintf("pipeline %d: the test report", p.ID), err); err != nil {
		return Listing{}, err
	}
	for _, job := range jobs {
		if ResultOf(job.Status) == "" {
			continue
		}
		e, err := g.entry(ctx, p, job, reports[job.ID])
		if err != nil {
			return Listing{}, err
		}
		if e.Run.Change == "" && !e.Excluded {
			var warnings []string
			if e.Run.Role, warnings, err = g.role(ctx, p, job, e.Run.Branch); err != nil {
				return Listing{}, err
			}
			l.Warnings = append(l.Warnings, warnings...)
		}
		l.Entries = append(l.Entries, e)
	}
	return l, nil
}

func (g *gitlab) entry(ctx context.Context, p gitlabPipeline, job gitlabJob, suites []testSuite) (Entry, error) {
	run := model.Run{
		Name: fmt.Sprintf("#%d", job.ID), Job: job.Name, Result: ResultOf(job.Status),
		Started: cmp.Or(job.StartedAt, job.CreatedAt, job.FinishedAt, p.UpdatedAt), Finished: job.FinishedAt,
		Branch: cmp.Or(p.Ref, job.Pipeline.Ref, job.Ref), Commit: cmp.Or(p.SHA, job.Pipeline.SHA),
		URL:    cmp.Or(job.WebURL, g.address(fmt.Sprintf("/%s/-/jobs/%d", g.config.Project, job.ID), nil)),
		Labels: model.NewLabels(map[string]string{"tags": strings.Join(job.Tags, ","), "runner": job.Runner.Description}),
	}
	if repo, _, ok := strings.Cut(run.URL, "/-/"); ok {
		run.Repo = repo
	}
	if job.AllowFailure && run.Result == model.Failed && g.config.AllowedFailures != "count" {
		run.Result = model.Aborted
	}
	run.TimedOut = run.Result == model.Failed && slices.Contains(gitlabTimeouts, job.FailureReason)
	if m := gitlabMergeRef.FindStringSubmatch(run.Branch); m != nil {
		var err error
		run.Change = m[1]
		if run.Branch, err = g.target(ctx, m[1]); err != nil {
			return Entry{}, err
		}
	}
	ref := gitlabRef{Job: job.ID}
	if len(suites) > 0 {
		ref.Report = string(junit(suites))
	}
	excluded := !glob.MatchName(g.config.Jobs, run.Job) || !glob.MatchName(g.config.Branches, run.Branch)
	return Entry{Name: fmt.Sprintf("job/%d", job.ID), Stamp: job.Status, Run: run, Excluded: excluded, Ref: marshal(ref)}, nil
}

// target returns the branch that a merge request targets, or "" if that cannot be known.
func (g *gitlab) target(ctx context.Context, number string) (string, error) {
	return g.targets.get(number, func() (string, error) {
		var reply struct {
			Target string `json:"target_branch"`
		}
		_, err := g.getJSON(ctx, g.project+"/merge_requests/"+number, nil, &reply)
		_, err = optional("", err)
		return reply.Target, err
	})
}

func (g *gitlab) Open(_ context.Context, e Entry) (Contents, error) {
	ref, err := refOf[gitlabRef](e)
	c := Contents{Run: e.Run, Files: []File{g.file("trace", g.address(fmt.Sprintf("%s/jobs/%d/trace", g.project, ref.Job), nil))}}
	if ref.Report != "" {
		c.Files = append(c.Files, memoryFile("test_report.xml", []byte(ref.Report)))
	}
	return c, err
}

func (g *gitlab) Find(ctx context.Context, page *url.URL) ([]Entry, error) {
	m := g.match(gitlabPage, page)
	if m == nil {
		return nil, ErrOtherSource
	}
	id, err := strconv.ParseInt(m[3], 10, 64)
	// A project that is configured by number could have any path. Its API knows only its own jobs.
	if _, notNumber := strconv.Atoi(g.config.Project); err != nil || notNumber != nil && !strings.EqualFold(m[1][1:], g.config.Project) {
		return nil, ErrOtherSource
	}
	if m[2] == "pipelines" {
		l, err := g.jobs(ctx, gitlabPipeline{ID: id})
		return l.Entries, err
	}
	var job gitlabJob
	if _, err := g.getJSON(ctx, g.project+"/jobs/"+m[3], nil, &job); err != nil {
		return nil, err
	}
	l, err := g.jobs(ctx, job.Pipeline)
	return slices.DeleteFunc(l.Entries, func(e Entry) bool { return e.Name != "job/"+m[3] }), err
}

func (g *gitlab) FindLog(page *url.URL) (File, bool) {
	m := g.match(gitlabPage, page)
	if m == nil || m[2] != "jobs" {
		return File{}, false
	}
	return g.file("trace", g.address(g.project+"/jobs/"+m[3]+"/trace", nil)), true
}
