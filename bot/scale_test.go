//go:build unix

package bot_test

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dejabug/dejabug/bot"
)

// madeUp returns a word that belongs to one number alone.
func madeUp(n int) string {
	syllables := strings.Fields("ba ke li mo nu ra se ti vo zu da fe gi ho ju pa")
	word := "wor"
	for ; n > 0; n /= len(syllables) {
		word += syllables[n%len(syllables)]
	}
	return word
}

// writeRuns writes failed runs of five failures each, spread over six days and thirty jobs.
// Every failure's text is different, and each bug has two wordings.
func writeRuns(tb testing.TB, dir string, runs, bugs int) {
	tb.Helper()
	random := rand.New(rand.NewPCG(1, uint64(runs)))
	verbs := strings.Fields("rejected dropped corrupted duplicated reordered truncated misplaced")
	start := time.Now().Add(-6 * 24 * time.Hour)
	for run := range runs {
		var log strings.Builder
		for i := range 5 {
			bug := random.IntN(bugs)
			if n := 5*run + i; n < bugs {
				bug = n
			}
			test := "Test" + strings.ToUpper(madeUp(bug)[3:]) + "Sync"
			fmt.Fprintf(&log, "=== RUN   %s\n    sync_test.go:%d: the %s store %s a %s record while the %s worker held lease %08x on 10.0.%d.%d:%d after %dms%s\n--- FAIL: %s (0.%02ds)\n",
				test, 10+bug%300, madeUp(bug%97), verbs[bug%len(verbs)], madeUp(1000+bug), madeUp(9000+bug), random.Uint32(), random.IntN(256), random.IntN(256),
				30000+random.IntN(9999), random.IntN(900), []string{"", " again"}[random.IntN(2)], test, random.IntN(99))
		}
		folder := filepath.Join(dir, fmt.Sprint("job", run%30), fmt.Sprint(run))
		metadata := fmt.Sprintf(`{"job": "job%d", "result": "failure", "branch": "main", "started": %q}`,
			run%30, start.Add(6*24*time.Hour/time.Duration(runs)*time.Duration(run)).UTC().Format(time.RFC3339))
		put(tb, filepath.Join(folder, "run.json"), metadata)
		put(tb, filepath.Join(folder, "build.log"), log.String()+"FAIL\nFAIL\texample.com/shop\t1.2s\n")
	}
}

// measure runs the binary, and reports its CPU time and peak memory under a name.
func measure(b *testing.B, name, binary string, args ...string) (out []byte, cpu float64) {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), binary, args...)
	out, err := cmd.Output()
	if err != nil {
		b.Fatal(err)
	}
	cpu = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	b.ReportMetric(cpu, name+"-cpu-s")
	reportMemory(b, name, cmd)
	return out, cpu
}

func reportMemory(b *testing.B, name string, ended *exec.Cmd) {
	b.Helper()
	if usage, ok := ended.ProcessState.SysUsage().(*syscall.Rusage); ok && runtime.GOOS == "linux" {
		b.ReportMetric(float64(usage.Maxrss)/1024, name+"-MiB")
	}
}

// measureServe reports the CPU time of one of serve's cycles with the page's refresh, and calls between after each. It needs Linux.
func measureServe(b *testing.B, name, binary, config string, between func()) {
	b.Helper()
	const warmUp, cycles, ticksPerSecond = 2, 5, 100
	cmd := exec.CommandContext(b.Context(), binary, "serve", "--config", config)
	log, err := cmd.StderrPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		b.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	var used []float64
	for lines := bufio.NewScanner(log); len(used) < warmUp+cycles && lines.Scan(); {
		if !strings.Contains(lines.Text(), "cycle ended") {
			continue
		}
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", cmd.Process.Pid))
		if err != nil {
			b.Skip(err)
		}
		var user, system float64
		if _, err := fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system); err != nil {
			b.Fatal(err)
		}
		used = append(used, (user+system)/ticksPerSecond)
		between()
	}
	if len(used) < warmUp+cycles {
		b.Fatal("serve ended early")
	}
	b.ReportMetric((used[len(used)-1]-used[warmUp-1])/cycles, name+"-cpu-s")
	_, _ = cmd.Process.Kill(), cmd.Wait()
	reportMemory(b, name, cmd)
}

