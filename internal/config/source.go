package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Source is a place to read runs from. docs/sources.md describes each key.
type Source struct {
	Name       string `yaml:"name"`
	Type       string `yaml:"type"`
	Connection `yaml:",inline"`

	// Path is a dir source's folder.
	Path string `yaml:"path"`
	// Jobs and Branches hold globs. Files holds globs of the paths to read
	// within a run; one that starts with "!" excludes.
	Jobs     []string `yaml:"jobs"`
	Branches []string `yaml:"branches"`
	Files    []string `yaml:"files"`

	// Bucket is Prow's bucket: NAME, gs://NAME or s3://NAME.
	Bucket string `yaml:"bucket"`
	// ProwURL is the address of Prow's pages, for runs that do not give it.
	ProwURL string `yaml:"prow_url"`
	// CredentialsEnv and CredentialsFile hold a Google service account's JSON key.
	CredentialsEnv  string `yaml:"credentials_env"`
	CredentialsFile string `yaml:"credentials_file"`
	// Region and the access key are S3's. User holds the key's ID.
	Region           string `yaml:"region"`
	SecretKeyEnv     string `yaml:"secret_key_env"`
	SecretKeyFile    string `yaml:"secret_key_file"`
	SessionTokenEnv  string `yaml:"session_token_env"`
	SessionTokenFile string `yaml:"session_token_file"`

	// Repo and Repos name GitHub repositories, as OWNER/NAME.
	Repo  string   `yaml:"repo"`
	Repos []string `yaml:"repos"`
	// Workflows holds globs of workflow names or file names.
	Workflows []string `yaml:"workflows"`
	// Artifacts holds globs of the names of artifacts that hold JUnit reports.
	Artifacts []string `yaml:"artifacts"`

	// Project is a GitLab project's path or number.
	Project string `yaml:"project"`
	// AllowedFailures says what becomes of a failed GitLab job that is allowed to fail: "ignore" or "count".
	AllowedFailures string `yaml:"allowed_failures"`
	// Queries holds ci-search's regular expressions.
	Queries []string `yaml:"queries"`

	// Concurrency bounds the runs that are read at once; 0 takes the default.
	Concurrency int `yaml:"concurrency"`
	// RequestsPerSecond bounds the rate of requests; 0 sets no bound.
	RequestsPerSecond float64 `yaml:"requests_per_second"`
	// Sample is how many passing runs' logs are read for each job and window; nil takes the default.
	Sample *int `yaml:"sample"`
}

// A sourceType says which keys one type of source takes.
type sourceType struct {
	// url is the default address.
	url string
	// needs maps each required key to an example of it.
	needs map[string]string
	takes string
}

const remoteSourceKeys = "url token_env token_file ca_file proxy concurrency requests_per_second "

var sourceTypes = map[string]sourceType{
	"dir": {needs: map[string]string{"path": "logs"}, takes: "path files concurrency"},
	"prow": {
		url:   "https://storage.googleapis.com",
		needs: map[string]string{"bucket": "some-bucket", "jobs": `["periodic-*-upgrade"]`},
		takes: remoteSourceKeys + "sample bucket jobs branches files prow_url credentials_env credentials_file " +
			"user region secret_key_env secret_key_file session_token_env session_token_file",
	},
	"github-actions": {
		url:   "https://api.github.com",
		needs: map[string]string{"repo": "acme/widgets", "token_env": "GITHUB_TOKEN"},
		takes: remoteSourceKeys + "sample app repo repos workflows jobs branches artifacts",
	},
	"gitlab": {
		url:   "https://gitlab.com",
		needs: map[string]string{"project": "acme/widgets", "token_env": "GITLAB_TOKEN"},
		takes: remoteSourceKeys + "sample project allowed_failures jobs branches",
	},
	"jenkins": {
		needs: map[string]string{"url": "https://jenkins.example.com", "jobs": "[nightly]"},
		takes: remoteSourceKeys + "sample user jobs branches",
	},
	"ci-search": {
		needs: map[string]string{"url": "https://search.example.com", "queries": `["leaderelection lost"]`},
		takes: remoteSourceKeys + "queries jobs",
	},
}

const maxSourceConcurrency = 64

var (
	sourceRepo   = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)
	sourceBucket = regexp.MustCompile(`^(gs://|s3://)?\w[\w.-]*$`)
)

// Credentials returns where the Google service account's key is kept.
func (s Source) Credentials() Secret {
	return Secret{Key: "credentials", Env: s.CredentialsEnv, File: s.CredentialsFile}
}

