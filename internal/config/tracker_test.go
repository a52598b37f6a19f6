package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/trackers"
)

func checkedTracker(t *testing.T, dir, text string) (Tracker, []problem) {
	t.Helper()
	var tracker Tracker
	if err := yaml.UnmarshalWithOptions([]byte(text), &tracker, yaml.Strict()); err != nil {
		t.Fatal(err)
	}
	problems := tracker.check(dir)
	return tracker, problems
}

func TestTrackerProblems(t *testing.T) {
	const (
		gitHub = "type: github, repo: a/b, token_env: T"
		jira   = "type: jira, project: CI, url: 'https://jira.example.com', token_env: T"
	)
	for text, want := range map[string]string{
		"name: a":                               ": the tracker has no type",
		"type: trac":                            `type: "trac" is no type`,
		"type: github, token_env: T":            "repo: name the repository",
		"type: github, repo: a/b":               ": the tracker has no login",
		"type: github, repo: a/b, app: {id: 1}": "app: an app needs",
		"type: jira, project: CI, token_env: T": "url: give the site's address",
		"type: local, repo: a/b":                "repo: repo is for github trackers",
		"type: local, title_template: '{{.X}}'": "title_template: ",
		gitHub + ", token_file: t":              ": both token_env and token_file",
		gitHub + ", pace: fast":                 `pace: "fast" is no length`,
		gitHub + ", url: 'https://u:p@host'":    "url: the url holds a login",
		gitHub + ", priority: High":             "priority: priority is for jira",
		jira + ", labels: [two words]":          "labels: Jira takes labels",
		jira + ", assignees: [a, b]":            "assignees: a Jira issue has one",
		jira + ", fields: {summary: x}":         "fields.summary: dejabug sets",
	} {
		_, problems := checkedTracker(t, "", "{"+text+"}")
		if len(problems) != 1 || !strings.HasPrefix(problems[0].key+": "+problems[0].text, want) {
			t.Errorf("%s: got %v, want one problem: %s", text, problems, want)
		}
	}
}

func TestTrackerResolveReadsItsSecretAnew(t *testing.T) {
	dir := t.TempDir()
	tracker, problems := checkedTracker(t, dir,
		"{type: jira, project: CI, url: 'https://jira.example.com', token_file: token, pace: 2s, fields: {customfield_1: [{value: CI}]}}")
	if _, err := tracker.Resolve("night"); problems != nil || err == nil || !strings.Contains(err.Error(), "tracker jira: token_file") {
		t.Errorf("without the file: got %v and %v", problems, err)
	}
	for _, token := range []string{"first", "second"} {
		if err := os.WriteFile(filepath.Join(dir, "token"), []byte(token+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := tracker.Resolve("night")
		want := trackers.Config{
			Name: "jira", Type: "jira", Instance: "night", Project: "CI", URL: "https://jira.example.com", Token: token,
			IssueType: "Bug", Pace: new(2 * time.Second), Fields: map[string]string{"customfield_1": `[{"value":"CI"}]`},
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}
