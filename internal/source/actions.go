package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"

	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/setting"
)

const (
	// maxListedRuns is the most workflow runs that one filtered listing gives.
	maxListedRuns = 1000
	// actionsLogDelay is how long after a job's end its log may still be missing.
	actionsLogDelay = 2 * time.Hour
)

var (
	mergeQueueBranch = regexp.MustCompile(`^gh-readonly-queue/(.+)/pr-(\d+)-`)
	// The annotations of a job that was cancelled by its time limit; and by a person, its matrix or a newer run.
	actionsTimeLimit = regexp.MustCompile(`^The job .*exceeded the maximum execution time`)
	actionsCancel    = regexp.MustCompile(`was cancell?ed (by|because)|^Cancell?ing since`)
)

// ActionsOptions are the keys of a github-actions source.
type ActionsOptions struct {
	// Repo names a repository, as OWNER/NAME.
	Repo string `yaml:"repo"`
	// Repos names several repositories.
	Repos []string `yaml:"repos"`
	// Workflows holds globs of workflow names or file names.
	Workflows []string `yaml:"workflows"`
	// Artifacts holds globs of the names of artifacts that hold JUnit reports.
	Artifacts []string `yaml:"artifacts"`
}

var actionsSystem = system{
	name: "github-actions", options: ActionsOptions{}, shared: remoteKeys + "branches sample app",
	check: checkActions, open: openActions, guess: guessActions, concurrency: 8,
	access: "the token or App needs the permission Actions: read on the repository, also on a public one",
}

func checkActions(c *Config, check setting.Checker) {
	c.URL = cmp.Or(c.URL, "https://api.github.com")
	check.Require("repo", len(c.repositories()) > 0, "acme/widgets")
	check.Require("token_env", c.Token().Given() || c.App != nil, "GITHUB_TOKEN")
	if slices.ContainsFunc(c.repositories(), func(repo string) bool { return !setting.IsRepo(repo) }) {
		check.Errorf("repo", "write each repository as OWNER/NAME, such as acme/widgets")
	}
	check.Globs("workflows", c.Workflows)
	check.Globs("artifacts", c.Artifacts)
}

