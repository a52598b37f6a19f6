package trackers

import (
	"time"

	"github.com/dejabug/dejabug/internal/httpclient"
)

// An App is a GitHub App's installation.
type App = httpclient.App

// A Config describes a tracker, with its secrets read.
type Config struct {
	// Name is copied into each Issue and Comment.
	Name string
	// Type is GitHub, Jira or Local.
	Type string
	// Instance is part of each marker, so that two bots can share a tracker.
	// Empty means "default".
	Instance string

	// Repo is GitHub's "owner/name", Project is Jira's key, and Path is the local folder.
	Repo, Project, Path string
	// URL is GitHub's API root, used as given, or Jira's base address.
	URL string
	// User is the e-mail address of a Jira Cloud account. Without it, Token is a bearer token.
	User  string
	Token string
	// App logs in to GitHub in place of Token.
	App *App
	// CAFile holds certificates to trust beside the system's.
	CAFile string
	// Proxy overrides HTTPS_PROXY and the related variables.
	Proxy string
	// Timeout bounds each wait for the server. Zero means 30 seconds.
	Timeout time.Duration
	// Pace is the minimum time between two writes. Nil means a second, or no
	// pause where URL is a loopback address.
	Pace *time.Duration

	// Labels and Assignees go on each new issue. Jira takes the first assignee.
	Labels, Assignees []string
	// IssueType, Component, Priority and Fields go on each new Jira issue.
	// Fields maps a field's id to its value in JSON.
	IssueType, Component, Priority string
	Fields                         map[string]string
	// TitleTemplate and BodyTemplate are in the language of text/template.
	TitleTemplate, BodyTemplate string
	// LinksOnly keeps all log text out of the tracker.
	LinksOnly bool
	// Commanders lists the Jira account ids or user names that may give commands.
	Commanders []string
	// FormerLogins lists accounts that the bot has used before, whose markers stay trusted.
	FormerLogins []string
}
