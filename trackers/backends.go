package trackers

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/trackers/internal/backend"
	"github.com/dejabug/dejabug/trackers/internal/content"
	"github.com/dejabug/dejabug/trackers/internal/github"
	"github.com/dejabug/dejabug/trackers/internal/jira"
	"github.com/dejabug/dejabug/trackers/internal/local"
	"github.com/dejabug/dejabug/trackers/internal/remote"
)

// The types of tracker.
const (
	GitHub = "github"
	Jira   = "jira"
	Local  = "local"
)

// backends opens each type of tracker. A new type is a package under internal
// that implements backend.Backend, and an entry here.
var backends = map[string]func(Config, remote.Options) (backend.Backend, error){
	GitHub: func(c Config, o remote.Options) (backend.Backend, error) {
		return github.New(github.Options{Options: o, Repo: c.Repo, IssueType: c.IssueType})
	},
	Jira: func(c Config, o remote.Options) (backend.Backend, error) {
		return jira.New(jira.Options{
			Options: o, Project: c.Project, Commanders: c.Commanders,
			IssueType: c.IssueType, Component: c.Component, Priority: c.Priority, Fields: c.Fields,
		})
	},
	Local: func(c Config, o remote.Options) (backend.Backend, error) { return local.New(o.Options, c.Path) },
}

func newBackend(c Config) (backend.Backend, error) {
	f := content.Format{Instance: c.Instance, LinksOnly: c.LinksOnly}
	var err error
	if f.TitleTemplate, err = content.ParseTemplate(c.TitleTemplate); err != nil {
		return nil, fmt.Errorf("title_template: %w", err)
	}
	if f.BodyTemplate, err = content.ParseTemplate(c.BodyTemplate); err != nil {
		return nil, fmt.Errorf("body_template: %w", err)
	}
	open, ok := backends[c.Type]
	if !ok {
		return nil, fmt.Errorf("%q is no type of tracker; use one of %s", c.Type, strings.Join(slices.Sorted(maps.Keys(backends)), ", "))
	}
	return open(c, remote.Options{
		Options: backend.Options{Name: c.Name, Format: f, Labels: c.Labels, Assignees: c.Assignees},
		Config: httpclient.Config{
			BaseURL: c.URL, CAFile: c.CAFile, Proxy: c.Proxy, Timeout: c.Timeout,
			Credential: httpclient.Credential{Token: c.Token, User: c.User, App: c.App},
		},
		Pace: c.Pace, FormerLogins: c.FormerLogins,
	})
}
