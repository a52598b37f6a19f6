package sourcetest

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// Actions serves acme/widgets, whose workflow runs have one job each.
func Actions(t testing.TB) *Server {
	const api = "/repos/acme/widgets/actions"
	s := newServer(t, "github-actions", `/jobs/(\d+)/logs$`)
	s.Config.Repo = "acme/widgets"
	s.Page = func(r Run) string { return fmt.Sprintf("%s/acme/widgets/actions/runs/%d/job/%[2]d", s.Config.URL, r.N) }
	status := func(r Run) any { return r.word("completed", "completed", "completed", "in_progress") }
	workflowRun := func(r Run) object {
		o := object{
			"id": r.N, "run_number": r.N, "run_attempt": 1, "name": "CI", "path": ".github/workflows/ci.yml", "event": "push",
			"head_branch": r.ref(), "head_sha": Commit, "status": status(r), "created_at": r.Started, "updated_at": r.updated(),
		}
		if r.Scheduled {
			o["event"] = "schedule"
		}
		if r.Change != 0 {
			o["event"], o["head_branch"] = "pull_request", "topic"
			o["pull_requests"] = []object{{"number": r.Change, "base": object{"ref": Branch}}}
		}
		return o
	}
	s.mux.HandleFunc("GET "+api+"/runs", func(w http.ResponseWriter, r *http.Request) {
		from, to, bounded := strings.Cut(strings.TrimPrefix(r.FormValue("created"), ">="), "..")
		first, last := parseTime(from), parseTime(to)
		runs := s.newestFirst(func(run Run) bool { return !run.Started.Before(first) && (!bounded || !run.Started.After(last)) })
		reply(w, object{"total_count": len(runs), "workflow_runs": each(s.paged(w, r, runs[:min(len(runs), 1000)]), workflowRun)})
	})
	s.handle(api+"/runs/{id}", func(w http.ResponseWriter, _ *http.Request, r Run) { reply(w, workflowRun(r)) })
	s.handle(api+"/runs/{id}/jobs", func(w http.ResponseWriter, _ *http.Request, r Run) {
		reply(w, object{"total_count": 1, "jobs": []object{{
			"id": r.N, "run_attempt": 1, "name": "e2e", "status": status(r),
			"conclusion": r.aborted().word("success", "failure", "cancelled", nil),
			"started_at": r.Started, "completed_at": r.finished(), "html_url": s.Page(r),
		}}})
	})
	s.handle(api+"/runs/{id}/artifacts", func(w http.ResponseWriter, _ *http.Request, r Run) {
		artifacts := []object{{"id": 0, "name": "binaries", "size_in_bytes": 1 << 30}}
		if r.Flaky {
			artifacts = append(artifacts, object{"id": r.N, "name": "JUnit", "size_in_bytes": 500, "created_at": r.Finished})
		}
		reply(w, object{"total_count": len(artifacts), "artifacts": artifacts})
	})
	s.handle(api+"/artifacts/{id}/zip", func(w http.ResponseWriter, _ *http.Request, _ Run) {
		archive := zip.NewWriter(w)
		if member, err := archive.Create("out/unit.xml"); err == nil {
			_, _ = io.WriteString(member, flakyReport)
		}
		_ = archive.Close()
	})
	s.handle("/repos/acme/widgets/check-runs/{id}/annotations", func(w http.ResponseWriter, _ *http.Request, r Run) {
		why := "Canceling since a higher priority waiting request for ci-main exists"
		if r.TimedOut {
			why = "The job has exceeded the maximum execution time of 1m0s"
		}
		reply(w, []object{{"message": why}, {"message": "The operation was canceled."}})
	})
	s.serveFixed("/repos/acme/widgets", object{"default_branch": Branch})
	s.serveFixed("/repos/acme/widgets/branches", []object{{"name": Protected, "protected": true}})
	s.serveFixed("/repos/acme/widgets/tags", []object{{"name": Tag}})
	s.handle(api+"/jobs/{id}/logs", serveLog(http.StatusGone))
	return s
}

