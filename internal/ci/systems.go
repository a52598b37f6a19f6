package ci

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/config"
)

// A system is one type of source.
type system struct {
	name string
	open func(config.Source, Options) (Source, error)
	// guess returns a config that reads the page, if the page has the system's shape.
	guess func(page *url.URL) (config.Source, bool)
	// concurrency is the default for the key of that name; 0 means one a core.
	concurrency int
	// access says what a login needs.
	access string
}

// systems returns the table of systems. Where pages look alike, the stricter shape comes first.
func systems() []system {
	return []system{
		{"dir", openDir, nil, 0, ""},
		{"prow", openProw, guessProw, 16, "a private bucket needs credentials_file (role Storage Object Viewer), or for S3 user and secret_key_env (s3:ListBucket, s3:GetObject)"},
		{"github-actions", openActions, guessActions, 8, "the token or App needs the permission Actions: read on the repository, also on a public one"},
		{"gitlab", openGitLab, guessGitLab, 8, "the token needs the scope read_api and the role Reporter"},
		{"jenkins", openJenkins, guessJenkins, 8, "user and token_env must be a user and its API token, with Overall/Read and Job/Read"},
		{"ci-search", openSearch, nil, 0, "the server wants a login; give a bearer token with token_env"},
	}
}

func systemOf(c config.Source) system {
	for _, s := range systems() {
		if s.name == c.Type {
			return s
		}
	}
	return system{}
}

// New returns the source that c describes, with its secrets as they are now.
func New(c config.Source, o Options) (Source, error) {
	s := systemOf(c)
	if s.open == nil {
		return nil, fmt.Errorf("%q is no type of source", c.Type)
	}
	return s.open(c, o)
}

// Guess returns a config that reads the run at a page, going by the address
// alone. It names a token from the environment only for that service's public host.
func Guess(page *url.URL) (config.Source, bool) {
	for _, s := range systems() {
		if s.guess == nil {
			continue
		}
		if c, ok := s.guess(page); ok {
			c.Name, c.Type = s.name, s.name
			return c, true
		}
	}
	return config.Source{}, false
}

// Concurrency returns how many of the source's runs to work on at once.
func Concurrency(c config.Source) int {
	return cmp.Or(c.Concurrency, systemOf(c).concurrency, runtime.GOMAXPROCS(0))
}

// Access says what the source's login needs.
func Access(c config.Source) string { return systemOf(c).access }

// Advise adds to a refusal what the source's login needs.
func Advise(c config.Source, err error) error {
	if errors.Is(err, ErrDenied) {
		return fmt.Errorf("%w; %s", err, Access(c))
	}
	return err
}

func origin(u *url.URL) string { return u.Scheme + "://" + strings.ToLower(u.Host) }

// firstSet returns the first of the environment variables that is set, or "".
func firstSet(names ...string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.TrimSpace(os.Getenv(name)) != "" }); i >= 0 {
		return names[i]
	}
	return ""
}
