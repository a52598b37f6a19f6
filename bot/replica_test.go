//go:build unix

package bot_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/dejabug/dejabug/internal/testkit/statetest"
	"github.com/dejabug/dejabug/internal/testkit/trackertest"
	"github.com/dejabug/dejabug/state"
)

const replicaBugs = 4

// A slowJenkins has one job, whose builds fail in replicaBugs ways in turn.
type slowJenkins struct {
	*httptest.Server
	builds, downloads atomic.Int64
}

func newSlowJenkins(tb testing.TB, delay time.Duration) *slowJenkins {
	tb.Helper()
	type build struct {
		Number    int64  `json:"number"`
		URL       string `json:"url"`
		Result    string `json:"result"`
		Timestamp int64  `json:"timestamp"`
	}
	j, mux, start := &slowJenkins{}, http.NewServeMux(), time.Now().Add(-time.Hour)
	mux.HandleFunc("GET /job/nightly/api/json", func(w http.ResponseWriter, r *http.Request) {
		var builds []build
		for n := j.builds.Load(); n > 0; n-- {
			builds = append(builds, build{n, fmt.Sprintf("%s/job/nightly/%d/", j.URL, n), "FAILURE", start.UnixMilli() + 1000*n})
		}
		tree, from, to := r.URL.Query().Get("tree"), 0, len(builds)
		if _, bounds, ok := strings.Cut(tree, "{"); ok {
			_, _ = fmt.Sscanf(bounds, "%d,%d", &from, &to)
		}
		key, _, _ := strings.Cut(tree, "[")
		_ = json.NewEncoder(w).Encode(map[string][]build{key: builds[min(from, len(builds)):min(to, len(builds))]})
	})
	mux.HandleFunc("GET /job/nightly/{n}/consoleText", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		j.downloads.Add(1)
		n, _ := strconv.Atoi(r.PathValue("n"))
		bug := n % replicaBugs
		_, _ = fmt.Fprint(w, goTestLog("TestSync", fmt.Sprintf("the %s store dropped a %s record", madeUp(50+bug), madeUp(500+bug))))
	})
	j.Server = httptest.NewServer(mux)
	tb.Cleanup(j.Close)
	return j
}

// A replica is a serve process, with its log in a file.
type replica struct {
	*exec.Cmd
	log string
}

func startReplicas(tb testing.TB, n int, binary, config string) []replica {
	tb.Helper()
	dir := tb.TempDir()
	put(tb, filepath.Join(dir, "dejabug.yaml"), config+"\nserver: {listen: '127.0.0.1:0'}\n")
	replicas := make([]replica, n)
	for i := range replicas {
		r := replica{exec.CommandContext(tb.Context(), binary, "serve", "--config", filepath.Join(dir, "dejabug.yaml")), filepath.Join(dir, fmt.Sprint(i, ".log"))}
		log, err := os.Create(r.log)
		if err != nil {
			tb.Fatal(err)
		}
		r.Stderr = log
		if err := r.Start(); err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(func() {
			_, _ = r.Wait(), log.Close() // The test's end has killed it.
			if tb.Failed() {
				tb.Logf("replica %d:\n%s", i, r.said())
			}
		})
		replicas[i] = r
	}
	eventually(tb, "all replicas to end a cycle, and one to lead", func() bool {
		var all string
		for _, r := range replicas {
			if all += r.said(); !strings.Contains(r.said(), "cycle ended") {
				return false
			}
		}
		return strings.Contains(all, "this replica leads")
	})
	return replicas
}

func (r replica) said() string {
	data, _ := os.ReadFile(r.log)
	return string(data)
}

func eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

func hasRuns(tb testing.TB, s *state.Store, want int) func() bool {
	tb.Helper()
	return func() bool {
		n, _ := s.Runs(tb.Context())
		return n == want
	}
}

