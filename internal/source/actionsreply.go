package source

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

type actionsRun struct {
	identified
	Name, Path, Event, Status string
	Title                     string    `json:"display_title"`
	Number                    int64     `json:"run_number"`
	Attempt                   int64     `json:"run_attempt"`
	WorkflowID                int64     `json:"workflow_id"`
	Branch                    string    `json:"head_branch"`
	Commit                    string    `json:"head_sha"`
	Created                   time.Time `json:"created_at"`
	Updated                   time.Time `json:"updated_at"`
	// Started is what Gitea gives in place of Created.
	Started    time.Time     `json:"started_at"`
	Pulls      []actionsPull `json:"pull_requests"`
	Repository repositoryReply
	Fork       struct {
		Name string `json:"full_name"`
	} `json:"head_repository"`
}

type actionsPull struct {
	Number     int
	Base, Head struct {
		Ref  string
		Repo identified
	}
}

type actionsGroup struct {
	workflowGroup
	// WorkflowID is set where Workflow may be the run's own title, not the workflow's name.
	WorkflowID int64
	// Head is OWNER:BRANCH for a pull request whose number the run does not give.
	Head string
	// Proposed is set if an open pull request within the repository has the run's branch as its head.
	Proposed bool
}

func (a *actions) groupOf(repo string, run actionsRun) actionsGroup {
	file, _, _ := strings.Cut(run.Path, "@")
	g := actionsGroup{workflowGroup: workflowGroup{
		Repo: repo, RepoURL: a.site().String() + "/" + repo, ID: run.ID, Number: run.Number, Workflow: run.Name, File: path.Base(file),
		Event: run.Event, Commit: run.Commit, Branch: run.Branch, DefaultBranch: run.Repository.DefaultBranch,
		Started: run.Created, Finished: run.Status == "completed",
	}}
	// A fork's pull request that takes in one of this repository's branches is listed too.
	g.Proposed = slices.ContainsFunc(run.Pulls, func(pull actionsPull) bool { return pull.Base.Repo == pull.Head.Repo })
	if run.Name == run.Title {
		g.WorkflowID = run.WorkflowID
	}
	switch target, change, queued := model.ParseMergeQueue(g.Branch); {
	case queued:
		g.Branch, g.Change = target, change
	case !strings.HasPrefix(run.Event, "pull_request"):
	case len(run.Pulls) > 0 && run.Pulls[0].Number != 0:
		g.Branch, g.Change = run.Pulls[0].Base.Ref, strconv.Itoa(run.Pulls[0].Number)
	default: // from a fork, or merged since
		owner, _, _ := strings.Cut(cmp.Or(run.Fork.Name, repo), "/")
		g.Branch, g.Head = "", owner+":"+g.Branch
	}
	return g
}
