package main

import "testing"

func TestProjectAt(t *testing.T) {
	github := project{"github-actions", "github.com", "acme/widgets", "", "GITHUB_TOKEN"}
	for remote, want := range map[string]project{
		"https://github.com/acme/widgets":                github,
		"https://bot:pw@GitHub.com/acme/widgets.git/":    github,
		"https://github.com/acme/widgets.git?key=pw":     github,
		"git@github.com:acme/widgets.git":                github,
		"git@github.com-work:acme/widgets.git":           github,
		"ssh://git@ssh.github.com:443/acme/widgets.git":  github,
		"https://github.example.com:8443/acme/widgets":   {"github-actions", "github.example.com:8443", "acme/widgets", "https://github.example.com:8443/api/v3", "GITHUB_TOKEN"},
		"acme@acme.ghe.com:acme/widgets.git":             {"github-actions", "acme.ghe.com", "acme/widgets", "https://api.acme.ghe.com", "GITHUB_TOKEN"},
		"git@gitlab.com:acme/tools/widgets.git":          {"gitlab", "gitlab.com", "acme/tools/widgets", "", "GITLAB_TOKEN"},
		"ssh://git@gitlab.example.com:2222/acme/widgets": {"gitlab", "gitlab.example.com", "acme/widgets", "https://gitlab.example.com", "GITLAB_TOKEN"},
		"git@codeberg.org:acme/widgets.git":              {"gitea", "codeberg.org", "acme/widgets", "https://codeberg.org", "GITEA_TOKEN"},
		"http://example.com:3000/gitea/acme/widgets":     {"gitea", "example.com:3000", "acme/widgets", "http://example.com:3000/gitea", "GITEA_TOKEN"},
		"https://git.example.com/gitea/widgets":          {},
		"https://git.example.com/acme/widgets":           {},
		"https://bot:p/w@github.com/acme/widgets":        {},
		"https://github.com/acme/widgets%0Akey:%20x":     {},
		"/srv/github/acme/widgets":                       {},
		`C:\github\widgets`:                              {},
	} {
		if got := projectAt(remote, false); got != want {
			t.Errorf("projectAt(%q) = %+v, want %+v", remote, got, want)
		}
	}
}
