package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/setting"
)

const (
	jenkinsBuildFields = "number,url,result,building,timestamp,duration,builtOn," +
		"actions[_class,causes[_class,shortDescription],remoteUrls,lastBuiltRevision[SHA1,branch[name]]]"
	jenkinsFolderFields = "jobs[name,actions[_class]],views[name,jobs[name]]"
	jenkinsSuiteFields  = "suites[name,cases[className,name,status,errorDetails,errorStackTrace,flakyFailures[type,message,stackTrace]]]"
	maxFolderDepth      = 10
)

var (
	jenkinsChange = regexp.MustCompile(`^(?:PR|MR)-(\d+)(?:-(?:head|merge))?$`)
	jenkinsView   = regexp.MustCompile(`(/view/[^/]+)+$`)
)

var jenkinsSystem = system{
	name: "jenkins", options: struct{}{}, shared: remoteKeys + "branches sample user",
	check: checkJenkins, open: openJenkins, guess: guessJenkins, concurrency: 8,
	access: "user and token_env must be a user and its API token, with Overall/Read and Job/Read",
}

func checkJenkins(c *Config, check setting.Checker) {
	check.Require("url", c.URL != "", "https://jenkins.example.com")
	check.Require("jobs", len(c.Jobs) > 0, "[nightly]")
	if c.Token().Given() != (c.User != "") {
		check.Errorf("", "Jenkins takes user and token_env together; add the other, or remove both to read without a login")
	}
}

// A jenkins reads one server. Each build is a run.
type jenkins struct {
	ungrouped
	*client
}

// A jenkinsItem is a job or a folder.
type jenkinsItem struct {
	// path holds the names from the top, as Jenkins stores them: a branch's "/" is "%2F".
	path []string
	// branch is set for a job that is a branch of the project above it.
	branch bool
	role   model.BranchRole
}

func (it jenkinsItem) name() string { return strings.Join(it.path, "/") }

func (it jenkinsItem) address() string {
	var b strings.Builder
	for _, name := range it.path {
		b.WriteString("/job/" + url.PathEscape(name))
	}
	return b.String()
}

func openJenkins(c Config, env Env) (Source, error) {
	api, err := newClient(c, env, httpclient.Credential{})
	return &jenkins{client: api}, err
}

func guessJenkins(page *url.URL) (Config, bool) {
	m := jenkinsPage.FindStringSubmatch(strings.TrimRight(page.EscapedPath(), "/"))
	if m == nil {
		return Config{}, false
	}
	return Config{Connection: setting.Connection{URL: origin(page) + jenkinsView.ReplaceAllString(m[1], "")}}, true
}

func (j *jenkins) List(ctx context.Context, q Query) (Listing, error) {
	return listAll(ctx, 1, glob.Included(j.config.Jobs), func(ctx context.Context, glob string) (Listing, error) {
		l, err := j.descend(ctx, jenkinsItem{}, strings.Split(strings.Trim(glob, "/"), "/"), q)
		if errors.Is(err, ErrNotFound) {
			return l, fmt.Errorf("job %s: %w; write a job in a folder as folder/job, and check that the user may read it", glob, err)
		}
		if err == nil && len(l.Marks) == 0 {
			l.warnf("no job matches %q; check jobs", glob)
		}
		return l, err
	})
}

// descend lists the builds of the items that globs lead to from it, one name a
// glob. A folder stands for all that is in it.
func (j *jenkins) descend(ctx context.Context, it jenkinsItem, globs []string, q Query) (Listing, error) {
	// The last folder on the way is always looked at, as only it can say that its jobs are branches.
	if len(globs) > 0 {
		if name, whole := glob.LiteralPrefix(globs[0]); whole && (len(globs) > 1 || len(it.path) == 0) {
			return j.descend(ctx, jenkinsReply{}.child(it, name), globs[1:], q)
		}
	} else if !j.wants(it) || len(it.path) > maxFolderDepth {
		return Listing{}, nil
	}
	tree := jenkinsFolderFields
	if len(globs) == 0 {
		tree = fmt.Sprintf("builds[%s]{0,%d},%s", jenkinsBuildFields, pageSize, tree)
	}
	var reply jenkinsReply
	_, err := j.getJSON(ctx, it.address()+"/api/json", parameters("tree", tree), &reply, "jobs", "builds")
	if len(globs) == 1 && ignoreNotFound(err) == nil {
		if name, whole := glob.LiteralPrefix(globs[0]); whole {
			return j.descend(ctx, reply.child(it, name), nil, q)
		}
	}
	if err != nil {
		return Listing{}, err
	}
	if len(globs) == 0 && len(reply.Jobs) == 0 {
		return j.listBuilds(ctx, it, reply.Builds, q)
	}
	var children []jenkinsItem
	for _, job := range reply.Jobs {
		if len(globs) == 0 || glob.MatchName(globs[:1], job.Name) {
			children = append(children, reply.child(it, job.Name))
		}
	}
	// Folders nest, so only branches, which do not, are listed side by side.
	limit := 1
	if len(children) > 0 && children[0].branch {
		limit = j.config.Workers()
	}
	return listAll(ctx, limit, children, func(ctx context.Context, child jenkinsItem) (Listing, error) {
		l, err := j.descend(ctx, child, globs[min(1, len(globs)):], q)
		return l, ignoreNotFound(err) // deleted just now, or lacks the name that the glob goes on with
	})
}

