package source

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/model"
)

func readFinished(r io.Reader, run *model.Run) error {
	var m struct {
		Timestamp scalar
		Passed    *bool
		Result    string
		Revision  string
	}
	err := decodeMetadata(r, &m)
	fill(&run.Result, ResultOf(m.Result))
	if m.Passed != nil {
		fill(&run.Result, map[bool]model.Result{true: model.Passed, false: model.Failed}[*m.Passed])
	}
	if isCommit(m.Revision) { // a periodic run gives its branch here
		fill(&run.Commit, m.Revision)
	}
	return cmp.Or(err, fillTime(&run.Finished, "timestamp", m.Timestamp))
}

func isCommit(s string) bool { return len(s) >= 7 && strings.Trim(s, "0123456789abcdef") == "" }

func readStarted(r io.Reader, run *model.Run) error {
	var m struct {
		Timestamp, Pull scalar
		Repos           map[string]string
		Commit          string `json:"repo-commit"`
		Version         string `json:"repo-version"`
	}
	err := decodeMetadata(r, &m)
	fill(&run.Change, m.Pull.value())
	fill(&run.Commit, m.Commit)
	// Each value is "branch:commit,pull:commit". The repository under test is the one that says most.
	if repos := slices.Sorted(maps.Keys(m.Repos)); len(repos) > 0 {
		repo := slices.MaxFunc(repos, func(a, b string) int { return strings.Count(m.Repos[a], ":") - strings.Count(m.Repos[b], ":") })
		base, _, _ := strings.Cut(m.Repos[repo], ",")
		branch, commit, _ := strings.Cut(base, ":")
		fill(&run.Branch, branch)
		fill(&run.Commit, commit)
	}
	if isCommit(m.Version) {
		fill(&run.Commit, m.Version)
	}
	return cmp.Or(err, fillTime(&run.Started, "timestamp", m.Timestamp))
}

func readProwJob(r io.Reader, run *model.Run) error {
	type refs struct {
		Link   string `json:"repo_link"`
		Branch string `json:"base_ref"`
		Commit string `json:"base_sha"`
		Pulls  []struct {
			Number scalar
			SHA    string
		}
	}
	var m struct {
		Spec struct {
			Job, Type string
			Refs      *refs
			Extra     []refs `json:"extra_refs"`
		}
		Status struct {
			State, URL, Description   string
			StartTime, CompletionTime scalar
		}
	}
	err := decodeMetadata(r, &m)
	fill(&run.Job, m.Spec.Job)
	fill(&run.URL, m.Status.URL)
	fill(&run.Result, ResultOf(m.Status.State))
	fill(&run.Role, map[string]model.BranchRole{"periodic": model.ScheduledRun, "postsubmit": model.SharedBranch}[m.Spec.Type])
	if m.Status.Description == "Pod running timeout." { // Prow's controller aborts such a run.
		markTimedOut(run)
	}
	tested := m.Spec.Refs
	if tested == nil && len(m.Spec.Extra) > 0 {
		tested = &m.Spec.Extra[0]
	}
	if tested != nil {
		if len(tested.Pulls) > 0 {
			fill(&run.Change, string(tested.Pulls[0].Number))
			fill(&run.Commit, tested.Pulls[0].SHA)
		}
		fill(&run.Branch, tested.Branch)
		fill(&run.Commit, tested.Commit)
		fill(&run.Repo, tested.Link)
	}
	err = cmp.Or(err, fillTime(&run.Started, "startTime", m.Status.StartTime))
	return cmp.Or(err, fillTime(&run.Finished, "completionTime", m.Status.CompletionTime))
}
