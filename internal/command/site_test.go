package command_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dejabug/dejabug/bot"
	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/command"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
	"github.com/dejabug/dejabug/internal/testkit/trackertest"
)

const (
	member   = trackertest.Member
	stranger = trackertest.Stranger

	slackSecret = "test-secret-of-slack"
)

var slackIDs = map[string]string{member: "U1MEMBER", stranger: "U2STRANGER"}

// Each of these failures is a bug of its own.
var causes = map[string]string{
	"TestLease":  "lease is still held by the old leader after failover",
	"TestUpload": "checksum of the uploaded archive differs from its manifest",
	"TestQuota":  "tenant ledger went negative while refunding an invoice",
	"TestLogin":  "session cookie was rejected by the gateway <!channel> & @everyone",
}

// A site is a folder of logs, a tracker, a Slack and a config for them.
type site struct {
	testing.TB
	dir     string
	tracker *trackertest.Server
	slack   *slackServer
	// settings is added to the config's commands section, and policy is its policy section.
	settings, policy string
	// state is the config's line for the database, and entries its list of trackers.
	state, entries string
	runs           int
	log            syncBuffer
	wakes          chan struct{}
}

func newSite(t testing.TB, kind trackertest.Kind) *site {
	t.Helper()
	s := &site{
		TB: t, dir: t.TempDir(), tracker: trackertest.New(t, kind).Server(), slack: newSlackServer(t),
		state: "state: {path: db/dejabug.db}", wakes: make(chan struct{}, 100),
	}
	s.entries = s.tracker.YAML()
	s.must(os.Mkdir(filepath.Join(s.dir, "logs"), 0o750))
	s.write("slack-secret", slackSecret)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, text string) string {
	s.Helper()
	path := filepath.Join(s.dir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o750))
	s.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s *site) config() string {
	s.Helper()
	return s.write("dejabug.yaml", fmt.Sprintf(`schedule: "@every 1h"
%s
server: {listen: "127.0.0.1:0"}
sources: [{name: ci, type: dir, path: logs}]
trackers: [%s]
policy: {%s}
commands: {slack: {signing_secret_file: slack-secret, users: [%s], url: %q}, %s}
`, s.state, s.entries, s.policy, slackIDs[member], s.slack.URL, s.settings))
}

// front sends the bot's requests to a handler in front of the tracker.
func (s *site) front(handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	s.Cleanup(server.Close)
	s.entries = strings.Replace(s.entries, s.tracker.Config().URL, server.URL, 1)
}

// run adds a run in which the tests fail, and returns its address.
func (s *site) run(job, change string, tests ...string) string {
	s.Helper()
	s.runs++
	log, result := "ok  \texample.com/shop\t1.2s\n", model.Passed
	if len(tests) > 0 {
		log, result = "", model.Failed
		for _, test := range tests {
			log += fmt.Sprintf("--- FAIL: %s (0.20s)\n    shop_test.go:31: %s\n", test, causes[test])
		}
		log += "FAIL\nFAIL\texample.com/shop\t1.2s\n"
	}
	address := fmt.Sprintf("https://ci.example.com/%s/%d", job, s.runs)
	started := time.Now().Add(-3*time.Hour + time.Duration(s.runs)*time.Minute).UTC().Format(time.RFC3339)
	s.write(fmt.Sprintf("logs/%d/build.log", s.runs), log)
	s.write(fmt.Sprintf("logs/%d/run.json", s.runs),
		fmt.Sprintf(`{"job": %q, "result": %q, "started": %q, "branch": "main", "change": %q, "url": %q}`, job, result, started, change, address))
	return address
}

// filed makes a test fail often enough to be filed, runs a cycle, and returns the bug and its issue.
func (s *site) filed(test string) (bug string, issue trackertest.Issue) {
	s.Helper()
	for range 3 {
		s.run("unit", "", test)
	}
	s.cycle()
	return s.bug(test).ID, s.issueOf(test)
}

func (s *site) issueOf(test string) trackertest.Issue {
	s.Helper()
	for _, issue := range s.tracker.Issues() {
		if issue.Author == trackertest.Bot && strings.Contains(issue.Title, test) {
			return issue
		}
	}
	s.Fatalf("%s has no issue", test)
	return trackertest.Issue{}
}

func (s *site) logger() *slog.Logger { return slog.New(slog.NewTextHandler(&s.log, nil)) }

// try runs one cycle in a bot of its own, as a CronJob would.
func (s *site) try(options bot.Options) (bot.Result, error) {
	s.Helper()
	options.Log = s.logger()
	b, err := bot.Open(s.Context(), s.config(), options)
	s.must(err)
	defer func() { s.must(b.Close()) }()
	return b.Cycle(s.Context())
}

func (s *site) cycle() bot.Result {
	s.Helper()
	result, err := s.try(bot.Options{})
	s.must(err)
	return result
}

// quiet checks that a cycle writes nothing.
func (s *site) quiet() {
	s.Helper()
	writes, answers := s.tracker.Writes(), len(s.slack.answers())
	if result := s.cycle(); len(result.Actions) > 0 || s.tracker.Writes() != writes || len(s.slack.answers()) != answers {
		s.Errorf("a cycle with nothing to do wrote: %+v", result.Actions)
	}
}

func (s *site) loseDatabase() { s.must(os.RemoveAll(filepath.Join(s.dir, "db"))) }

