// Package civars reads what a CI system's variables say of the job that is running.
//
// Jobs and runs are named as the system's polling source names them, so that a run which arrives both ways is recognised.
package civars

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/model"
)

// A Job is the running job. It is the zero value outside CI.
type Job struct {
	model.Upload
	// Runner tells apart the copies of a job where no variable numbers them.
	Runner string
}

// An env returns a variable's value.
type env func(name string) string

// systems holds a variable that only that system sets. Prow comes before Jenkins, to which it can hand its jobs.
var systems = []struct {
	name, variable string
	read           func(env) Job
}{
	{"Gitea Actions", "GITEA_ACTIONS", gitea},
	{"GitHub Actions", "GITHUB_ACTIONS", github},
	{"GitLab", "GITLAB_CI", gitlab},
	{"Buildkite", "BUILDKITE", buildkite},
	{"CircleCI", "CIRCLECI", circleci},
	{"Azure Pipelines", "TF_BUILD", azure},
	{"Prow", "PROW_JOB_ID", prow},
	{"Jenkins", "JENKINS_URL", jenkins},
	{"Jenkins", "JENKINS_HOME", jenkins},
}

// labelVariables holds, for each system, the variable behind each label.
var labelVariables = map[string]map[string]string{
	"GitHub Actions":  {"os": "RUNNER_OS", "arch": "RUNNER_ARCH", "runner": "RUNNER_NAME"},
	"Gitea Actions":   {"os": "RUNNER_OS", "arch": "RUNNER_ARCH", "runner": "RUNNER_NAME"},
	"GitLab":          {"arch": "CI_RUNNER_EXECUTABLE_ARCH", "runner": "CI_RUNNER_DESCRIPTION"},
	"Buildkite":       {"runner": "BUILDKITE_AGENT_NAME", "queue": "BUILDKITE_AGENT_META_DATA_QUEUE"},
	"Azure Pipelines": {"os": "AGENT_OS", "arch": "AGENT_OSARCHITECTURE", "runner": "AGENT_NAME"},
	"Jenkins":         {"runner": "NODE_NAME"},
}

// Read returns the job that the variables describe.
func Read(getenv func(string) string) Job {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	for _, system := range systems {
		if value := get(system.variable); value == "" || strings.EqualFold(value, "false") {
			continue
		}
		job := system.read(get)
		if job.Run == "" { // JENKINS_URL is also set in the shells of people who use its client.
			continue
		}
		labels := map[string]string{}
		for key, variable := range labelVariables[system.name] {
			labels[key] = get(variable)
		}
		job.Labels = model.NewLabels(labels)
		job.Repo = WebAddress(job.Repo)
		job.Branch = strings.TrimPrefix(strings.TrimPrefix(job.Branch, "refs/heads/"), "refs/tags/")
		if target, change, ok := model.ParseMergeQueue(job.Branch); ok { // Any CI system may run the queue's jobs.
			job.Branch, job.Change = target, change
		}
		return job
	}
	return Job{}
}

var scpAddress = regexp.MustCompile(`^[\w.-]+@([\w.-]+):/?(.+)$`)

// WebAddress returns the page of the repository at an address that git can clone, with no login. It is empty if there is none.
func WebAddress(clone string) string {
	u, err := url.Parse(scpAddress.ReplaceAllString(clone, "ssh://$1/$2"))
	if err != nil || u.Host == "" {
		return ""
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		u.Scheme, u.Host = "https", u.Hostname()
	}
	return u.Scheme + "://" + u.Host + strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), ".git")
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// whole concatenates the parts, or returns "" if one is missing.
func whole(parts ...string) string {
	if slices.Contains(parts, "") {
		return ""
	}
	return strings.Join(parts, "")
}

// first returns the first of the variables that is set.
func (get env) first(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, get(name))
	}
	return value
}
