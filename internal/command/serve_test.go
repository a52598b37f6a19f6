package command_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dejabug/dejabug/bot"
	"github.com/dejabug/dejabug/internal/testkit/trackertest"
)

var serving = regexp.MustCompile(`serving.*(http://127\.0\.0\.1:\d+)`)

// started waits until the log shows that a server has started since the given length, and returns its address.
func (s *site) started(logged int) (address string) {
	s.Helper()
	s.await("the server", func() bool {
		if m := serving.FindStringSubmatch(s.log.String()[logged:]); m != nil {
			address = m[1]
		}
		return address != ""
	})
	return address
}

// serve serves in this process until the test ends.
func (s *site) serve() string {
	s.Helper()
	b, err := bot.Open(s.Context(), s.config(), bot.Options{Log: s.logger()})
	s.must(err)
	logged, ended := len(s.log.String()), make(chan error)
	go func() { ended <- b.Serve(s.Context()) }()
	s.Cleanup(func() {
		s.must(<-ended)
		s.must(b.Close())
	})
	return s.started(logged)
}

func (s *site) post(address string, d trackertest.Delivery, want int) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), waitLimit)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(d.Body))
	s.must(err)
	req.Header = d.Header
	resp, err := http.DefaultClient.Do(req)
	s.must(err)
	s.must(resp.Body.Close())
	if resp.StatusCode != want {
		s.Fatalf("%s: got %s, want %d", address, resp.Status, want)
	}
}

// A gate holds up whoever passes it, until it is opened.
type gate struct {
	reached, opened chan struct{}
	reach, open     func()
}

func newGate(t testing.TB) *gate {
	t.Helper()
	g := &gate{reached: make(chan struct{}), opened: make(chan struct{})}
	g.reach, g.open = sync.OnceFunc(func() { close(g.reached) }), sync.OnceFunc(func() { close(g.opened) })
	context.AfterFunc(t.Context(), g.open)
	return g
}

func (g *gate) pass() {
	g.reach()
	<-g.opened
}

func (s *site) awaitGate(g *gate) {
	s.Helper()
	select {
	case <-g.reached:
	case <-time.After(waitLimit):
		s.Fatalf("no request came\n%s", s.log.String())
	}
}

// The tracker answers no request until all three deliveries are acknowledged, so none can have waited for it, or for the cycle.
func TestWebhooksAreAcknowledgedWhileACycleHangs(t *testing.T) {
	eachTracker(t, func(s *site) {
		slow := newGate(s)
		s.front(func(w http.ResponseWriter, r *http.Request) {
			slow.pass()
			s.tracker.ServeHTTP(w, r)
		})
		address := s.serve()
		s.awaitGate(slow)

		thread := s.tracker.Open(member, "A question", "")
		for range 3 {
			s.run("unit", "", "TestLease")
		}
		s.post(address+s.hookPath(), s.tracker.Delivery(s.tracker.Comment(thread, stranger, "/dejabug rescan")), http.StatusAccepted)
		s.post(address+s.hookPath(), s.tracker.Delivery(s.tracker.Comment(thread, member, "/dejabug rescan")), http.StatusAccepted)
		s.post(address+"/webhooks/slack", s.slack.delivery(member, "rescan"), http.StatusOK)
		slow.open()
		s.await("the answers", func() bool { return len(s.answers(thread)) > 0 && len(s.slack.answers()) > 0 })
		// The runs came after the cycle had looked, so only the rescan can have found them.
		s.says(s.answer(thread), "Found 3 new runs", s.issueOf("TestLease").Key)
	})
}

func TestTheBinaryIsKilledWhileItAnswers(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the binary")
	}
	binary := filepath.Join(t.TempDir(), "dejabug.exe")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../../cmd/dejabug").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	eachTracker(t, func(s *site) {
		s.policy = "settle: 0s"
		bug, issue := s.filed("TestLease")
		start := func() (address string, kill func()) {
			logged := len(s.log.String())
			cmd := exec.CommandContext(s.Context(), binary, "serve", "--config", s.config())
			cmd.Stderr = &s.log
			s.must(cmd.Start())
			kill = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
			s.Cleanup(kill)
			address = s.started(logged)
			s.await("the first cycle", func() bool { return strings.Contains(s.log.String()[logged:], "cycle ended") })
			return address, kill
		}
		address, kill := start()

		// The tracker has the answer, and the process dies before it hears so.
		answering := newGate(s)
		s.tracker.SetFaults(trackertest.Faults{After: func(w trackertest.Write) {
			if strings.Contains(w.Body, "key=answer-") {
				answering.pass()
			}
		}})
		mute := s.tracker.Delivery(s.tracker.Comment(issue.ID, member, "/dejabug mute 14d"))
		s.post(address+s.hookPath(), mute, http.StatusAccepted)
		s.awaitGate(answering)
		s.post(address+"/webhooks/slack", s.slack.delivery(member, "why "+bug), http.StatusOK)
		kill()
		answering.open()

		address, _ = start()
		s.post(address+s.hookPath(), mute, http.StatusOK)
		s.says(s.answer(issue.ID), "Muted bug")
		if answers, decisions := s.slack.answers(), s.view().Records.Decisions; len(answers) != 1 || len(decisions) != 1 {
			s.Fatalf("got %+v in Slack and the decisions %+v, want one of each", answers, decisions)
		}
		s.says(s.slack.answers()[0].Text, "It was muted by")
	})
}

// BenchmarkAcknowledge times webhooks for as long as the first cycle saves 20,000 runs to the same SQLite file. Run it with -benchtime 1x.
func BenchmarkAcknowledge(b *testing.B) {
	for b.Loop() {
		s := newSite(b, trackertest.GitHub)
		for range 20_000 {
			s.run("unit", "", "TestLease")
		}
		thread, address := s.tracker.Open(member, "A question", ""), s.serve()
		var total, slowest time.Duration
		n := 0
		for ; !strings.Contains(s.log.String(), "cycle ended"); n++ {
			d := s.tracker.Delivery(s.tracker.Comment(thread, fmt.Sprint("visitor", n), "/dejabug rescan"))
			began := time.Now()
			s.post(address+s.hookPath(), d, http.StatusAccepted)
			total, slowest = total+time.Since(began), max(slowest, time.Since(began))
			time.Sleep(20 * time.Millisecond)
		}
		b.ReportMetric(float64(n), "deliveries")
		b.ReportMetric(float64(total.Milliseconds())/float64(n), "mean-ms")
		b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
	}
}
