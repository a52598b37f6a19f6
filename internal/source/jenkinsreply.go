package source

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/model"
)

type jenkinsReply struct {
	Class string `json:"_class"`
	Jobs  []jenkinsJob
	Views []struct {
		Name string
		Jobs []jenkinsJob
	}
	Builds, AllBuilds []jenkinsBuild
}

type jenkinsJob struct {
	Name    string
	Actions []jenkinsObject
}

type jenkinsObject struct {
	Class string `json:"_class"`
}

// A jenkinsCause is why a build was started, or why it was interrupted.
type jenkinsCause struct {
	jenkinsObject
	ShortDescription string
}

type jenkinsRef struct {
	pathRef
	// Interrupted is set if the build names what stopped it.
	Interrupted bool `json:"interrupted,omitempty"`
}

func (r jenkinsReply) child(parent jenkinsItem, name string) jenkinsItem {
	it := jenkinsItem{path: append(slices.Clip(parent.path), name), branch: jenkinsChange.MatchString(name)}
	if !it.branch && strings.Contains(r.Class, "MultiBranch") {
		it.branch, it.role = true, r.role(name)
	}
	return it
}

type jenkinsBuild struct {
	Number              int64
	URL, Result         string
	Building            bool
	Timestamp, Duration int64
	// BuiltOn names the agent. A Pipeline, which may use several, has none.
	BuiltOn string
	Actions []struct {
		jenkinsObject
		Causes            []jenkinsCause
		RemoteURLs        []string
		LastBuiltRevision *struct {
			SHA1   string
			Branch []struct{ Name string }
		}
	}
}

// entry returns a build's entry, if it has ended. A result alone does not say so.
func (j *jenkins) entry(it jenkinsItem, b jenkinsBuild) (Entry, bool) {
	ref := jenkinsRef{pathRef: pathRef{fmt.Sprintf("%s/%d", it.address(), b.Number)}}
	run := model.Run{
		Name: fmt.Sprintf("#%d", b.Number), Job: it.name(), Result: ResultOf(b.Result), URL: cmp.Or(b.URL, j.address(ref.Path+"/", nil)),
		Role: it.role, Labels: model.NewLabels(map[string]string{"runner": b.BuiltOn}),
	}
	if b.Timestamp != 0 {
		run.Started, run.Finished = time.UnixMilli(b.Timestamp), time.UnixMilli(b.Timestamp+b.Duration)
	}
	ref.Interrupted = b.applyCauses(&run)
	for _, action := range b.Actions { // Shared libraries are checked out first, so the last is the project's.
		if revision := action.LastBuiltRevision; revision != nil {
			run.Commit, run.Branch, run.Repo = revision.SHA1, "", ""
			if len(revision.Branch) > 0 {
				run.Branch = strings.TrimPrefix(strings.TrimPrefix(revision.Branch[0].Name, "refs/remotes/"), "origin/")
			}
			if len(action.RemoteURLs) > 0 {
				_, link := Canonical(action.RemoteURLs[0])
				run.Repo = strings.TrimSuffix(link, ".git")
			}
		}
	}
	if last := len(it.path) - 1; it.branch && last > 0 {
		run.Job = strings.Join(it.path[:last], "/")
		unescaped, _ := url.PathUnescape(it.path[last])
		run.Branch = cmp.Or(unescaped, it.path[last])
		run.Name = run.Branch + " " + run.Name
	}
	excluded := !glob.MatchName(j.config.Branches, run.Branch)
	if m := jenkinsChange.FindStringSubmatch(run.Branch); m != nil {
		run.Change, run.Branch = m[1], "" // The API does not say which branch a change targets.
	}
	name := fmt.Sprintf("%s/%d", it.name(), b.Number)
	e := Entry{Name: name, Stamp: Digest(b.Timestamp, b.Result), Run: run, Excluded: excluded, Ref: marshal(ref)}
	return e, !b.Building && run.Result != "" && b.Number != 0
}

// applyCauses marks a run that a timer started or a time limit stopped, and reports whether the build says what interrupted it.
func (b jenkinsBuild) applyCauses(run *model.Run) (interrupted bool) {
	for _, action := range b.Actions {
		for _, cause := range action.Causes {
			interrupted = interrupted || strings.HasSuffix(action.Class, "InterruptedBuildAction")
			switch {
			case strings.HasSuffix(cause.Class, "TimerTriggerCause"):
				run.Role = model.ScheduledRun
			case run.Result != model.Aborted && run.Result != model.Failed:
			case strings.HasSuffix(cause.Class, "ExceededTimeout") || cause.ShortDescription == "Timeout has been exceeded":
				markTimedOut(run)
			}
		}
	}
	return interrupted
}
