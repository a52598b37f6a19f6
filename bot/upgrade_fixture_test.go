package bot_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/testkit/sourcetest"
	"github.com/dejabug/dejabug/internal/testkit/statetest"
	"github.com/dejabug/dejabug/state"
)

var release = flag.String("release", "", "the first release's binary, with which to make "+fixture+" again")

const fixture = "testdata/upgrade"

// The first release's last cycle ran at released. Its runs are from the two days before, but for one fault's.
var released = time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC)

func prefixed(prefix, log string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(log, "\n"), "\n", "\n"+prefix) + "\n"
}

func traceback(function, exception string) string {
	return "Traceback (most recent call last):\n  File \"/srv/shop/jobs.py\", line 12, in " + function + "\n    step()\n" + exception + "\n"
}

// task is a log with a monorepo runner's prefix, in which the first release takes the traceback's heading for the cause.
func task(name, message string) string {
	return prefixed(name+":ci: ", traceback(name, "ValueError: "+message))
}

// grouped is a log in which the first release takes the exception group's heading for the cause.
func grouped(exception string) string {
	return "  + Exception Group Traceback (most recent call last):\n  |   File \"/srv/shop/jobs.py\", line 30, in gather\n" +
		"  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)\n  +-+---------------- 1 ----------------\n" +
		prefixed("    | ", traceback("fetch", exception)) + "    +------------------------------------\n"
}

// operatorReport is ci-operator's report of a step in which a test failed.
func operatorReport(test, message string) string {
	return `<testsuites><testsuite name="operator"><testcase name="Run multi-stage test e2e - e2e-smoke container test"><failure message="">` +
		goTestLog(test, message) + `make: *** [Makefile:9: smoke] Error 1
error: failed to execute wrapped command: exit status 2
</failure></testcase><testcase name="Run multi-stage test test phase"><failure message="">"e2e" pod "e2e-smoke" failed: could not watch pod: ` +
		`the pod ci-op-x7k2/e2e-smoke failed after 4m2s (failed containers: test): ContainerFailed one or more containers exited` +
		`</failure></testcase></testsuite></testsuites>`
}

const longCause = "the nightly export of orders was cancelled because the warehouse queue stayed full for the whole window"

// faults holds each job's log. Never change one: the fixture was made from them.
var faults = map[string]string{
	"plain":    goTestLog("TestSync", ledger),
	"prefixed": task("migrate", "the members table already has a nickname column"),
	"operator": operatorReport("TestRoute", "the router never admitted the canary host"),
	"rejected": task("publish", "the signing certificate was revoked by its issuer"),
	// Two faults that the first release filed as one. The second has a single run.
	"joined":       grouped("ConnectionError: the price feed hung up before sending headers"),
	"joined-minor": grouped("PermissionError: the coupon store is sealed for auditing"),
	// Two faults that it filed twice each. One of the first two issues is closed as fixed.
	"twin-fixed":      traceback("refund", "ValueError: a refund was booked against a voided invoice"),
	"twin-open":       task("refund", "a refund was booked against a voided invoice"),
	"double-bare":     traceback("ship", "ValueError: parcel weight is missing from the manifest"),
	"double-prefixed": task("ship", "parcel weight is missing from the manifest"),
	// People decided about these.
	"muted":      task("thumbnails", "unsupported colour profile in banner image"),
	"unfiled":    task("sitemap", "sitemap entry exceeds the permitted nesting depth"),
	"stated":     task("translate", "plural form missing from the Welsh catalogue"),
	"linked":     task("backup", "archive volume is mounted without write permission"),
	"merge-into": task("search", "index schema lacks the field postcode"),
	"merge-from": task("loader", "bulk import rejected a document with unknown attributes"),
	"split-from": goTestLog("TestQuota", longCause+" again"),
	"split-off":  goTestLog("TestQuota", longCause),
	// These run on Prow. The second's runs have left the window, and the third's logs expire before the upgrade.
	"prow":         task("deploy", "ingress host is already claimed by another namespace"),
	"prow-old":     task("rotate", "keystore password was changed without notice"),
	"prow-expired": task("drawer", "the cash drawer reports a negative float after closing"),
}

// An upgradeSite is a folder of runs, a Prow bucket and local issues.
type upgradeSite struct {
	*testing.T
	dir  string
	prow *sourcetest.Server
	// stored holds Prow's runs by fault.
	stored map[string][]sourcetest.Run
	// latest names the newest run of each other fault.
	latest   map[string]string
	runs     int
	database state.Config
}

// newUpgradeSite has the runs that the first release read.
func newUpgradeSite(t *testing.T) *upgradeSite {
	t.Helper()
	s := &upgradeSite{T: t, dir: t.TempDir(), prow: sourcetest.ProwGCS(t), stored: map[string][]sourcetest.Run{}, latest: map[string]string{}}
	s.database.Path = "dejabug.db"
	s.addRuns(released.AddDate(0, 0, -20), 3, "prow-old")
	s.addRuns(released.AddDate(0, 0, -2), 3, faultsBut("prow-old", "joined-minor")...)
	s.addRuns(released.AddDate(0, 0, -1), 1, "joined-minor")
	return s
}