// BenchmarkScale measures the built binary on 200,000 failures of 5,000 bugs, from raw logs to issues. Run it with -benchtime 1x.
func BenchmarkScale(b *testing.B) {
	all, logs := binaries(b), b.TempDir()
	writeRuns(b, logs, 40_000, 5000)
	for b.Loop() {
		for prefix, binary := range all {
			dir := b.TempDir()
			config := filepath.Join(dir, "dejabug.yaml")
			put(b, config, fmt.Sprintf("sources: [{name: ci, type: dir, path: %q}]\ntrackers: [{name: files, type: local, path: issues}]\n"+
				"policy: {max_new_per_cycle: 25}\nschedule: '@every 1s'\nserver: {listen: '127.0.0.1:0'}", logs))
			for _, name := range []string{"first", "second", "idle"} {
				measure(b, prefix+name, binary, "run", "--config", config)
			}
			list, _ := measure(b, prefix+"list", binary, "bugs", "list", "--json", "--config", config)
			b.ReportMetric(float64(strings.Count(string(list), `"state"`)), prefix+"bugs")
			measure(b, prefix+"table", binary, "bugs", "list", "--config", config)
			measureServe(b, prefix+"idle-serve", binary, config, func() {})
			added, n := filepath.Join(logs, "added"), 0
			measureServe(b, prefix+"busy-serve", binary, config, func() {
				n++
				writeRuns(b, filepath.Join(added, fmt.Sprint(n)), 10+n, 5000)
			})
			if err := os.RemoveAll(added); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(size(b, filepath.Join(dir, "dejabug.db")))/(1<<20), prefix+"database-MiB")
		}
	}
}

func size(tb testing.TB, path string) int64 {
	tb.Helper()
	info, err := os.Stat(path)
	if err != nil {
		tb.Fatal(err)
	}
	return info.Size()
}

// BenchmarkSoak runs 1,000 cycles of one bot, three virtual hours apart. Each
// brings new runs, old logs are deleted, and bugs come, go and come back. It
// fails if memory, goroutines or the database grow from cycle 400 to the end.
func BenchmarkSoak(b *testing.B) {
	type gauges struct{ heap, goroutines, database float64 }
	for b.Loop() {
		dir := b.TempDir()
		put(b, filepath.Join(dir, "dejabug.yaml"), "state: {retention: 14d}\nsources: [{name: ci, type: dir, path: logs}]\ntrackers: [{name: files, type: local, path: issues}]")
		soaked, err := bot.Open(b.Context(), filepath.Join(dir, "dejabug.yaml"), bot.Options{AsOfLatest: true})
		if err != nil {
			b.Fatal(err)
		}
		var early, late gauges
		actions, start := 0, time.Now().AddDate(-1, 0, 0)
		for cycle := 1; cycle <= 1000; cycle++ {
			for run, result := range []string{"failure", "failure", "success", "success"} {
				// One run hits a bug that lasts, and one a bug that is never seen again.
				bug := []int{cycle / 30 % 5, 100 + cycle, 0, 0}[run]
				log := goTestLog("TestSync", fmt.Sprintf("the %s store dropped a %s record of tenant %d", madeUp(50+bug), madeUp(5000+bug), cycle))
				if result == "success" {
					log = "ok  \texample.com/shop\t0.4s\n"
				}
				folder := filepath.Join(dir, "logs", fmt.Sprint(cycle), fmt.Sprint(run))
				put(b, filepath.Join(folder, "build.log"), log)
				put(b, filepath.Join(folder, "run.json"), fmt.Sprintf(`{"result": %q, "started": %q}`, result, start.Add(time.Duration(cycle)*3*time.Hour).Format(time.RFC3339)))
			}
			if err := os.RemoveAll(filepath.Join(dir, "logs", fmt.Sprint(cycle-20))); err != nil {
				b.Fatal(err)
			}
			result, err := soaked.Cycle(b.Context())
			if err != nil {
				b.Fatal(err)
			}
			actions += len(result.Actions)
			if cycle == 400 || cycle == 1000 {
				runtime.GC()
				runtime.GC() // The first only empties the pools.
				var memory runtime.MemStats
				runtime.ReadMemStats(&memory)
				early, late = late, gauges{float64(memory.HeapAlloc) / 1024, float64(runtime.NumGoroutine()), float64(size(b, filepath.Join(dir, "dejabug.db"))) / 1024}
			}
		}
		if err := soaked.Close(); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(actions), "actions")
		for name, g := range map[string]struct{ early, late, growth float64 }{
			"heap-KiB":     {early.heap, late.heap, 0.04}, // Most of it is the compiled rules for secrets.
			"goroutines":   {early.goroutines, late.goroutines, 0.1},
			"database-KiB": {early.database, late.database, 0.1},
		} {
			b.ReportMetric(g.early, name+"@400")
			b.ReportMetric(g.late, name+"@1000")
			if g.late > (1+g.growth)*g.early {
				b.Errorf("%s grew from %.0f to %.0f", name, g.early, g.late)
			}
		}
	}
}
