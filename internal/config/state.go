package config

import (
	"cmp"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/setting"
)

const defaultRetention = 90 * day

// State says where the database is, and how long it remembers.
type State struct {
	// Path is the SQLite file. It is empty if PostgreSQL is used.
	Path string `yaml:"path"`
	// URLEnv names the variable that holds a PostgreSQL URL.
	URLEnv string `yaml:"url_env"`
	// URLFile names the file that holds a PostgreSQL URL.
	URLFile string `yaml:"url_file"`
	// Retention is how long runs are kept. It is at least the policy's window.
	Retention time.Duration `yaml:"retention"`
}

// URL returns where the PostgreSQL URL is kept. With SQLite none is given.
func (s State) URL() Secret { return Secret{Key: "url", Env: s.URLEnv, File: s.URLFile} }

func (s *State) check(check setting.Checker, window time.Duration, retentionGiven bool) {
	switch {
	case s.URL().Given() && s.Path != "":
		check.Errorf("path", "names an SQLite file, but a PostgreSQL URL is set too; keep one of the two")
	case strings.Contains(s.Path, "://"):
		check.Errorf("path", "takes the path of an SQLite file; for PostgreSQL, put the URL in a variable and name that with url_env")
	case !s.URL().Given():
		s.Path = check.Path(cmp.Or(s.Path, "dejabug.db"))
	}

	if !retentionGiven {
		s.Retention = max(defaultRetention, window)
	} else if s.Retention < window {
		check.Errorf("retention", "is shorter than policy.window, so runs that still count would be dropped; raise it")
	}
}