func faultsBut(others ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(faults)), func(name string) bool { return slices.Contains(others, name) })
}

func (s *upgradeSite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// addRuns adds failed runs of each fault, eight hours apart.
func (s *upgradeSite) addRuns(from time.Time, n int, names ...string) {
	for i := range n {
		for _, name := range names {
			s.runs++
			at := from.Add(time.Duration(i)*8*time.Hour + time.Duration(s.runs)*time.Second)
			if strings.HasPrefix(name, "prow") {
				run := sourcetest.Run{N: s.runs, Result: model.Failed, Started: at, Finished: at.Add(time.Minute), Log: faults[name]}
				s.stored[name] = append(s.stored[name], run)
				s.prow.Put(run)
				continue
			}
			metadata := fmt.Sprintf(`{"job": %q, "result": "failure", "started": %q}`, name, at.Format(time.RFC3339))
			log := "build.log"
			if name == "operator" {
				log = "junit_operator.xml"
			}
			s.latest[name] = fmt.Sprint(name, "-", s.runs)
			for file, text := range map[string]string{log: faults[name], "run.json": metadata} {
				path := filepath.Join(s.dir, "logs", s.latest[name], file)
				put(s, path, text)
				s.must(os.Chtimes(path, at, at)) // So the runs are as the database remembers them.
			}
		}
	}
}

func (s *upgradeSite) config() string {
	decisions, _ := os.ReadFile(filepath.Join(s.dir, "decisions.yaml")) // There are none at first.
	path := filepath.Join(s.dir, "dejabug.yaml")
	put(s, path, fmt.Sprintf(`%s
sources:
  - {name: ci, type: dir, path: logs}
  - {name: prow, type: prow, bucket: results, jobs: [periodic-e2e], url: %q, token_file: %q}
trackers: [{name: files, type: local, path: issues}]
policy: {max_new_per_cycle: 50, comment_every: 0s, storms: false, close: false}
%s`, statetest.YAML(s.T, s.database), s.prow.Config.URL, s.prow.Config.TokenFile, decisions))
	return path
}

// TestMakeUpgradeFixture does what testdata/upgrade/README.md describes.
func TestMakeUpgradeFixture(t *testing.T) {
	if *release == "" {
		t.Skip("it runs only with -release")
	}
	s := newUpgradeSite(t)
	dejabug := func(at time.Time, args ...string) []byte {
		s.config()
		cmd := exec.CommandContext(t.Context(), *release, append(args, "--as-of", at.Format(time.RFC3339))...)
		cmd.Dir, cmd.Stderr, cmd.Env = s.dir, os.Stderr, []string{"USER=lead"}
		out, err := cmd.Output()
		s.must(err)
		return out
	}
	signature := func(name string) string {
		path := filepath.Join(t.TempDir(), "build.log")
		put(t, path, faults[name])
		out, err := exec.CommandContext(t.Context(), *release, "explain", "--json", path).Output()
		s.must(err)
		var found struct{ Failures []struct{ Signature string } }
		s.must(json.Unmarshal(out, &found))
		return found.Failures[0].Signature
	}
	decide := func(args ...string) { dejabug(released, append([]string{"bugs"}, args...)...) }
	closeIssue := func(name, reason string) {
		paths, _ := filepath.Glob(filepath.Join(s.dir, "issues", "*-"+signature(name)[:8]+".md"))
		text, err := os.ReadFile(paths[0])
		s.must(err)
		put(t, paths[0], strings.Replace(string(text), "state: open", "state: closed\nreason: "+reason+"\nclosed_at: 2026-03-08T20:00:00Z", 1))
	}

	put(t, filepath.Join(s.dir, "issues", "backups.md"), "---\ntitle: Backups fail\nstate: open\n---\nA person wrote this.\n")
	stated := signature("stated")
	put(t, filepath.Join(s.dir, "decisions.yaml"), fmt.Sprintf("decisions: [{type: mute, bug: %q, signatures: [%q]}]\n", model.BugID(stated), stated))
	dejabug(released.AddDate(0, 0, -18), "run")
	dejabug(released.Add(-47*time.Hour), "run") // Each fault has one run so far.
	decide("mute", signature("unfiled"))
	decide("link", signature("linked"), "backups.md")
	decide("merge", signature("merge-from"), signature("merge-into"))
	decide("split", signature("split-from"), signature("split-off"))
	dejabug(released, "run")
	decide("mute", signature("muted"))
	closeIssue("rejected", "not_planned")
	closeIssue("twin-fixed", "completed")
	dejabug(released, "run")

	s.must(os.RemoveAll(fixture + "/issues"))
	s.must(os.CopyFS(fixture+"/issues", os.DirFS(filepath.Join(s.dir, "issues"))))
	for _, name := range []string{"dejabug.db", "decisions.yaml"} {
		data, err := os.ReadFile(filepath.Join(s.dir, name))
		s.must(err)
		put(t, filepath.Join(fixture, name), string(data))
	}
}
