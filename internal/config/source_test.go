package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// loadEntry loads a config whose list has one entry, and returns the lines of its error.
func loadEntry(t *testing.T, dir, list, entry string) (*Config, []string) {
	t.Helper()
	path := filepath.Join(dir, "c.yaml")
	if err := os.WriteFile(path, []byte(list+": [{"+entry+"}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := LoadPartial(path)
	if err != nil {
		return nil, strings.Split(strings.ReplaceAll(err.Error(), path+":1: "+list+"[0]", ""), "\n")
	}
	return c, nil
}

func TestSourceDefaults(t *testing.T) {
	dir := t.TempDir()
	c, problems := loadEntry(t, dir, "sources", `type: prow, bucket: "s3://b/", jobs: [a], region: eu-west-1, user: id, secret_key_file: key`)
	if problems != nil {
		t.Fatal(problems)
	}
	s := c.Sources[0]
	if s.Name != "prow" || s.Bucket != "s3://b" || s.URL != "https://s3.eu-west-1.amazonaws.com" {
		t.Errorf("got %+v", s)
	}
	if secrets := s.Secrets(); len(secrets) != 1 || secrets[0].File != filepath.Join(dir, "key") {
		t.Errorf("secrets = %+v, want the key, below the config's folder", secrets)
	}
}

func TestSourceProblems(t *testing.T) {
	for text, want := range map[string]string{
		`type: travis`:                  "one of ci-search, dir,",
		`type: dir`:                     "path: is missing",
		`type: dir, path: a, repo: a/b`: "does not take repo",
		`type: github-actions, repo: widgets, token_env: T`:                  "OWNER/NAME",
		`type: github-actions, repos: [a/b], app: {id: 1}`:                   "installation_id",
		`type: gitlab, project: a/b, token_env: T, token_file: f`:            "keep one",
		`type: gitlab, project: a/b, token_env: T, allowed_failures: maybe`:  "neither ignore nor count",
		`type: jenkins, jobs: [a], url: "https://me:hunter2@ci.example.com"`: "holds a login",
		`type: jenkins, jobs: [a], url: "https://ci.example.com", user: me`:  "together",
		`type: prow, bucket: b, jobs: ["a["]`:                                "not a glob",
		`type: prow, bucket: b, jobs: [a], region: x`:                        "are for S3",
		`type: ci-search, url: "https://example.com", queries: ["("]`:        "missing closing )",
	} {
		_, problems := loadEntry(t, t.TempDir(), "sources", text)
		if len(problems) != 1 || !strings.Contains(problems[0], want) || strings.Contains(problems[0], "hunter2") {
			t.Errorf("%s: %v, want one problem that says %q", text, problems, want)
		}
	}
}
