package civars

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// gitlab gives each retry and each parallel copy of a job its own id.
func gitlab(get env) Job {
	u := model.Upload{
		Repo: get.first("CI_MERGE_REQUEST_PROJECT_URL", "CI_PROJECT_URL"), Job: get("CI_JOB_NAME"),
		Run: get("CI_JOB_ID"), Name: whole("#", get("CI_JOB_ID")), Shard: get("CI_NODE_INDEX"), URL: get("CI_JOB_URL"),
		Branch: get.first("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME",
			"CI_COMMIT_REF_NAME", "CI_COMMIT_BRANCH"),
		Commit: get("CI_COMMIT_SHA"), Change: get.first("CI_MERGE_REQUEST_IID", "CI_EXTERNAL_PULL_REQUEST_IID"),
		Scheduled: get("CI_PIPELINE_SOURCE") == "schedule",
		// It is "running" until after_script.
		Result: map[string]model.Result{"success": model.Passed, "failed": model.Failed, "canceled": model.Aborted}[get("CI_JOB_STATUS")],
	}
	u.Started, _ = time.Parse(time.RFC3339, get("CI_JOB_STARTED_AT")) // Without it the logs date the run.
	return Job{Upload: u}
}

func jenkins(get env) Job {
	u := model.Upload{
		Repo: get("GIT_URL"), Job: get("JOB_NAME"), Run: get("BUILD_NUMBER"), Name: whole("#", get("BUILD_NUMBER")), URL: get("BUILD_URL"),
		Commit: get("GIT_COMMIT"), Change: get.first("CHANGE_ID", "ghprbPullId"),
		Branch: cmp.Or(get.first("CHANGE_TARGET", "ghprbTargetBranch", "BRANCH_NAME"),
			strings.TrimPrefix(strings.TrimPrefix(get("GIT_BRANCH"), "refs/remotes/"), "origin/")),
	}
	// In a multibranch project each branch is a job in a folder, and numbers its own builds.
	folder, last := path.Split(u.Job)
	if branch, _ := url.PathUnescape(last); folder != "" && branch != "" && branch == get("BRANCH_NAME") {
		u.Job, u.Run, u.Name = strings.TrimSuffix(folder, "/"), whole(branch, " ", u.Run), whole(branch, " ", u.Name)
	}
	u.Job = join(" / ", u.Job, get("STAGE_NAME"))
	// The cells of a matrix share their stage's name, but not an executor while they run.
	return Job{Upload: u, Runner: join(" ", get("NODE_NAME"), get("EXECUTOR_NUMBER"))}
}

// buildkite gives each retry, matrix leg and parallel copy of a step its own job id.
func buildkite(get env) Job {
	u := model.Upload{
		Repo: get("BUILDKITE_REPO"), Job: join(" / ", get("BUILDKITE_PIPELINE_SLUG"), get.first("BUILDKITE_STEP_KEY", "BUILDKITE_LABEL")),
		Run: get.first("BUILDKITE_JOB_ID", "BUILDKITE_BUILD_ID", "BUILDKITE_BUILD_NUMBER"), Shard: get("BUILDKITE_PARALLEL_JOB"),
		Name: whole("#", get("BUILDKITE_BUILD_NUMBER")), Branch: get("BUILDKITE_BRANCH"), Scheduled: get("BUILDKITE_SOURCE") == "schedule",
		URL: cmp.Or(whole(get("BUILDKITE_BUILD_URL"), "#", get("BUILDKITE_JOB_ID")), get("BUILDKITE_BUILD_URL")),
	}
	if retries, err := strconv.Atoi(get("BUILDKITE_RETRY_COUNT")); err == nil {
		u.Attempt = strconv.Itoa(retries + 1)
	}
	if commit := get("BUILDKITE_COMMIT"); commit != "HEAD" {
		u.Commit = commit
	}
	if change := get("BUILDKITE_PULL_REQUEST"); change != "" && change != "false" {
		u.Change, u.Branch = change, get("BUILDKITE_PULL_REQUEST_BASE_BRANCH")
	}
	return Job{Upload: u}
}

var pullPage = regexp.MustCompile(`^(.+?)(?:/-)?/(?:pull|pull-requests|merge_requests)/(\d+)$`)

// circleci gives a rerun a new build number. No variable names the branch that a pull request targets.
func circleci(get env) Job {
	u := model.Upload{
		Repo: get("CIRCLE_REPOSITORY_URL"), Job: get("CIRCLE_JOB"), Run: join(" ", get("CIRCLE_BUILD_NUM"), get("CIRCLE_WORKFLOW_JOB_ID")),
		Name: whole("#", get("CIRCLE_BUILD_NUM")), Shard: get("CIRCLE_NODE_INDEX"), URL: get("CIRCLE_BUILD_URL"),
		Branch: get.first("CIRCLE_BRANCH", "CIRCLE_TAG"), Commit: get("CIRCLE_SHA1"), Change: get("CIRCLE_PR_NUMBER"),
	}
	if m := pullPage.FindStringSubmatch(get("CIRCLE_PULL_REQUEST")); m != nil {
		u.Repo, u.Change = m[1], m[2]
	}
	if u.Change != "" {
		u.Branch = ""
	}
	return Job{Upload: u}
}

// azure gives each matrix leg and slice its own job id.
func azure(get env) Job {
	stage := get("SYSTEM_STAGENAME")
	if stage == "__default" {
		stage = ""
	}
	u := model.Upload{
		Repo: get("BUILD_REPOSITORY_URI"),
		Job:  join(" / ", get("BUILD_DEFINITIONNAME"), stage, get.first("SYSTEM_JOBDISPLAYNAME", "SYSTEM_JOBNAME")),
		Run:  get("BUILD_BUILDID"), Name: whole("#", get.first("BUILD_BUILDNUMBER", "BUILD_BUILDID")), Attempt: get("SYSTEM_JOBATTEMPT"),
		Shard:  join(" ", get("SYSTEM_JOBID"), get("SYSTEM_JOBPOSITIONINPHASE")),
		Branch: get.first("SYSTEM_PULLREQUEST_TARGETBRANCH", "BUILD_SOURCEBRANCH"), Scheduled: get("BUILD_REASON") == "Schedule",
		Commit: get.first("SYSTEM_PULLREQUEST_SOURCECOMMITID", "BUILD_SOURCEVERSION"),
		// GitHub's pull requests have a number beside their id.
		Change: get.first("SYSTEM_PULLREQUEST_PULLREQUESTNUMBER", "SYSTEM_PULLREQUEST_PULLREQUESTID"),
	}
	if again := get("SYSTEM_STAGEATTEMPT"); again != "" && again != "1" {
		u.Attempt = join(".", again, u.Attempt)
	}
	server := strings.TrimSuffix(get.first("SYSTEM_COLLECTIONURI", "SYSTEM_TEAMFOUNDATIONCOLLECTIONURI"), "/")
	u.URL = whole(server, "/", url.PathEscape(get("SYSTEM_TEAMPROJECT")), "/_build/results?buildId=", u.Run)
	u.URL = cmp.Or(whole(u.URL, "&view=logs&j=", get("SYSTEM_JOBID")), u.URL)
	return Job{Upload: u}
}
