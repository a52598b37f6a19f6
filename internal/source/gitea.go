package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/setting"
)

const (
	giteaRoot     = "/api/v1"
	giteaVersions = "Gitea 1.25 or Forgejo 16, or later"
	// giteaLogDelay is how long after a job's end its log may still be missing.
	giteaLogDelay = 10 * time.Minute
)

var giteaSystem = system{
	name: "gitea", options: ActionsOptions{}, shared: remoteKeys + "branches sample",
	check: checkGitea, open: openGitea, concurrency: 8,
	access: "the token needs the scope read:repository, and its user must be able to read the repository's Actions; " +
		"Gitea 1.25 lists runs only to the repository's owner, or to a team with administrator access",
}

func checkGitea(c *Config, check setting.Checker) {
	check.Require("url", c.URL != "", "https://gitea.example.com")
	c.checkWorkflows(check)
	check.Require("token_env", c.Token().Given(), "GITEA_TOKEN")
}

// A gitea reads the Actions of Gitea or Forgejo.
type gitea struct {
	workflowAPI
	// workflows holds each repository's workflow names, by file.
	workflows cache[lookup[map[string]string]]
	targets   cache[lookup[string]]
	tags      cache[lookup[bool]]
	branches  branchRoles
}

func openGitea(c Config, env Env) (Source, error) {
	c.URL = strings.TrimSuffix(strings.TrimRight(c.URL, "/"), giteaRoot)
	api, err := newClient(c, env, httpclient.Credential{})
	return &gitea{workflowAPI: workflowAPI{client: api, root: giteaRoot, sizeParameter: "limit", bareLists: true}}, err
}

func (s *gitea) List(ctx context.Context, q Query) (Listing, error) {
	hint := " with its Actions, and that the server is " + giteaVersions
	return s.listRepos(ctx, hint, func(ctx context.Context, repo string) (Listing, error) { return s.listRepo(ctx, repo, q) })
}

// listRepo lists the whole window each time, as a rerun keeps its place. The runs come newest first, and there is no
// filter by time. Once one started before the window, all that follow were made before it.
func (s *gitea) listRepo(ctx context.Context, repo string, q Query) (l Listing, err error) {
	past := false
	err = s.listRuns(ctx, repo, url.Values{}, func(groups []giteaGroup) bool {
		for _, g := range groups {
			at := cmp.Or(g.Started, g.Stopped)
			past = past || !at.IsZero() && at.Before(q.Since)
			if !past || !cmp.Or(g.Stopped, g.Started).Before(q.Since) || !g.Finished && !g.Started.IsZero() {
				l.Entries = append(l.Entries, g.entry(Digest(g.Attempt, g.State, g.Started, g.Stopped), g))
			}
		}
		return !past && !q.NewestOnly
	})
	return l, err
}

func (s *gitea) listRuns(ctx context.Context, repo string, query url.Values, use func([]giteaGroup) bool) error {
	return listItems(ctx, &s.workflowAPI, s.repoPath(repo)+"/actions/runs", query, func(runs []giteaRun) bool {
		var groups []giteaGroup
		for _, run := range runs {
			if run.ID != 0 {
				groups = append(groups, run.group(s.base, repo))
			}
		}
		return use(groups)
	})
}

func (s *gitea) Expand(ctx context.Context, group Entry) (Listing, error) {
	g, err := refOf[giteaGroup](group)
	if err != nil {
		return Listing{}, err
	}
	warnings, err := s.complete(ctx, &g)
	if err != nil || s.excludes(g.workflowGroup) {
		return Listing{Warnings: warnings}, err
	}
	jobs, err := s.listJobs(ctx, g)
	if err != nil {
		return Listing{}, err
	}
	l, err := s.jobEntries(ctx, g, jobs, anyJob)
	l.Warnings = append(l.Warnings, warnings...)
	return l, err
}

