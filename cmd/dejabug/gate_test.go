//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dejabug/dejabug/internal/gate"
	"github.com/dejabug/dejabug/internal/gatereport"
	"github.com/dejabug/dejabug/internal/testkit/servertest"
)

// flake is a command that fails by the bug that quarantineLedger quarantines.
var flake = []string{"--", "sh", "-c", "cat ledger.log; exit 1"}

func TestTheGateExcusesOnlyWhileTheQuarantineLasts(t *testing.T) {
	eachDatabase(t, func(p *pipeline) {
		bug := p.quarantineLedger()
		p.call(0, "gate", flake...)
		p.call(0, "gate", "ledger.log")
		p.has(p.exec(exitDone, "gate", "-c", p.path("dejabug.yaml"), p.path("work/ledger.log")), "excused")
		p.wantRuns(3, 3)

		p.dejabug("bugs", "unquarantine", bug)
		p.has(p.call(1, "gate", flake...), "not quarantined")
		p.call(exitNotExcused, "gate", "ledger.log")

		end := time.Now().Add(3 * time.Second).Truncate(time.Second)
		p.dejabug("bugs", "quarantine", bug, "--until", end.Format(time.RFC3339))
		p.get("/") // The server now holds a view in which it is in force.
		time.Sleep(time.Until(end))
		p.call(1, "gate", flake...)
	})
}

func TestAnExcusedRunCountsAsAHit(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, "")
	p.quarantineLedger()
	p.call(0, "gate", append([]string{"--upload", "--job", "unit"}, flake...)...)
	p.has(p.dejabug("run"), "1 new run")
	p.has(p.dejabug("bugs", "show", p.bug("TestLedger")), "4 of 4 runs")
	p.has(p.dejabug("report"), "The gate excused 1 of the failed runs (25%).")
}

func TestAJobStaysRedWithoutAJudgement(t *testing.T) {
	t.Parallel()
	p := &pipeline{site: &site{T: t, dir: t.TempDir()}}
	p.put("work/ledger.log", ledgerLog)
	answer := func(status int, kind, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"cannot reach":                nil,
		"answered 502":                answer(http.StatusBadGateway, "text/html", "<p>down"),
		"is not dejabug's":            answer(http.StatusOK, "text/html", "<p>Log in"),
		"is no judgement of this run": answer(http.StatusOK, "application/json", `{"result": "passed"}`),
		"no judgement within": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
	} {
		server := httptest.NewServer(handler)
		if p.server = server.URL; handler == nil {
			server.Close()
		}
		timeout := "1m"
		if want == "no judgement within" {
			timeout = "100ms"
		}
		g := p.gate(nil, "--timeout", timeout, "--", "sh", "-c", "cat ledger.log; exit 7")
		if g.Status != 7 || !g.has(gatereport.NotJudged) || !strings.Contains(g.output, want) {
			t.Errorf("want status 7 and %q:\n%s", want, g.output)
		}
		p.has(p.call(0, "gate", "--", "true"), "passed")
		server.Close()
	}
}

func TestASignalReachesTheCommandAndKeepsTheJobRed(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, "")
	p.quarantineLedger()
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		if signal.Ignored(sig) { // As under nohup. A child would ignore it too, unless this process handles it.
			signal.Notify(make(chan os.Signal, 1), sig)
		}
		const script = `trap 'echo cleaned up; exit 1' TERM INT HUP; cat ledger.log; echo ready; while :; do sleep 0.05; done`
		cmd := exec.CommandContext(t.Context(), "dejabug", "gate", "--server", p.server, "--", "sh", "-c", script)
		cmd.Dir, cmd.SysProcAttr = p.path("work"), &syscall.SysProcAttr{Setsid: true}
		pipe, err := cmd.StdoutPipe()
		p.ok(err)
		p.ok(cmd.Start())
		var after string
		for lines := bufio.NewScanner(pipe); lines.Scan(); after += lines.Text() + "\n" {
			if lines.Text() == "ready" {
				p.ok(cmd.Process.Signal(sig))
			}
		}
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
			t.Errorf("after %s the gate ended with %s", sig, cmd.ProcessState)
		}
		p.has(after, "cleaned up", "interrupted by a signal")
	}
}

func TestAStaleReportIsNotJudged(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, "")
	p.quarantineLedger()
	p.put("work/out/old.xml", `<testsuite><testcase name="TestOld"/></testsuite>`)
	g := p.gate(nil, append([]string{"--report", "out/**/*.xml"}, flake...)...)
	if !g.has(gate.Incomplete) || !strings.Contains(g.output, "from before the command started") {
		t.Errorf("got %v:\n%s", g.Reasons, g.output)
	}
}

func TestLogTextStaysTextInWhatTheGateWrites(t *testing.T) {
	t.Parallel()
	const hostile = "<img src=x> @lead [a](https://example.com) | `x` ##[error]y ##vso[task.complete]"
	p := newPipeline(t, "")
	p.quarantineLedger()
	p.put("work/both.log", "--- FAIL: TestCaption (0.01s)\n    a_test.go:3: ::error::"+hostile+"\n"+ledgerLog)
	summary := p.path("summary.md")
	p.put("summary.md", "An earlier step's text.")
	g := p.gate([]string{"GITHUB_STEP_SUMMARY=" + summary}, "both.log")
	if strings.Contains(g.output, "##[") || strings.Contains(g.output, "##vso[") || strings.Contains("\n"+g.output, "\n::") {
		t.Errorf("a CI system would obey:\n%s", g.output)
	}
	text, err := os.ReadFile(summary)
	p.ok(err)
	page := servertest.RenderMarkdown(t, string(text))
	p.has(page, "<p>An earlier step's text.</p>", "<h3>dejabug gate: failed, exit status 3</h3>", "<td><strong>new</strong></td>", "<td>known</td>",
		"&lt;img src=x&gt;")
	p.lacks(page, "<img", `href="https://example.com`)
	if cells := strings.Count(page, "<td>"); cells != 10 {
		t.Errorf("%d cells, want two rows of five:\n%s", cells, page)
	}

	out, _ := p.job(nil, "sh", "-c", fmt.Sprintf("dejabug gate --server %s --json both.log 2>/dev/null", p.server))
	var report gatereport.Report
	if p.ok(json.Unmarshal([]byte(out), &report)); !strings.Contains(report.Failures[0].Message, hostile) || strings.Contains(out, "##") {
		t.Errorf("the JSON is %s", out)
	}
}