// repositories returns those that repo and repos name, each once.
func (o ActionsOptions) repositories() []string {
	all := slices.Clone(o.Repos)
	if o.Repo != "" {
		all = append(all, o.Repo)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// An actions reads GitHub Actions. A workflow run is a group, and each job of each attempt a run.
type actions struct {
	*client
	workflows cache[string]
	pulls     cache[actionsChange]
	defaults  cache[lookup[string]]
	shared    cache[lookup[[]string]]
}

type actionsJob = github.WorkflowJob

// A workflowRun adds the field that go-github lacks.
type workflowRun struct {
	github.WorkflowRun
	Path string `json:"path"`
}

// An actionsGroup is what a workflow run says of its jobs.
type actionsGroup struct {
	Repo     string `json:"repo"`
	ID       int64  `json:"id"`
	Number   int    `json:"number"`
	Workflow string `json:"workflow"`
	File     string `json:"file"`
	// WorkflowID is set where Workflow may be the run's own title, not the workflow's name.
	WorkflowID int64 `json:"workflow_id,omitempty"`
	actionsChange
	// Head is OWNER:BRANCH for a pull request whose number the run does not give.
	Head     string    `json:"head,omitempty"`
	Commit   string    `json:"commit"`
	Created  time.Time `json:"created"`
	Finished bool      `json:"finished"`
	Event    string    `json:"event,omitempty"`
	// DefaultBranch is the repository's, if the run gives it.
	DefaultBranch string `json:"default_branch,omitempty"`
	// Proposed is set if an open pull request within the repository has the run's branch as its head.
	Proposed bool `json:"proposed,omitempty"`
}

// path returns the workflow run's path in the API.
func (g actionsGroup) path() string { return fmt.Sprintf("/repos/%s/actions/runs/%d", g.Repo, g.ID) }

type actionsChange struct {
	Branch string `json:"branch"`
	Change string `json:"change"`
}

type actionsRef struct {
	Repo      string     `json:"repo"`
	Job       int64      `json:"job"`
	Artifacts []artifact `json:"artifacts,omitempty"`
}

func openActions(c Config, env Env) (Source, error) {
	w, err := newClient(c, env, httpclient.Credential{})
	if err != nil {
		return nil, err
	}
	w.header = http.Header{"Accept": {"application/vnd.github.v3+json"}, "X-Github-Api-Version": {"2022-11-28"}}
	return &actions{client: w}, nil
}

func guessActions(page *url.URL) (Config, bool) {
	m := actionsPage.FindStringSubmatch(strings.TrimRight(page.Path, "/"))
	if m == nil {
		return Config{}, false
	}
	c := Config{ActionsOptions: ActionsOptions{Repo: m[1]}}
	if c.URL = origin(page) + "/api/v3"; origin(page) == "https://github.com" {
		c.URL, c.TokenEnv = "https://api.github.com", firstSet("GITHUB_TOKEN", "GH_TOKEN")
	}
	return c, true
}

// site returns the address of the pages that belong to the API.
func (a *actions) site() *url.URL {
	return &url.URL{Scheme: a.base.Scheme, Host: strings.TrimPrefix(a.base.Host, "api.")}
}

func (a *actions) List(ctx context.Context, q Query) (Listing, error) {
	return listAll(ctx, a.config.Workers(), a.config.repositories(), func(ctx context.Context, repo string) (Listing, error) {
		l, err := a.listRepo(ctx, repo, q)
		if errors.Is(err, ErrNotFound) {
			err = fmt.Errorf("%w; check repo and url, and that the login may see %s", err, repo)
		}
		return l, err
	})
}

// listRepo lists the whole window each time: a re-run keeps its place in the
// list, and no filter finds it. At the cap it goes on from the oldest run seen.
func (a *actions) listRepo(ctx context.Context, repo string, q Query) (l Listing, err error) {
	since := q.Since.UTC().Format(time.RFC3339)
	created, page, got := ">="+since, 1, 0
	var upTo, oldest time.Time
	seen := map[int64]bool{}
	for range maxPages {
		var reply struct {
			Runs []workflowRun `json:"workflow_runs"`
		}
		query := parameters("created", created, "per_page", strconv.Itoa(pageSize), "page", strconv.Itoa(page))
		more, err := a.getJSON(ctx, "/repos/"+repo+"/actions/runs", query, &reply)
		if err != nil {
			return l, err
		}
		for _, run := range reply.Runs {
			oldest = run.GetCreatedAt().Time
			if g := groupOf(repo, run); !seen[g.ID] && (g.WorkflowID != 0 || a.wantsWorkflow(g)) {
				seen[g.ID] = true
				stamp := Digest(run.GetRunAttempt(), run.GetStatus(), run.GetUpdatedAt())
				l.Entries = append(l.Entries, Entry{Name: fmt.Sprintf("%s/run/%d", repo, g.ID), Stamp: stamp, Group: true, Ref: marshal(g)})
			}
		}
		switch got += len(reply.Runs); {
		case q.NewestOnly || oldest.Before(q.Since.Truncate(time.Second)):
			return l, nil
		case got >= maxListedRuns:
			if !upTo.IsZero() && !oldest.Before(upTo) {
				l.warnf("%s: GitHub lists only %d of the workflow runs made at %s", repo, maxListedRuns, upTo.UTC().Format(time.RFC3339))
				oldest = upTo.Add(-time.Second)
			}
			upTo, page, got = oldest, 1, 0
			created = since + ".." + upTo.UTC().Format(time.RFC3339)
		case !more:
			return l, nil
		default:
			page++
		}
	}
	return l, fmt.Errorf("%s: more than %d pages of workflow runs; shorten the window", repo, maxPages)
}

func (a *actions) wantsWorkflow(g actionsGroup) bool {
	return glob.MatchName(a.config.Workflows, g.Workflow, g.File)
}

func groupOf(repo string, run workflowRun) actionsGroup {
	file, _, _ := strings.Cut(run.Path, "@")
	g := actionsGroup{
		Repo: repo, ID: run.GetID(), Number: run.GetRunNumber(), Workflow: run.GetName(), File: path.Base(file),
		Commit: run.GetHeadSHA(), Created: run.GetCreatedAt().Time, Finished: run.GetStatus() == "completed",
		Event: run.GetEvent(), DefaultBranch: run.GetRepository().GetDefaultBranch(),
	}
	// A fork's pull request that takes in one of this repository's branches is listed too.
	g.Proposed = slices.ContainsFunc(run.PullRequests, func(pull *github.PullRequest) bool {
		return pull.GetBase().GetRepo().GetID() == pull.GetHead().GetRepo().GetID()
	})
	if run.GetName() == run.GetDisplayTitle() {
		g.WorkflowID = run.GetWorkflowID()
	}
	g.Branch = run.GetHeadBranch()
	switch m := mergeQueueBranch.FindStringSubmatch(g.Branch); {
	case m != nil:
		g.Branch, g.Change = m[1], m[2]
	case !strings.HasPrefix(run.GetEvent(), "pull_request"):
	case len(run.PullRequests) > 0:
		g.Branch, g.Change = run.PullRequests[0].GetBase().GetRef(), strconv.Itoa(run.PullRequests[0].GetNumber())
	default: // from a fork, or merged since
		owner, _, _ := strings.Cut(cmp.Or(run.GetHeadRepository().GetFullName(), repo), "/")
		g.Branch, g.Head = "", owner+":"+g.Branch
	}
	return g
}

func (a *actions) Expand(ctx context.Context, group Entry) (Listing, error) {
	g, err := refOf[actionsGroup](group)
	if err == nil {
		err = a.complete(ctx, &g)
	}
	if err != nil || a.excludes(g) {
		return Listing{}, err
	}
	jobs, _, err := a.listJobs(ctx, g)
	if err != nil {
		return Listing{}, ignoreNotFound(err) // deleted since it was listed
	}
	return a.entries(ctx, g, jobs, func(*actionsJob) bool { return true })
}

func (a *actions) excludes(g actionsGroup) bool {
	return !a.wantsWorkflow(g) || !glob.MatchName(a.config.Branches, g.Branch)
}

// complete looks up what a workflow run does not give: its workflow's name and its pull request.
func (a *actions) complete(ctx context.Context, g *actionsGroup) (err error) {
	if g.WorkflowID != 0 {
		name, err := a.workflows.get(fmt.Sprint(g.Repo, "/", g.WorkflowID), func() (string, error) {
			var workflow github.Workflow
			_, err := a.getJSON(ctx, fmt.Sprintf("/repos/%s/actions/workflows/%d", g.Repo, g.WorkflowID), nil, &workflow)
			_, err = optional("", err)
			return workflow.GetName(), err
		})
		if g.Workflow = cmp.Or(name, g.Workflow); err != nil {
			return err
		}
	}
	if g.Head == "" || !a.wantsWorkflow(*g) {
		return nil
	}
	g.actionsChange, err = a.pulls.get(g.Repo+" "+g.Head, func() (actionsChange, error) {
		var pulls []*github.PullRequest
		_, err := a.getJSON(ctx, "/repos/"+g.Repo+"/pulls", parameters("head", g.Head, "state", "all"), &pulls)
		if _, err = optional("", err); len(pulls) == 0 {
			return actionsChange{Change: g.Head}, err // It still counts the change's runs once.
		}
		return actionsChange{pulls[0].GetBase().GetRef(), strconv.Itoa(pulls[0].GetNumber())}, nil
	})
	return err
}

// listJobs returns the jobs that ran, newest first. A partial re-run lists the
// other jobs again under new IDs; originals maps each ID to the one it repeats.
func (a *actions) listJobs(ctx context.Context, g actionsGroup) (jobs []*actionsJob, originals map[int64]int64, err error) {
	err = getPages(ctx, a.client, g.path()+"/jobs", parameters("filter", "all"), func(page github.Jobs) bool {
		jobs = append(jobs, page.Jobs...)
		return true
	})
	slices.SortFunc(jobs, func(a, b *actionsJob) int {
		return cmp.Or(cmp.Compare(a.GetRunAttempt(), b.GetRunAttempt()), cmp.Compare(a.GetID(), b.GetID()))
	})
	originals = map[int64]int64{}
	firsts := map[string]*actionsJob{}
	jobs = slices.DeleteFunc(jobs, func(job *actionsJob) bool {
		key := Digest(job.GetName(), job.GetConclusion(), job.GetStartedAt(), job.GetCompletedAt())
		if first := firsts[key]; first != nil && first.GetRunAttempt() < job.GetRunAttempt() {
			originals[job.GetID()] = first.GetID()
			return true
		}
		firsts[key] = job
		return job.GetConclusion() == "skipped"
	})
	slices.Reverse(jobs)
	return jobs, originals, err
}

// entries returns the entries of the finished jobs that keep chooses.
func (a *actions) entries(ctx context.Context, g actionsGroup, jobs []*actionsJob, keep func(*actionsJob) bool) (Listing, error) {
	l := Listing{Unfinished: !g.Finished || slices.ContainsFunc(jobs, func(job *actionsJob) bool { return job.GetConclusion() == "" })}
	var artifacts map[int64][]artifact
	if slices.ContainsFunc(jobs, func(job *actionsJob) bool { return jobResult(job) == model.Passed || jobResult(job) == model.Failed }) {
		var err error
		artifacts, err = a.artifacts(ctx, g, jobs)
		if l.Warnings, err = optional(fmt.Sprintf("%s run %d: the artifacts", g.Repo, g.ID), err); err != nil {
			return Listing{}, err
		}
	}
	role, warnings, err := a.role(ctx, g)
	if err != nil {
		return Listing{}, err
	}
	l.Warnings = append(l.Warnings, warnings...)
	site := a.site().String() + "/" + g.Repo
	for _, job := range jobs {
		if jobResult(job) == "" || !keep(job) {
			continue
		}
		run := model.Run{
			Name: fmt.Sprintf("#%d", cmp.Or(int64(g.Number), g.ID)), Job: strings.TrimPrefix(g.Workflow+" / "+job.GetName(), " / "),
			Result: jobResult(job), Started: cmp.Or(job.GetStartedAt().Time, g.Created), Finished: job.GetCompletedAt().Time,
			Branch: g.Branch, Change: g.Change, Role: role, Commit: g.Commit, Repo: site, TimedOut: job.GetConclusion() == "timed_out",
			URL: cmp.Or(job.GetHTMLURL(), fmt.Sprintf("%s/actions/runs/%d/job/%d", site, g.ID, job.GetID())),
		}
		if job.GetRunAttempt() > 1 {
			run.Name += fmt.Sprintf(" attempt %d", job.GetRunAttempt())
		}
		excluded := a.excludes(g) || !glob.MatchName(a.config.Jobs, job.GetName(), run.Job)
		if len(a.config.repositories()) > 1 { // Job names repeat between repositories.
			run.Job = g.Repo + ": " + run.Job
		}
		l.Entries = append(l.Entries, Entry{
			Name: fmt.Sprintf("%s/job/%d", g.Repo, job.GetID()), Stamp: job.GetConclusion(), Run: run, Excluded: excluded,
			Ref: marshal(actionsRef{g.Repo, job.GetID(), artifacts[job.GetID()]}),
		})
	}
	return l, nil
}

func jobResult(job *actionsJob) model.Result { return resultOf(job.GetConclusion()) }

func (a *actions) Open(ctx context.Context, e Entry) (Contents, error) {
	ref, err := refOf[actionsRef](e)
	c := Contents{Run: e.Run, LogPending: time.Since(e.Run.Finished) < actionsLogDelay}
	if err == nil && c.Run.Result == model.Aborted {
		err = a.explainCancel(ctx, &c, ref)
	}
	if err != nil {
		return Contents{}, err
	}
	c.Files = []File{a.file("log", a.address(fmt.Sprintf("/repos/%s/actions/jobs/%d/logs", ref.Repo, ref.Job), nil))}
	if c.Run.Result == model.Aborted {
		return c, nil
	}
	return c, a.addReports(ctx, &c, ref)
}

// explainCancel finds out whether a cancelled job reached its time limit. A job's ID is also its check run's.
func (a *actions) explainCancel(ctx context.Context, c *Contents, ref actionsRef) error {
	if !c.Run.Finished.IsZero() && c.Run.Finished.Sub(c.Run.Started) < time.Minute { // the shortest limit
		return nil
	}
	var annotations []struct{ Message string }
	err := getPages(ctx, a.client, fmt.Sprintf("/repos/%s/check-runs/%d/annotations", ref.Repo, ref.Job), url.Values{},
		func(page []struct{ Message string }) bool {
			annotations = append(annotations, page...)
			return true
		})
	if errors.Is(err, ErrDenied) {
		c.Warnings = []string{ref.Repo + ": a job that timed out may pass for a cancelled one; give the login Checks: read"}
	} else if c.Warnings, err = optional(fmt.Sprintf("%s job %d: the annotations", ref.Repo, ref.Job), err); err != nil {
		return err
	}
	says := func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(annotations, func(a struct{ Message string }) bool { return pattern.MatchString(a.Message) })
	}
	if says(actionsTimeLimit) {
		markTimedOut(&c.Run)
	} else {
		c.MayHaveTimedOut = !says(actionsCancel)
	}
	return nil
}

func (a *actions) Find(ctx context.Context, page *url.URL) ([]Entry, error) {
	m := actionsPage.FindStringSubmatch(strings.TrimRight(page.Path, "/"))
	if m == nil || !httpclient.SameOrigin(page, a.site()) {
		return nil, ErrOtherSource
	}
	repos := a.config.repositories()
	i := slices.IndexFunc(repos, func(repo string) bool { return strings.EqualFold(repo, m[1]) })
	if i < 0 {
		return nil, ErrOtherSource
	}
	var run workflowRun
	if _, err := a.getJSON(ctx, "/repos/"+repos[i]+"/actions/runs/"+m[2], nil, &run); err != nil {
		return nil, err
	}
	g := groupOf(repos[i], run)
	if err := a.complete(ctx, &g); err != nil {
		return nil, err
	}
	jobs, originals, err := a.listJobs(ctx, g)
	if err != nil {
		return nil, err
	}
	attempt, _ := strconv.ParseInt(m[3], 10, 64) // 0 where the page names none
	id, _ := strconv.ParseInt(m[4], 10, 64)
	id = cmp.Or(originals[id], id)
	l, err := a.entries(ctx, g, jobs, func(job *actionsJob) bool {
		return job.GetID() == id || id == 0 && (attempt == 0 || job.GetRunAttempt() == attempt)
	})
	return l.Entries, err
}

func (a *actions) FindLog(page *url.URL) (File, bool) {
	m := actionsPage.FindStringSubmatch(strings.TrimRight(page.Path, "/"))
	if m == nil || m[4] == "" {
		return File{}, false
	}
	return a.file("log", a.address("/repos/"+m[1]+"/actions/jobs/"+m[4]+"/logs", nil)), true
}
