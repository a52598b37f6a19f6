package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/setting"
	"github.com/dejabug/dejabug/internal/timeparse"
)

const (
	// maxListedRuns is the most workflow runs that one filtered listing gives.
	maxListedRuns = 1000
	// actionsLogDelay is how long after a job's end its log may still be missing.
	actionsLogDelay = 2 * time.Hour
)

var (
	// The annotations of a job that was cancelled by its time limit; and by a person, its matrix or a newer run.
	actionsTimeLimit = regexp.MustCompile(`^The job .*exceeded the maximum execution time`)
	actionsCancel    = regexp.MustCompile(`was cancell?ed (by|because)|^Cancell?ing since`)
)

var actionsSystem = system{
	name: "github-actions", options: ActionsOptions{}, shared: remoteKeys + "branches sample app",
	check: checkActions, open: openActions, guess: guessActions, concurrency: 8,
	access: "the token or App needs the permission Actions: read on the repository, also on a public one",
}

func checkActions(c *Config, check setting.Checker) {
	c.URL = cmp.Or(c.URL, "https://api.github.com")
	c.checkWorkflows(check)
	check.Require("token_env", c.Token().Given() || c.App != nil, "GITHUB_TOKEN")
}

// An actions reads GitHub Actions.
type actions struct {
	workflowAPI
	workflows cache[string]
	pulls     cache[actionsPull]
	shared    cache[lookup[[]string]]
}

func openActions(c Config, env Env) (Source, error) {
	api, err := newClient(c, env, httpclient.Credential{})
	if err != nil {
		return nil, err
	}
	api.header = http.Header{"Accept": {"application/vnd.github.v3+json"}, "X-Github-Api-Version": {"2022-11-28"}}
	return &actions{workflowAPI: workflowAPI{client: api, sizeParameter: "per_page"}}, nil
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
	return a.listRepos(ctx, "", func(ctx context.Context, repo string) (Listing, error) { return a.listRepo(ctx, repo, q) })
}

// listRepo lists the whole window each time: a re-run keeps its place in the
// list, and no filter finds it. At the cap it goes on from the oldest run seen.
func (a *actions) listRepo(ctx context.Context, repo string, q Query) (l Listing, err error) {
	since := q.Since.UTC().Format(time.RFC3339)
	created := ">=" + since
	var upTo time.Time
	seen := map[int64]bool{}
	for range maxPages * pageSize / maxListedRuns {
		var oldest time.Time
		got, done := 0, q.NewestOnly
		err := listItems(ctx, &a.workflowAPI, a.repoPath(repo)+"/actions/runs", parameters("created", created), func(runs []actionsRun) bool {
			for _, run := range runs {
				oldest = cmp.Or(run.Created, oldest)
				at := cmp.Or(run.Created, run.Started)
				done = done || timeparse.Plausible(at) && at.Before(q.Since.Truncate(time.Second))
				if g := a.groupOf(repo, run); !seen[g.ID] && (g.WorkflowID != 0 || a.wantsWorkflow(g.workflowGroup)) {
					seen[g.ID] = true
					l.Entries = append(l.Entries, g.entry(Digest(run.Attempt, run.Status, run.Updated), g))
				}
			}
			got += len(runs)
			return !done && (got < maxListedRuns || oldest.IsZero())
		})
		if err != nil || done || got < maxListedRuns || oldest.IsZero() {
			return l, err
		}
		if !upTo.IsZero() && !oldest.Before(upTo) {
			l.warnf("%s: GitHub lists only %d of the workflow runs made at %s", repo, maxListedRuns, upTo.UTC().Format(time.RFC3339))
			oldest = upTo.Add(-time.Second)
		}
		upTo = oldest
		created = since + ".." + upTo.UTC().Format(time.RFC3339)
	}
	return l, fmt.Errorf("%s: more than %d pages of workflow runs; shorten the window", repo, maxPages)
}

func (a *actions) Expand(ctx context.Context, group Entry) (Listing, error) {
	g, err := refOf[actionsGroup](group)
	if err == nil {
		err = a.complete(ctx, &g)
	}
	if err != nil || a.excludes(g.workflowGroup) {
		return Listing{}, err
	}
	jobs, _, err := a.listJobs(ctx, g)
	if err != nil {
		return Listing{}, ignoreNotFound(err) // deleted since it was listed
	}
	role, err := a.role(ctx, g)
	if err != nil {
		return Listing{}, err
	}
	return a.entries(ctx, g.workflowGroup, role, jobs, anyJob)
}

