package config

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

func checkedSource(t *testing.T, text string) (Source, []problem) {
	t.Helper()
	var s Source
	if err := yaml.UnmarshalWithOptions([]byte("{"+text+"}"), &s, yaml.Strict()); err != nil {
		t.Fatal(err)
	}
	problems := s.check("etc")
	return s, problems
}

func TestSourceDefaults(t *testing.T) {
	s, problems := checkedSource(t, `type: prow, bucket: "s3://b/", jobs: [a], region: eu-west-1, user: id, secret_key_file: key`)
	if len(problems) > 0 || s.Name != "prow" || s.Bucket != "s3://b" || s.URL != "https://s3.eu-west-1.amazonaws.com" {
		t.Errorf("got %+v with %v", s, problems)
	}
	if secrets := s.Secrets(); len(secrets) != 1 || secrets[0].File != filepath.Join("etc", "key") {
		t.Errorf("secrets = %+v, want the key, below the config's folder", secrets)
	}
}

func TestSourceProblems(t *testing.T) {
	for text, want := range map[string]string{
		`type: travis`:                  "use one of ci-search, dir,",
		`type: dir`:                     "needs path",
		`type: dir, path: a, repo: a/b`: "does not take repo",
		`type: github-actions, repo: widgets, token_env: T`:                  "OWNER/NAME",
		`type: github-actions, repos: [a/b], app: {id: 1}`:                   "installation_id",
		`type: gitlab, project: a/b, token_env: T, token_file: f`:            "keep one",
		`type: gitlab, project: a/b, token_env: T, allowed_failures: maybe`:  "neither ignore nor count",
		`type: jenkins, jobs: [a], url: "https://me:hunter2@ci.example.com"`: "must hold no login",
		`type: jenkins, jobs: [a], url: "https://ci.example.com", user: me`:  "together",
		`type: prow, bucket: b, jobs: ["a["]`:                                "no glob",
		`type: prow, bucket: b, jobs: [a], region: x`:                        "are for S3",
		`type: ci-search, url: "https://example.com", queries: ["("]`:        "missing closing )",
	} {
		if _, problems := checkedSource(t, text); len(problems) != 1 || !strings.Contains(problems[0].text, want) || strings.Contains(problems[0].text, "hunter2") {
			t.Errorf("%s: %v, want one problem that says %q", text, problems, want)
		}
	}
}