func TestReplicasOutliveTheirLeaderAndTheDatabase(t *testing.T) {
	server := statetest.StartPostgres(t)
	jenkins, fake := newSlowJenkins(t, 100*time.Millisecond), trackertest.New(t, trackertest.GitHub)
	replicas := startReplicas(t, 3, build(t), statetest.YAML(t, server.Config)+fmt.Sprintf(
		"schedule: '@every 1s'\npolicy: {settle: 3s, comment_every: 0s}\nsources: [{name: ci, type: jenkins, jobs: [nightly], url: %q, concurrency: 2}]\ntrackers:\n  - %s",
		jenkins.URL, fake.YAML()))
	store := statetest.Open(t, server.Config)
	// The replicas' first cycles are over, so from here on the leader's are the only ones.
	eventually(t, "the leader's own cycles", func() bool {
		for _, r := range replicas {
			if strings.Count(r.said(), "cycle ended") > 2 {
				return true
			}
		}
		return false
	})

	var writes atomic.Int64
	applied, dead := make(chan struct{}), make(chan struct{})
	fake.Server().SetFaults(trackertest.Faults{After: func(trackertest.Write) {
		if writes.Add(1) == 2 {
			close(applied)
			<-dead
		}
	}})
	jenkins.builds.Store(40)
	<-applied
	var survivors []replica
	for _, r := range replicas {
		if !strings.Contains(r.said(), "this replica leads") {
			survivors = append(survivors, r)
		} else if err := r.Process.Kill(); err != nil {
			t.Fatal(err)
		}
	}
	close(dead)
	if downloads := jenkins.downloads.Load(); downloads != 40 || len(survivors) != 2 {
		t.Errorf("%d downloads of 40 logs, and %d replicas that do not lead", downloads, len(survivors))
	}
	eventually(t, "another replica to file the rest", func() bool { return len(fake.Issues()) >= replicaBugs })

	jenkins.builds.Store(100)
	eventually(t, "the next ingest to be under way", func() bool { return jenkins.downloads.Load() > 50 })
	server.Crash()
	eventually(t, "every run", hasRuns(t, store, 100))
	eventually(t, "every run to be told of", func() bool { return strings.Count(fmt.Sprint(fake.Issues()), "Hit 25 of 100 runs") >= replicaBugs })

	for _, r := range survivors {
		if err := r.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		if err := r.Wait(); err != nil {
			t.Errorf("a replica ended with %v", err)
		}
	}
	issues := fake.Issues()
	if len(issues) != replicaBugs {
		t.Errorf("%d issues for %d bugs", len(issues), replicaBugs)
	}
	for _, issue := range issues {
		announced := 0
		for _, c := range issue.Comments {
			_, count, _ := strings.Cut(c.Body, "Still failing: ")
			n, _ := strconv.Atoi(strings.Fields(count + " 0")[0])
			announced += n
		}
		if announced != 15 {
			t.Errorf("the comments on %s announce %d runs, want the 15 that came after filing: %+v", issue.Key, announced, issue.Comments)
		}
	}
}

// BenchmarkReplicas times the ingest of 960 runs whose logs take half a second each, from the first download to the last run saved.
func BenchmarkReplicas(b *testing.B) {
	const runs = 960
	binary := build(b)
	for _, n := range []int{1, 3} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				database, jenkins := statetest.Postgres(b), newSlowJenkins(b, 500*time.Millisecond)
				startReplicas(b, n, binary, statetest.YAML(b, database)+fmt.Sprintf(
					"schedule: '@every 1s'\nsources: [{name: ci, type: jenkins, jobs: [nightly], url: %q}]\ntrackers: [{name: files, type: local, path: issues}]", jenkins.URL))
				saved := hasRuns(b, statetest.Open(b, database), runs)
				jenkins.builds.Store(runs)
				eventually(b, "the first download", func() bool { return jenkins.downloads.Load() > 0 })
				began := time.Now().Add(-500 * time.Millisecond)
				eventually(b, "every run", saved)
				b.ReportMetric(runs/time.Since(began).Seconds(), "runs/s")
			}
		})
	}
}