// complete looks up what a workflow run does not give: its workflow's name, and the branch that its pull request targets.
func (s *gitea) complete(ctx context.Context, g *giteaGroup) (warnings []string, err error) {
	names, err := lookUp(&s.workflows, g.Repo, g.Repo+": the workflows' names", func() (map[string]string, error) {
		var reply struct{ Workflows []struct{ ID, Name string } }
		_, err := s.getJSON(ctx, s.repoPath(g.Repo)+"/actions/workflows", nil, &reply)
		names := map[string]string{}
		for _, workflow := range reply.Workflows {
			names[workflow.ID] = workflow.Name
		}
		return names, err
	})
	g.Workflow = cmp.Or(names.value[g.File], g.File)
	if err != nil || g.Change == "" || !s.wantsWorkflow(g.workflowGroup) {
		return names.warnings, err
	}
	target, err := lookUp(&s.targets, g.Repo+"#"+g.Change, g.Repo+": the branch that a pull request targets", func() (string, error) {
		var pull struct{ Base struct{ Ref string } }
		_, err := s.getJSON(ctx, s.repoPath(g.Repo)+"/pulls/"+g.Change, nil, &pull)
		return pull.Base.Ref, err
	})
	g.Branch = target.value
	return slices.Concat(names.warnings, target.warnings), err
}

// listJobs returns the jobs of all attempts that the server keeps. Only a server that numbers a run's attempts keeps the earlier ones.
func (s *gitea) listJobs(ctx context.Context, g giteaGroup) (jobs []workflowJob, err error) {
	run := s.runPath(g.workflowGroup)
	for attempt := int64(1); attempt <= max(g.Attempt, 1); attempt++ {
		path := run
		if attempt < g.Attempt {
			path = fmt.Sprintf("%s/attempts/%d", run, attempt)
		}
		listed, err := allItems[giteaJob](ctx, &s.workflowAPI, path+"/jobs", url.Values{})
		if errors.Is(err, ErrNotFound) && path == run {
			return nil, errors.New(err.Error() + "; the run was just deleted, or the server is not " + giteaVersions)
		}
		if ignoreNotFound(err) != nil {
			return nil, err
		}
		jobs = append(jobs, g.jobs(listed)...)
	}
	return jobs, nil
}

func (s *gitea) jobEntries(ctx context.Context, g giteaGroup, jobs []workflowJob, keep func(workflowJob) bool) (Listing, error) {
	role, err := s.role(ctx, g)
	if err != nil {
		return Listing{}, err
	}
	jobs, _ = dropRepeats(slices.Clone(jobs))
	return s.entries(ctx, g.workflowGroup, role, jobs, keep)
}

func (s *gitea) Open(ctx context.Context, e Entry) (Contents, error) {
	ref, err := refOf[workflowRef](e)
	var attempt url.Values
	if ref.Attempt > 0 { // Only Forgejo heeds it.
		attempt = parameters("attempt", strconv.FormatInt(ref.Attempt, 10))
	}
	log := s.log(ref.Repo, ref.Job, attempt)
	read := func(ctx context.Context, use func(io.Reader) error) error {
		return explainMissingLog(log.Read(ctx, use), e.Run.Finished)
	}
	c := Contents{Run: e.Run, Files: []File{{Name: log.Name, Read: read}}, LogPending: true}
	if err == nil {
		err = s.addReports(ctx, &c, ref)
	}
	return c, err
}

// explainMissingLog says whether a log may yet be had. Gitea answers 500 for a job whose runner sent no line, just as it
// does when its storage fails. So the run is saved without a log, and the log is asked for again.
func explainMissingLog(err error, finished time.Time) error {
	status, _ := errors.AsType[*statusError](err)
	switch {
	case status != nil && status.code == http.StatusInternalServerError && strings.HasSuffix(status.where, "/logs"):
		return ErrNotFound
	case errors.Is(err, ErrNotFound) && time.Since(finished) > giteaLogDelay:
		return ErrExpired
	}
	return err
}