// SecretKey returns where S3's secret access key is kept.
func (s Source) SecretKey() Secret {
	return Secret{Key: "secret_key", Env: s.SecretKeyEnv, File: s.SecretKeyFile}
}

// SessionToken returns where S3's session token is kept.
func (s Source) SessionToken() Secret {
	return Secret{Key: "session_token", Env: s.SessionTokenEnv, File: s.SessionTokenFile}
}

// Secrets returns the secrets that the source names.
func (s Source) Secrets() []Secret {
	all := []Secret{s.Token(), s.Credentials(), s.SecretKey(), s.SessionToken()}
	if s.App != nil {
		all = append(all, s.App.PrivateKey())
	}
	return slices.DeleteFunc(all, func(secret Secret) bool { return !secret.Given() })
}

// Repositories returns the repositories that repo and repos name, each once.
func (s Source) Repositories() []string {
	all := slices.Clone(s.Repos)
	if s.Repo != "" {
		all = append(all, s.Repo)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// check applies the defaults, resolves paths against dir, and returns what is wrong.
func (s *Source) check(dir string) []problem {
	kind, ok := sourceTypes[s.Type]
	if !ok {
		types := strings.Join(slices.Sorted(maps.Keys(sourceTypes)), ", ")
		if s.Type == "" {
			return []problem{{"", "type is missing; add one of " + types}}
		}
		return []problem{{"type", fmt.Sprintf("%q is no type of source; use one of %s", s.Type, types)}}
	}
	problems := s.checkKeys(kind)

	s.Name = cmp.Or(s.Name, s.Type)
	s.Bucket = strings.TrimSuffix(s.Bucket, "/")
	if strings.HasPrefix(s.Bucket, "s3://") {
		s.Region = cmp.Or(s.Region, "us-east-1")
		kind.url = "https://s3." + s.Region + ".amazonaws.com"
	}
	s.URL = strings.TrimRight(cmp.Or(s.URL, kind.url), "/")
	s.ProwURL = strings.TrimRight(s.ProwURL, "/")
	paths := []*string{&s.Path, &s.TokenFile, &s.CAFile, &s.CredentialsFile, &s.SecretKeyFile, &s.SessionTokenFile}
	if s.App != nil {
		paths = append(paths, &s.App.PrivateKeyFile)
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
	return slices.Concat(problems, s.checkValues(), s.checkLogin())
}

// checkKeys finds keys that are missing, and keys that belong to another type.
func (s *Source) checkKeys(kind sourceType) []problem {
	given := map[string]bool{
		"url": s.URL != "", "user": s.User != "", "app": s.App != nil, "ca_file": s.CAFile != "", "proxy": s.Proxy != "",
		"path": s.Path != "", "jobs": len(s.Jobs) > 0, "branches": len(s.Branches) > 0, "files": len(s.Files) > 0,
		"bucket": s.Bucket != "", "prow_url": s.ProwURL != "", "region": s.Region != "",
		"repo": s.Repo != "", "repos": len(s.Repos) > 0, "workflows": len(s.Workflows) > 0, "artifacts": s.Artifacts != nil,
		"project": s.Project != "", "allowed_failures": s.AllowedFailures != "", "queries": len(s.Queries) > 0,
		"concurrency": s.Concurrency != 0, "requests_per_second": s.RequestsPerSecond != 0, "sample": s.Sample != nil,
	}
	for _, secret := range []Secret{s.Token(), s.Credentials(), s.SecretKey(), s.SessionToken()} {
		given[secret.Key+"_env"], given[secret.Key+"_file"] = secret.Env != "", secret.File != ""
	}
	var problems []problem
	takes := strings.Fields(kind.takes)
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && !slices.Contains(takes, key) {
			problems = append(problems, problem{key, fmt.Sprintf("a %s source does not take %s; remove it", s.Type, key)})
		}
	}
	given["repo"] = given["repo"] || given["repos"]
	given["token_env"] = s.Token().Given() || given["app"]
	for _, key := range slices.Sorted(maps.Keys(kind.needs)) {
		if !given[key] {
			problems = append(problems, problem{"", fmt.Sprintf("a %s source needs %s; add it, as in %s: %s", s.Type, key, key, kind.needs[key])})
		}
	}
	return problems
}

func (s *Source) checkValues() []problem {
	var problems []problem
	add := func(key, format string, args ...any) {
		problems = append(problems, problem{key, fmt.Sprintf(format, args...)})
	}
	for _, address := range [][2]string{{"url", s.URL}, {"prow_url", s.ProwURL}} {
		// The value is not repeated, since it may hold a password.
		switch u, err := url.Parse(address[1]); {
		case address[1] == "":
		case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
			add(address[0], "this is no web address; write it as https://host")
		case u.User != nil || u.RawQuery != "" || u.Fragment != "":
			add(address[0], "the address must hold no login, query or fragment; give a secret with token_env or token_file")
		}
	}
	if s.Bucket != "" && !sourceBucket.MatchString(s.Bucket) {
		add("bucket", "%q is no bucket; write NAME, gs://NAME or s3://NAME, without a path", s.Bucket)
	}
	if s.Repo != "" && !sourceRepo.MatchString(s.Repo) {
		add("repo", "write the repository as OWNER/NAME, such as acme/widgets")
	}
	if slices.ContainsFunc(s.Repos, func(repo string) bool { return !sourceRepo.MatchString(repo) }) {
		add("repos", "write each repository as OWNER/NAME, such as acme/widgets")
	}
	if strings.Contains(s.Project, "://") {
		add("project", "write the project's path or number, such as acme/widgets; the server goes in url")
	}
	if !slices.Contains([]string{"", "ignore", "count"}, s.AllowedFailures) {
		add("allowed_failures", "%q is neither ignore nor count; use one of them", s.AllowedFailures)
	}
	lists := map[string][]string{"jobs": s.Jobs, "branches": s.Branches, "files": s.Files, "workflows": s.Workflows, "artifacts": s.Artifacts}
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		for _, glob := range lists[key] {
			if glob = strings.TrimPrefix(glob, "!"); glob == "" || !doublestar.ValidatePattern(glob) {
				add(key, `%q is no glob; use * for any text, and put \ before a literal [ or {`, glob)
			}
		}
	}
	for _, query := range s.Queries {
		if _, err := regexp.Compile(query); err != nil {
			add("queries", `%v; put \ before a character that is meant literally`, err)
		} else if strings.TrimSpace(query) == "" {
			add("queries", "a query is empty; remove it")
		}
	}
	if s.Concurrency < 0 || s.Concurrency > maxSourceConcurrency {
		add("concurrency", "%d is out of range; use 1 to %d", s.Concurrency, maxSourceConcurrency)
	}
	if !(s.RequestsPerSecond >= 0) { // NaN too
		add("requests_per_second", "use a positive number, or leave it out for no limit")
	}
	if s.Sample != nil && *s.Sample < 0 {
		add("sample", "%d is negative; use 0 to read no passing run's log", *s.Sample)
	}
	return problems
}

// checkLogin finds halves of a login, and logins that contradict each other.
func (s *Source) checkLogin() []problem {
	var problems []problem
	for _, secret := range s.Secrets() {
		if secret.Env != "" && secret.File != "" {
			problems = append(problems, problem{secret.Key + "_file", fmt.Sprintf("%[1]s_env and %[1]s_file are both set; keep one", secret.Key)})
		}
	}
	add := func(key, text string) { problems = append(problems, problem{key, text}) }
	token, s3 := s.Token().Given(), strings.HasPrefix(s.Bucket, "s3://")
	switch {
	case s.App != nil && token:
		add("app", "a token and an app are both set; keep one")
	case s.App != nil && (s.App.ID <= 0 || s.App.InstallationID <= 0 || !s.App.PrivateKey().Given()):
		add("app", "an app needs id, installation_id, and private_key_env or private_key_file; add what is missing")
	case s.Type == "jenkins" && token != (s.User != ""):
		add("", "Jenkins takes user and token_env together; add the other, or remove both to read without a login")
	case s.Type != "prow":
	case s3 && (token || s.Credentials().Given()):
		add("bucket", "an S3 bucket takes user (the access key's ID) and secret_key_env; remove the token or credentials")
	case s3 && s.SecretKey().Given() != (s.User != ""):
		add("", "an S3 bucket takes user (the access key's ID) and secret_key_env together; add the other, or remove both for a public bucket")
	case !s3 && (s.User != "" || s.Region != "" || s.SecretKey().Given() || s.SessionToken().Given()):
		add("bucket", "user, region, secret_key and session_token are for S3; write the bucket as s3://NAME, or remove them")
	case token && s.Credentials().Given():
		add("", "a token and credentials are both set; keep one")
	}
	return problems
}
