package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/trackers"
)

// A Tracker is one entry of the trackers list.
type Tracker struct {
	Connection `yaml:",inline"`

	Name    string `yaml:"name"`
	Type    string `yaml:"type"`
	Repo    string `yaml:"repo"`
	Project string `yaml:"project"`
	Path    string `yaml:"path"`

	Labels    []string `yaml:"labels"`
	Assignees []string `yaml:"assignees"`
	IssueType string   `yaml:"issue_type"`
	Component string   `yaml:"component"`
	Priority  string   `yaml:"priority"`
	// Fields maps a Jira field's id to a value of whatever shape that field takes.
	Fields map[string]any `yaml:"fields"`

	TitleTemplate string `yaml:"title_template"`
	BodyTemplate  string `yaml:"body_template"`
	LinksOnly     bool   `yaml:"links_only"`

	WebhookSecretEnv  string   `yaml:"webhook_secret_env"`
	WebhookSecretFile string   `yaml:"webhook_secret_file"`
	Commanders        []string `yaml:"commanders"`
	FormerLogins      []string `yaml:"former_logins"`
	// Pace is the least time between two writes, such as "1s".
	Pace string `yaml:"pace"`
}

var (
	trackerRepo    = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)
	trackerProject = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
)

// check applies defaults, resolves relative paths against dir and says what is
// wrong. It reads no secret.
func (t *Tracker) check(dir string) []problem {
	t.Name = cmp.Or(t.Name, t.Type)
	var problems []problem
	switch t.Type {
	case trackers.GitHub:
		t.URL = cmp.Or(t.URL, "https://api.github.com")
		problems = append(t.checkGitHub(), t.checkRemote()...)
	case trackers.Jira:
		t.IssueType = cmp.Or(t.IssueType, "Bug")
		problems = append(t.checkJira(), t.checkRemote()...)
	case trackers.Local:
		t.Path = cmp.Or(t.Path, "issues")
	case "":
		return []problem{{"", "the tracker has no type; add type: github, jira or local"}}
	default:
		return []problem{{"type", fmt.Sprintf("%q is no type of tracker; use github, jira or local", t.Type)}}
	}
	paths := []*string{&t.Path, &t.TokenFile, &t.CAFile, &t.WebhookSecretFile}
	if t.App != nil {
		paths = append(paths, &t.App.PrivateKeyFile)
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
	for _, template := range [][2]string{{"title_template", t.TitleTemplate}, {"body_template", t.BodyTemplate}} {
		if err := trackers.CheckTemplate(template[1]); err != nil {
			problems = append(problems, problem{template[0], err.Error()})
		}
	}
	return append(problems, t.misplacedKeys()...)
}

// misplacedKeys names the keys that the tracker's type would ignore.
func (t *Tracker) misplacedKeys() []problem {
	const remote = "github and jira"
	var problems []problem
	for _, k := range []struct {
		key   string
		set   bool
		types string
	}{
		{"repo", t.Repo != "", "github"},
		{"app", t.App != nil, "github"},
		{"project", t.Project != "", "jira"},
		{"user", t.User != "", "jira"},
		{"issue_type", t.IssueType != "", remote},
		{"component", t.Component != "", "jira"},
		{"priority", t.Priority != "", "jira"},
		{"fields", len(t.Fields) > 0, "jira"},
		{"commanders", len(t.Commanders) > 0, "jira"},
		{"path", t.Path != "", "local"},
		{"url", t.URL != "", remote},
		{"token_env", t.TokenEnv != "", remote},
		{"token_file", t.TokenFile != "", remote},
		{"ca_file", t.CAFile != "", remote},
		{"proxy", t.Proxy != "", remote},
		{"pace", t.Pace != "", remote},
		{"former_logins", len(t.FormerLogins) > 0, remote},
		{"webhook_secret_env", t.WebhookSecretEnv != "", remote},
		{"webhook_secret_file", t.WebhookSecretFile != "", remote},
	} {
		if k.set && !strings.Contains(k.types, t.Type) {
			problems = append(problems, problem{k.key, fmt.Sprintf("%s is for %s trackers, and this one is %s; take it out", k.key, k.types, t.Type)})
		}
	}
	return problems
}

func (t *Tracker) checkGitHub() []problem {
	var problems []problem
	if !trackerRepo.MatchString(t.Repo) {
		problems = append(problems, problem{"repo", "name the repository as owner/name, such as repo: acme/widgets"})
	}
	for _, label := range t.Labels {
		if n := utf8.RuneCountInString(label); n == 0 || n > 50 {
			problems = append(problems, problem{"labels", fmt.Sprintf("GitHub takes labels of 1 to 50 characters, and %q has %d", label, n)})
		}
	}
	if len(t.Assignees) > 10 {
		problems = append(problems, problem{"assignees", "GitHub takes 10 assignees at most; list fewer"})
	}
	switch {
	case t.App == nil && !t.Token().Given():
		problems = append(problems, problem{"", "the tracker has no login; add token_env: GITHUB_TOKEN, or token_file, or app"})
	case t.App == nil:
	case t.Token().Given():
		problems = append(problems, problem{"app", "both a token and an app are given; keep one"})
	case t.App.ID <= 0 || t.App.InstallationID <= 0 || !t.App.PrivateKey().Given():
		problems = append(problems, problem{"app", "an app needs id, installation_id, and private_key_file or private_key_env"})
	}
	return problems
}

func (t *Tracker) checkJira() []problem {
	var problems []problem
	if !trackerProject.MatchString(t.Project) {
		problems = append(problems, problem{"project", "give the project's key, such as project: CI for issues named CI-7"})
	}
	for _, label := range t.Labels {
		if label == "" || utf8.RuneCountInString(label) > 255 || strings.ContainsAny(label, " \t\n") {
			problems = append(problems, problem{"labels", fmt.Sprintf("Jira takes labels of 1 to 255 characters without spaces; change %q", label)})
		}
	}
	if len(t.Assignees) > 1 {
		problems = append(problems, problem{"assignees", "a Jira issue has one assignee; list only one"})
	}
	if !t.Token().Given() {
		problems = append(problems, problem{"", "the tracker has no login; add token_env: JIRA_TOKEN or token_file, and on Jira Cloud also user"})
	}
	for _, id := range slices.Sorted(maps.Keys(t.Fields)) {
		if slices.Contains([]string{"project", "summary", "description", "labels", "issuetype"}, id) {
			problems = append(problems, problem{"fields." + id, "dejabug sets this field itself; take it out"})
		} else if _, err := json.Marshal(t.Fields[id]); err != nil {
			problems = append(problems, problem{"fields." + id, "the value cannot be sent as JSON: " + err.Error()})
		}
	}
	return problems
}

// checkRemote checks what GitHub and Jira have in common.
func (t *Tracker) checkRemote() []problem {
	var problems []problem
	if t.URL == "" {
		problems = append(problems, problem{"url", "give the site's address, such as url: https://acme.atlassian.net"})
	} else if _, err := httpclient.ParseBase(t.URL); err != nil {
		problems = append(problems, problem{"url", err.Error()})
	}
	if _, err := httpclient.ParseProxy(t.Proxy); t.Proxy != "" && err != nil {
		problems = append(problems, problem{"proxy", err.Error()})
	}
	if pace, err := time.ParseDuration(t.Pace); t.Pace != "" && (err != nil || pace < 0) {
		problems = append(problems, problem{"pace", fmt.Sprintf("%q is no length of time; write it like 1s or 250ms", t.Pace)})
	}
	for _, s := range append(t.Secrets(), t.WebhookSecret()) {
		if s.Env != "" && s.File != "" {
			problems = append(problems, problem{"", fmt.Sprintf("both %s_env and %s_file are given; keep one", s.Key, s.Key)})
		}
	}
	return problems
}

// Secrets returns the secrets that the tracker logs in with.
func (t Tracker) Secrets() []Secret {
	var secrets []Secret
	if t.Token().Given() {
		secrets = append(secrets, t.Token())
	}
	if t.App != nil && t.App.PrivateKey().Given() {
		secrets = append(secrets, t.App.PrivateKey())
	}
	return secrets
}

// WebhookSecret returns where the secret that signs the tracker's webhooks is kept.
func (t Tracker) WebhookSecret() Secret {
	return Secret{Key: "webhook_secret", Env: t.WebhookSecretEnv, File: t.WebhookSecretFile}
}

// Resolve reads the tracker's secrets as they are now, and returns what
// [trackers.Open] takes.
func (t Tracker) Resolve(instance string) (trackers.Config, error) {
	c := trackers.Config{
		Name: t.Name, Type: t.Type, Instance: instance,
		Repo: t.Repo, Project: t.Project, Path: t.Path,
		URL: t.URL, User: t.User, CAFile: t.CAFile, Proxy: t.Proxy,
		Labels: t.Labels, Assignees: t.Assignees,
		IssueType: t.IssueType, Component: t.Component, Priority: t.Priority,
		TitleTemplate: t.TitleTemplate, BodyTemplate: t.BodyTemplate, LinksOnly: t.LinksOnly,
		Commanders: t.Commanders, FormerLogins: t.FormerLogins,
		Fields: map[string]string{},
	}
	fail := func(err error) (trackers.Config, error) {
		return trackers.Config{}, fmt.Errorf("tracker %s: %w", t.Name, err)
	}
	var err error
	if c.Token, err = t.Token().Read(); err != nil {
		return fail(err)
	}
	if t.App != nil {
		c.App = &trackers.App{ID: t.App.ID, InstallationID: t.App.InstallationID}
		if c.App.PrivateKey, err = t.App.PrivateKey().Read(); err != nil {
			return fail(err)
		}
	}
	if t.Pace != "" {
		pace, err := time.ParseDuration(t.Pace)
		if err != nil {
			return fail(fmt.Errorf("pace: %w", err))
		}
		c.Pace = &pace
	}
	for id, value := range t.Fields {
		encoded, err := json.Marshal(value)
		if err != nil {
			return fail(fmt.Errorf("fields.%s: %w", id, err))
		}
		c.Fields[id] = string(encoded)
	}
	return c, nil
}