// GitLab serves acme/widgets, whose pipelines have one job each. Every third is a child pipeline.
func GitLab(t testing.TB) *Server {
	const api = "/api/v4/projects/acme%2Fwidgets"
	s := newServer(t, "gitlab", `/jobs/(\d+)/trace$`)
	s.Config.Project = "acme/widgets"
	s.loggedIn = func(r *http.Request) bool { return r.Header.Get("PRIVATE-TOKEN") == Token }
	s.Page = func(r Run) string { return fmt.Sprintf("%s/acme/widgets/-/jobs/%d", s.Config.URL, r.N) }
	status := func(r Run) any { return r.word("success", "failed", "canceled", "running") }
	pipeline := func(r Run) object {
		o := object{"id": r.N, "status": status(r), "ref": r.ref(), "sha": Commit, "updated_at": r.updated(), "source": "push"}
		if r.Scheduled {
			o["source"] = "schedule"
		}
		if r.Change != 0 {
			o["ref"] = fmt.Sprintf("refs/merge-requests/%d/head", r.Change)
		}
		return o
	}
	job := func(r Run) object {
		o := object{
			"id": r.N, "name": "e2e", "status": status(r), "started_at": r.Started, "finished_at": r.finished(),
			"web_url": s.Page(r), "pipeline": pipeline(r), "tag": r.Ref == Tag,
		}
		if r.TimedOut {
			o["failure_reason"] = "job_execution_timeout"
		}
		return o
	}
	s.serveFixed(api, object{"default_branch": Branch})
	s.mux.HandleFunc("GET "+api+"/repository/branches/{name}", func(w http.ResponseWriter, r *http.Request) {
		reply(w, object{"protected": r.PathValue("name") == Protected})
	})
	s.mux.HandleFunc("GET "+api+"/pipelines", func(w http.ResponseWriter, r *http.Request) {
		after, children := parseTime(r.FormValue("updated_after")), r.FormValue("source") == "parent_pipeline"
		runs := s.newestFirst(func(run Run) bool { return run.updated().After(after) && (run.N%3 == 0) == children })
		reply(w, each(s.paged(w, r, runs), pipeline))
	})
	s.mux.HandleFunc("GET "+api+"/merge_requests/{n}", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, object{"target_branch": Branch})
	})
	s.handle(api+"/pipelines/{id}/jobs", func(w http.ResponseWriter, _ *http.Request, r Run) { reply(w, []object{job(r)}) })
	s.handle(api+"/jobs/{id}", func(w http.ResponseWriter, _ *http.Request, r Run) { reply(w, job(r)) })
	s.handle(api+"/pipelines/{id}/test_report", func(w http.ResponseWriter, _ *http.Request, r Run) {
		cases := []object{{"classname": "clock", "name": "TestTick", "status": "success", "system_output": nil}}
		if r.Flaky {
			cases = append(cases, object{"classname": "clock", "name": "TestTick", "status": "failed", "system_output": Flake})
		}
		reply(w, object{"test_suites": []object{{"name": "e2e", "test_cases": cases}}})
	})
	s.handle(api+"/jobs/{id}/trace", serveLog(http.StatusOK))
	return s
}