// with opens the database for a moment.
func (s *site) with(use func(*app.App)) {
	s.Helper()
	c, err := config.Load(s.config())
	s.must(err)
	a, err := app.Open(s.Context(), c)
	s.must(err)
	defer func() { s.must(a.Close()) }()
	use(a)
}

func (s *site) view() (v *service.View) {
	s.Helper()
	s.with(func(a *app.App) {
		var err error
		v, err = service.Look(s.Context(), a, app.AsOf{})
		s.must(err)
	})
	return v
}

func (s *site) bug(test string) service.Verdict {
	s.Helper()
	for _, v := range s.view().Verdicts() {
		if strings.Contains(v.Title, test) {
			return v
		}
	}
	s.Fatalf("%s is no bug", test)
	return service.Verdict{}
}

func (s *site) pause(on bool) {
	s.Helper()
	var pause model.Pause
	if on {
		pause = model.Pause{Author: "operator", At: time.Now()}
	}
	s.with(func(a *app.App) { s.must(a.Store.SetPause(s.Context(), pause)) })
}

// hook hands a delivery to a process that then ends, so all that a later cycle knows of it was stored.
func (s *site) hook(path string, d trackertest.Delivery) *httptest.ResponseRecorder {
	s.Helper()
	reply := httptest.NewRecorder()
	s.with(func(a *app.App) {
		req := httptest.NewRequestWithContext(s.Context(), http.MethodPost, path, bytes.NewReader(d.Body))
		req.Header = d.Header
		command.Webhooks(a, s.logger(), func() { s.wakes <- struct{}{} }).ServeHTTP(reply, req)
	})
	return reply
}

func (s *site) hookPath() string {
	kind, _, _ := strings.Cut(string(s.tracker.Kind()), "-")
	return "/webhooks/" + kind
}

func (s *site) deliver(comment string, want int) {
	s.Helper()
	if reply := s.hook(s.hookPath(), s.tracker.Delivery(comment)); reply.Code != want {
		s.Fatalf("the webhook got %d %s, want %d", reply.Code, reply.Body, want)
	}
}

func (s *site) awaitWake() {
	s.Helper()
	select {
	case <-s.wakes:
	case <-time.After(waitLimit):
		s.Fatal("the command asked for no cycle")
	}
}

// answers returns the bot's answers on a thread, without the backslashes of their markup.
func (s *site) answers(thread string) []string {
	var answers []string
	for _, c := range s.tracker.Issue(thread).Comments {
		if c.Author == trackertest.Bot && strings.Contains(c.Body, "key=answer-") {
			answers = append(answers, strings.NewReplacer(`\`, "", "\u200b", "").Replace(c.Body))
		}
	}
	return answers
}

// answer returns the only answer on a thread.
func (s *site) answer(thread string) string {
	s.Helper()
	answers := s.answers(thread)
	if len(answers) != 1 {
		s.Fatalf("got %d answers, want 1: %q\n%s", len(answers), answers, s.log.String())
	}
	return answers[0]
}

func (s *site) says(text string, wanted ...string) {
	s.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			s.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// waitLimit is how long a test waits for what must happen. None waits for it to pass.
const waitLimit = 60 * time.Second

func (s *site) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(waitLimit); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s\n%s", what, s.log.String())
		}
	}
}

type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

type slackMessage struct {
	ResponseType string `json:"response_type"`
	Text         string `json:"text"`
}

// A slackServer takes what is posted to a response_url.
type slackServer struct {
	*httptest.Server
	mu       sync.Mutex
	messages []slackMessage
	// statuses are those of the next replies.
	statuses []int
}

func newSlackServer(t testing.TB) *slackServer {
	t.Helper()
	s := &slackServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.statuses) > 0 {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(s.statuses[0])
			s.statuses = s.statuses[1:]
			return
		}
		var m slackMessage
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
			t.Errorf("Slack got no JSON: %v", err)
		}
		s.messages = append(s.messages, m)
		_, _ = io.WriteString(w, "ok")
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *slackServer) answers() []slackMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

func (s *slackServer) fail(statuses ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statuses = statuses
}

// replyToken is the part of a response_url that must never be shown.
const replyToken = "reply-token-of-slack"

func (s *slackServer) form(by, text string) url.Values {
	return url.Values{
		"command": {"/dejabug"}, "text": {text}, "user_id": {slackIDs[by]}, "team_id": {"T1"}, "channel_id": {"C1"},
		"trigger_id": {rand.Text()}, "response_url": {s.URL + "/commands/" + replyToken},
	}
}

func signForSlack(form url.Values, secret string, at time.Time) trackertest.Delivery {
	body, stamp := form.Encode(), strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("v0:" + stamp + ":" + body))
	return trackertest.Delivery{Body: []byte(body), Header: http.Header{
		"Content-Type":              {"application/x-www-form-urlencoded"},
		"X-Slack-Request-Timestamp": {stamp},
		"X-Slack-Signature":         {"v0=" + hex.EncodeToString(mac.Sum(nil))},
	}}
}

func (s *slackServer) delivery(by, text string) trackertest.Delivery {
	return signForSlack(s.form(by, text), slackSecret, time.Now())
}

// slackReply delivers a Slack command, and returns what its author is shown at once.
func (s *site) slackReply(d trackertest.Delivery) string {
	s.Helper()
	reply := s.hook("/webhooks/slack", d)
	var m slackMessage
	if err := json.Unmarshal(reply.Body.Bytes(), &m); reply.Code != http.StatusOK || err != nil || m.ResponseType != "ephemeral" {
		s.Fatalf("Slack got %d %s", reply.Code, reply.Body)
	}
	return m.Text
}