// wants reports whether the config chooses an item, itself or through a folder.
func (j *jenkins) wants(it jenkinsItem) bool {
	names := make([]string, len(it.path))
	for i := range names {
		names[i] = strings.Join(it.path[:i+1], "/")
	}
	globs := make([]string, len(j.config.Jobs))
	for i, glob := range j.config.Jobs {
		globs[i] = strings.Trim(glob, "/")
	}
	return glob.MatchName(globs, names...)
}

// listBuilds pages back to the job's mark: the start of its oldest build that was still running, else of its newest.
func (j *jenkins) listBuilds(ctx context.Context, it jenkinsItem, page []jenkinsBuild, q Query) (Listing, error) {
	since := q.Since.UnixMilli()
	mark, _ := strconv.ParseInt(q.Marks[it.name()], 10, 64) // 0 without one
	builds := page
	for n := 1; len(page) >= pageSize && oldestStart(page) >= max(since, mark) && !q.NewestOnly && n < maxPages; n++ {
		var reply jenkinsReply
		tree := fmt.Sprintf("allBuilds[%s]{%d,%d}", jenkinsBuildFields, len(builds), len(builds)+pageSize)
		if _, err := j.getJSON(ctx, it.address()+"/api/json", parameters("tree", tree), &reply, "allBuilds"); err != nil {
			return Listing{}, err
		}
		page = reply.AllBuilds
		if len(page) > 0 && builds[0].Number != 0 && page[0].Number >= builds[0].Number { // The server ignores the range.
			break
		}
		builds = append(builds, page...)
	}
	var l Listing
	past := false // A build without a time is in the window unless a later one is not.
	for i, b := range builds {
		if i == 0 || b.Building {
			mark = b.Timestamp
		}
		past = past || b.Timestamp != 0 && b.Timestamp < since
		if past && b.Timestamp+b.Duration < since && !b.Building {
			continue
		}
		if e, ok := j.entry(it, b); ok && !e.Excluded {
			l.Entries = append(l.Entries, e)
		}
	}
	l.Marks = map[string]string{it.name(): strconv.FormatInt(mark, 10)}
	return l, nil
}

// oldestStart returns the time of the last build that gives one, or 0.
func oldestStart(builds []jenkinsBuild) int64 {
	for _, b := range slices.Backward(builds) {
		if b.Timestamp != 0 {
			return b.Timestamp
		}
	}
	return 0
}

func (j *jenkins) Open(ctx context.Context, e Entry) (Contents, error) {
	ref, err := refOf[jenkinsRef](e)
	c := Contents{Run: e.Run, Files: []File{j.file("consoleText", j.address(ref.Path+"/consoleText", nil))}}
	if err != nil || e.Run.Result == model.Aborted {
		c.MayHaveTimedOut = !ref.Interrupted // The Build Timeout plugin says so only in the log.
		return c, err
	}
	tree := fmt.Sprintf("%[1]s,childReports[result[%[1]s]]", jenkinsSuiteFields)
	suites, err := j.testReport(ctx, ref.Path+"/testReport/api/json", parameters("tree", tree))
	if c.Warnings, err = optional(e.Name+": the test report", err); len(suites) > 0 {
		c.Files = append(c.Files, memoryFile("testReport.xml", junit(suites)))
	}
	return c, err
}

func (j *jenkins) Find(ctx context.Context, page *url.URL) ([]Entry, error) {
	m := j.match(jenkinsPage, page)
	if m == nil || jenkinsView.ReplaceAllString(m[1], "") != "" {
		return nil, ErrOtherSource
	}
	var parent, it jenkinsItem
	for pair := range slices.Chunk(strings.Split(m[2][1:], "/"), 2) {
		name, err := url.PathUnescape(pair[1])
		if err != nil || name == "." || name == ".." || strings.Contains(name, "/") {
			return nil, ErrOtherSource
		}
		parent, it = it, jenkinsReply{}.child(it, name)
	}
	if len(parent.path) > 0 {
		var reply jenkinsReply
		_, err := j.getJSON(ctx, parent.address()+"/api/json", parameters("tree", jenkinsFolderFields), &reply)
		if ignoreNotFound(err) != nil {
			return nil, err
		}
		it = reply.child(parent, it.path[len(it.path)-1])
	}
	var b jenkinsBuild
	if _, err := j.getJSON(ctx, it.address()+"/"+m[3]+"/api/json", parameters("tree", jenkinsBuildFields), &b); err != nil {
		return nil, err
	}
	e, ended := j.entry(it, b)
	if !ended {
		return nil, nil
	}
	e.Excluded = e.Excluded || !j.wants(it)
	return []Entry{e}, nil
}

func (j *jenkins) FindLog(page *url.URL) (File, bool) {
	m := j.match(jenkinsPage, page)
	if m == nil {
		return File{}, false
	}
	return j.file("consoleText", j.address(m[2]+"/"+m[3]+"/consoleText", nil)), true
}