// Jenkins serves the multibranch project e2e in the folder team.
func Jenkins(t testing.TB) *Server {
	const project = "/job/team/job/e2e"
	s := newServer(t, "jenkins", `/(\d+)/consoleText$`)
	s.Config.Jobs, s.Config.User = []string{"team"}, "bot"
	s.loggedIn = func(r *http.Request) bool { user, token, _ := r.BasicAuth(); return user == "bot" && token == Token }
	branch := func(r Run) string {
		if r.Change != 0 {
			return fmt.Sprintf("PR-%d", r.Change)
		}
		return r.ref()
	}
	s.Page = func(r Run) string { return fmt.Sprintf("%s%s/job/%s/%d/", s.Config.URL, project, branch(r), r.N) }
	build := func(r Run) object {
		actions := []any{nil, object{}, object{"lastBuiltRevision": object{"SHA1": Commit}}}
		addCause := func(action, cause string) {
			actions = append(actions, object{"_class": action, "causes": []object{{"_class": cause}}})
		}
		if r.Scheduled {
			addCause("hudson.model.CauseAction", "hudson.triggers.TimerTrigger$TimerTriggerCause")
		}
		if r.TimedOut {
			addCause("jenkins.model.InterruptedBuildAction", "org.jenkinsci.plugins.workflow.steps.TimeoutStepExecution$ExceededTimeout")
		} else if r.Result == model.Aborted {
			addCause("jenkins.model.InterruptedBuildAction", "jenkins.model.CauseOfInterruption$UserInterruption")
		}
		return object{
			"number": r.N, "url": s.Page(r), "result": r.aborted().word("SUCCESS", "UNSTABLE", "ABORTED", "SUCCESS"), "building": r.Result == "",
			"timestamp": r.Started.UnixMilli(), "duration": r.updated().Sub(r.Started).Milliseconds(), "actions": actions,
		}
	}
	s.mux.HandleFunc("GET /job/team/api/json", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, object{"jobs": []object{{"name": "e2e"}}})
	})
	s.mux.HandleFunc("GET "+project+"/api/json", func(w http.ResponseWriter, _ *http.Request) {
		seen := map[string]bool{}
		branches := s.newestFirst(func(r Run) bool { again := seen[branch(r)]; seen[branch(r)] = true; return !again })
		reply(w, object{
			"_class": "org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject",
			"jobs": each(branches, func(r Run) object {
				if branch(r) == Branch {
					return object{"name": Branch, "actions": []object{{}, {"_class": "jenkins.scm.api.metadata.PrimaryInstanceMetadataAction"}}}
				}
				return object{"name": branch(r), "actions": []object{{}}}
			}),
			"views": []object{{"name": "tags", "jobs": []object{{"name": Tag}}}},
		})
	})
	tree := regexp.MustCompile(`^(builds|allBuilds)\[.*\]\{(\d+),(\d+)\}`)
	s.mux.HandleFunc("GET "+project+"/job/{branch}/api/json", func(w http.ResponseWriter, r *http.Request) {
		m := tree.FindStringSubmatch(r.FormValue("tree"))
		if m == nil {
			http.Error(w, "bad tree", http.StatusBadRequest)
			return
		}
		runs := s.newestFirst(func(run Run) bool { return branch(run) == r.PathValue("branch") })
		if m[1] == "builds" {
			runs = runs[:min(len(runs), 100)]
		}
		reply(w, object{m[1]: each(runs[min(number(m[2]), len(runs)):min(number(m[3]), len(runs))], build)})
	})
	s.handle(project+"/job/{branch}/{id}/api/json", func(w http.ResponseWriter, _ *http.Request, r Run) { reply(w, build(r)) })
	s.handle(project+"/job/{branch}/{id}/testReport/api/json", func(w http.ResponseWriter, req *http.Request, r Run) {
		if !r.Flaky {
			http.NotFound(w, req)
			return
		}
		reply(w, object{"childReports": []object{{"result": object{"suites": []object{{"name": "unit", "cases": []object{
			{"className": "clock", "name": "TestTick", "status": "REGRESSION", "errorDetails": Flake, "errorStackTrace": Flake},
			{"className": "clock", "name": "TestTick", "status": "FIXED", "errorDetails": nil},
		}}}}}}})
	})
	s.handle(project+"/job/{branch}/{id}/consoleText", serveLog(http.StatusNotFound))
	return s
}

// Search serves ci-search over the runs of [ProwGCS]. A failed run's whole log is its match.
func Search(t testing.TB) *Server {
	s := newServer(t, "ci-search", `^$`)
	s.Config.Queries, s.Page = []string{"balance", "cent"}, func(r Run) string { return prowPage("gs", r) }
	s.mux.HandleFunc("GET /search", func(w http.ResponseWriter, r *http.Request) {
		query := r.FormValue("search")
		age, err := time.ParseDuration(r.FormValue("maxAge"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		found := object{"https://issues.example.com/1": object{query: []object{{"filename": "issue", "context": []string{query}}}}}
		for _, run := range s.newestFirst(func(run Run) bool {
			return r.FormValue("type") == "all" && run.Result == model.Failed && time.Since(run.Started) < age &&
				strings.Contains(run.Log, query)
		}) {
			match := object{"name": prowJob, "filename": "build-log", "context": strings.Split(run.Log, "\n"), "lastModified": nil}
			found[s.Page(run)] = object{query: []object{match}}
		}
		reply(w, found)
	})
	return s
}