// complete looks up what a workflow run does not give: its workflow's name and its pull request.
func (a *actions) complete(ctx context.Context, g *actionsGroup) error {
	if g.WorkflowID != 0 {
		name, err := a.workflows.get(fmt.Sprint(g.Repo, "/", g.WorkflowID), func() (string, error) {
			var workflow struct{ Name string }
			_, err := a.getJSON(ctx, fmt.Sprintf("%s/actions/workflows/%d", a.repoPath(g.Repo), g.WorkflowID), nil, &workflow)
			_, err = optional("", err)
			return workflow.Name, err
		})
		if g.Workflow = cmp.Or(name, g.Workflow); err != nil {
			return err
		}
	}
	if g.Head == "" || !a.wantsWorkflow(g.workflowGroup) {
		return nil
	}
	pull, err := a.pulls.get(g.Repo+" "+g.Head, func() (actionsPull, error) {
		var pulls []actionsPull
		_, err := a.getJSON(ctx, a.repoPath(g.Repo)+"/pulls", parameters("head", g.Head, "state", "all"), &pulls)
		if _, err = optional("", err); len(pulls) == 0 {
			return actionsPull{}, err
		}
		return pulls[0], nil
	})
	g.Branch, g.Change = pull.Base.Ref, g.Head // Without a number it still counts the change's runs once.
	if pull.Number != 0 {
		g.Change = strconv.Itoa(pull.Number)
	}
	return err
}

// listJobs returns what [dropRepeats] does for all attempts.
func (a *actions) listJobs(ctx context.Context, g actionsGroup) (jobs []workflowJob, originals map[int64]int64, err error) {
	jobs, err = allItems[workflowJob](ctx, &a.workflowAPI, a.runPath(g.workflowGroup)+"/jobs", parameters("filter", "all"))
	jobs, originals = dropRepeats(jobs)
	return jobs, originals, err
}

func (a *actions) Open(ctx context.Context, e Entry) (Contents, error) {
	ref, err := refOf[workflowRef](e)
	c := Contents{Run: e.Run, Files: []File{a.log(ref.Repo, ref.Job, nil)}, LogPending: time.Since(e.Run.Finished) < actionsLogDelay}
	if err == nil && c.Run.Result == model.Aborted {
		err = a.explainCancel(ctx, &c, ref)
	}
	if err == nil {
		err = a.addReports(ctx, &c, ref)
	}
	return c, err
}

// explainCancel finds out whether a cancelled job reached its time limit. A job's ID is also its check run's.
func (a *actions) explainCancel(ctx context.Context, c *Contents, ref workflowRef) error {
	if !c.Run.Finished.IsZero() && c.Run.Finished.Sub(c.Run.Started) < time.Minute { // the shortest limit
		return nil
	}
	var annotations []struct{ Message string }
	err := getPages(ctx, a.client, fmt.Sprintf("%s/check-runs/%d/annotations", a.repoPath(ref.Repo), ref.Job), url.Values{},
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
	repo, ok := a.config.repository(m[1])
	if !ok {
		return nil, ErrOtherSource
	}
	var run actionsRun
	if _, err := a.getJSON(ctx, a.repoPath(repo)+"/actions/runs/"+m[2], nil, &run); err != nil {
		return nil, err
	}
	g := a.groupOf(repo, run)
	if err := a.complete(ctx, &g); err != nil {
		return nil, err
	}
	jobs, originals, err := a.listJobs(ctx, g)
	if err != nil {
		return nil, err
	}
	role, err := a.role(ctx, g)
	if err != nil {
		return nil, err
	}
	attempt, id := pageNumber(m[3]), pageNumber(m[4])
	id = cmp.Or(originals[id], id)
	l, err := a.entries(ctx, g.workflowGroup, role, jobs, func(job workflowJob) bool {
		return job.ID == id || id == 0 && (attempt == 0 || job.Attempt == attempt)
	})
	return l.Entries, err
}

func (a *actions) FindLog(page *url.URL) (File, bool) {
	m := actionsPage.FindStringSubmatch(strings.TrimRight(page.Path, "/"))
	if m == nil || m[4] == "" {
		return File{}, false
	}
	return a.log(m[1], pageNumber(m[4]), nil), true
}
