package main

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dejabug/dejabug/internal/testkit/synth"
)

// TestGolden compares what whole cycles decide and write with testdata/golden.
// To record another build's output, name its binary in DEJABUG_GOLDEN_BINARY and pass -update.
func TestGolden(t *testing.T) {
	t.Run("examples", func(t *testing.T) {
		t.Parallel()
		r := newRecorder(t)
		if err := os.CopyFS(filepath.Join(r.dir, "logs"), os.DirFS("../../examples/logs")); err != nil {
			t.Fatal(err)
		}
		r.record("scan", "--json", "logs")
		r.cycles("latest")
		r.record("bugs", "list", "--json")
		r.compare("examples")
	})
	t.Run("synthetic", func(t *testing.T) {
		t.Parallel()
		r := newRecorder(t)
		size := synth.Size{Jobs: 6, Days: 8, Runs: 600}
		if err := synth.New(1, size).Write(filepath.Join(r.dir, "logs")); err != nil {
			t.Fatal(err)
		}
		var days []string
		for day := 2; day <= size.Days; day += 2 {
			days = append(days, synth.Start.AddDate(0, 0, day).Format(time.RFC3339))
		}
		r.cycles(days...)
		r.compare("synthetic")
	})
}

// A recorder runs the program in a folder of its own, and collects its output.
type recorder struct {
	t   *testing.T
	dir string
	got txtar.Archive
}

func newRecorder(t *testing.T) *recorder {
	const config = "sources: [{name: ci, type: dir, path: logs}]\ntrackers: [{name: files, type: local, path: issues}]\n"
	r := &recorder{t: t, dir: t.TempDir()}
	if err := os.WriteFile(filepath.Join(r.dir, "dejabug.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *recorder) add(name string, data []byte) {
	data = bytes.ReplaceAll(data, []byte(r.dir+string(filepath.Separator)), nil)
	r.got.Files = append(r.got.Files, txtar.File{Name: name, Data: data})
}

func (r *recorder) record(args ...string) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(r.t.Context(), cmp.Or(os.Getenv("DEJABUG_GOLDEN_BINARY"), "dejabug"), args...)
	cmd.Dir, cmd.Stderr = r.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	// One object a line keeps a diff readable.
	r.add(strings.Join(args, " "), bytes.ReplaceAll(out, []byte("},{"), []byte("},\n{")))
}

// cycles records a backtest, a cycle at each of the times, and then the bugs and their issues.
func (r *recorder) cycles(times ...string) {
	r.record("backtest", "--json")
	for _, at := range times {
		r.record("run", "--json", "--as-of", at)
	}
	r.record("bugs", "list", "--all")
	issues, _ := filepath.Glob(filepath.Join(r.dir, "issues", "*.md"))
	for _, path := range issues {
		data, err := os.ReadFile(path)
		if err != nil {
			r.t.Fatal(err)
		}
		r.add("issues/"+filepath.Base(path), data)
	}
}

func (r *recorder) compare(name string) {
	path, got := filepath.Join("testdata", "golden", name+".txt"), txtar.Format(&r.got)
	if *update {
		if err := os.WriteFile(path, got, 0o600); err != nil {
			r.t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		r.t.Fatal(err)
	}
	if diff := gocmp.Diff(strings.Split(string(want), "\n"), strings.Split(string(got), "\n")); diff != "" {
		r.t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}
