package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/trackers"
)

func TestTrackerProblems(t *testing.T) {
	const (
		gitHub = "type: github, repo: a/b, token_env: T"
		jira   = "type: jira, project: CI, url: 'https://jira.example.com', token_env: T"
	)
	for text, want := range map[string]string{
		"name: a":                               "type: must be one of",
		"type: trac":                            "type: must be one of",
		"type: github, token_env: T":            "repo: name the repository",
		"type: github, repo: a/b":               "token_env: is missing",
		"type: github, repo: a/b, app: {id: 1}": "app: an app needs",
		"type: jira, project: CI, token_env: T": "url: is missing",
		"type: local, repo: a/b":                "repo: a local tracker does not take repo",
		"type: local, title_template: '{{.X}}'": "title_template: ",
		gitHub + ", token_file: t":              "token_file: token_env is set too",
		gitHub + ", pace: fast":                 "pace: must be a duration",
		gitHub + ", url: 'https://u:p@host'":    "url: the url holds a login",
		gitHub + ", priority: High":             "priority: a github tracker does not take priority",
		jira + ", labels: [two words]":          "labels: Jira takes labels",
		jira + ", assignees: [a, b]":            "assignees: a Jira issue has one",
		jira + ", fields: {summary: x}":         "fields.summary: dejabug sets",
	} {
		_, problems := loadEntry(t, t.TempDir(), "trackers", text)
		if len(problems) != 1 || !strings.HasPrefix(problems[0], "."+want) {
			t.Errorf("%s: got %v, want one problem: %s", text, problems, want)
		}
	}
}

func TestTrackerResolveReadsItsSecretAnew(t *testing.T) {
	dir := t.TempDir()
	c, problems := loadEntry(t, dir, "trackers",
		"type: jira, project: CI, url: 'https://jira.example.com', token_file: token, pace: 2s, fields: {customfield_1: [{value: CI}]}")
	if problems != nil {
		t.Fatal(problems)
	}
	tracker := c.Trackers[0]
	if _, err := tracker.Resolve("night"); err == nil || !strings.Contains(err.Error(), "tracker jira: token_file") {
		t.Errorf("without the file: got %v", err)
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
