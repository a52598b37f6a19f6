package config

import (
	"cmp"
	"slices"

	"github.com/robfig/cron/v3"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/setting"
)

// The types of notifier.
const (
	SlackNotifier   = "slack"
	WebhookNotifier = "webhook"
)

// A Notifier is one entry of the notifiers list.
type Notifier struct {
	// Name is what routes and warnings call the notifier; its type if left out.
	Name string `yaml:"name"`
	// Type is slack or webhook.
	Type string `yaml:"type"`
	// URL is a webhook's address, if that is no secret.
	URL string `yaml:"url"`
	// URLEnv names the variable that holds the address.
	URLEnv string `yaml:"url_env"`
	// URLFile names the file that holds the address.
	URLFile string `yaml:"url_file"`
	// SecretEnv names the variable that holds a webhook's signing secret.
	SecretEnv string `yaml:"secret_env"`
	// SecretFile names the file that holds a webhook's signing secret.
	SecretFile string `yaml:"secret_file"`
	// Events lists those that it gets: issue.filed, issue.reopened, outage, quarantine.expiring and digest; all if left out.
	Events []string `yaml:"events"`
	// Digest says when the digest is due: a cron line, in UTC unless it starts with CRON_TZ=.
	Digest string `yaml:"digest"`
	// AllBugs gives it every bug, whatever the routes say.
	AllBugs bool `yaml:"all_bugs"`
	// LinksOnly keeps all log text out of its messages.
	LinksOnly bool `yaml:"links_only"`
	// CAFile holds certificates to trust beside the system's.
	CAFile string `yaml:"ca_file"`
	// Proxy overrides HTTPS_PROXY and the related variables.
	Proxy string `yaml:"proxy"`

	digest cron.Schedule
	// routed is set if some route names it.
	routed bool
}

// SecretURL returns where the address is kept, unless URL gives it.
func (n *Notifier) SecretURL() Secret { return Secret{Key: "url", Env: n.URLEnv, File: n.URLFile} }

// Secret returns where a webhook's signing secret is kept.
func (n *Notifier) Secret() Secret {
	return Secret{Key: "secret", Env: n.SecretEnv, File: n.SecretFile}
}

// DigestSchedule returns the parsed Digest.
func (n *Notifier) DigestSchedule() cron.Schedule { return n.digest }

// Wants reports whether it gets events of this type.
func (n *Notifier) Wants(event model.EventType) bool { return slices.Contains(n.Events, string(event)) }

// Covers reports whether it gets the bugs of a route, which may be nil.
// The bugs for which no route names any notifier go to those that no route names.
func (n *Notifier) Covers(r *model.Route) bool {
	if r == nil || r.Notify == nil {
		return n.AllBugs || !n.routed
	}
	return n.AllBugs || slices.Contains(r.Notify, n.Name)
}

func (c *Config) checkNotifiers(check setting.Checker) {
	names := checkNamed(check, "notifiers", c.Notifiers, (*Notifier).check, func(n *Notifier) string { return n.Name })
	for i := range c.Notifiers {
		n := &c.Notifiers[i]
		n.routed = slices.ContainsFunc(c.Routes, func(r route) bool { return slices.Contains(r.Notify, n.Name) })
		// A message may name the bugs of any tracker.
		n.LinksOnly = n.LinksOnly || slices.ContainsFunc(c.Trackers, func(t Tracker) bool { return t.LinksOnly })
		same := func(other Notifier) bool { return other.URL == n.URL && other.SecretURL() == n.SecretURL() }
		if (n.URL != "" || n.SecretURL().Given()) && slices.ContainsFunc(c.Notifiers[:i], same) {
			check.In(setting.Index("notifiers", i)).Errorf("",
				"an earlier entry has the same address, which could get a message twice; join the two")
		}
	}
	for i, r := range c.Routes {
		route := check.In(setting.Index("routes", i))
		for j, name := range r.Notify {
			if !slices.Contains(names, name) {
				route.Errorf(setting.Index("notify", j), "no entry of notifiers has this name; %s", choose(name, names))
			}
		}
	}
}

func (n *Notifier) check(check setting.Checker) {
	const common = "name type url_env url_file events digest all_bugs links_only ca_file proxy "
	n.Name = cmp.Or(n.Name, n.Type)
	switch n.Type {
	case SlackNotifier:
		check.AllowOnly(*n, common+"url", "slack notifier")
		if n.URL != "" {
			check.Errorf("url", "a Slack webhook's address is a secret; use url_env or url_file")
		} else {
			check.Require("url_env", n.SecretURL().Given(), "SLACK_WEBHOOK_URL")
		}
	case WebhookNotifier:
		check.Require("url", n.URL != "" || n.SecretURL().Given(), "https://hooks.example.com/dejabug")
		check.Require("secret_env", n.Secret().Given(), "DEJABUG_WEBHOOK_SECRET")
		if _, err := httpclient.ParseBase(n.URL); n.URL != "" && err != nil {
			check.Errorf("url", "must be a web address without a login, ? or #; put one that holds a secret in url_env or url_file")
		} else if n.URL != "" && n.SecretURL().Given() {
			check.Errorf("url", "url_env or url_file is set too; keep one")
		}
	default:
		check.Errorf("type", "must be %s or %s", SlackNotifier, WebhookNotifier)
	}
	if _, err := httpclient.ParseProxy(n.Proxy); n.Proxy != "" && err != nil {
		check.Errorf("proxy", "%v", err)
	}
	n.checkEvents(check)
}

func (n *Notifier) checkEvents(check setting.Checker) {
	var all []string
	for _, event := range model.EventTypes {
		all = append(all, string(event))
	}
	for i, event := range n.Events {
		if !slices.Contains(all, event) {
			check.Errorf(setting.Index("events", i), "is no event; %s", choose(event, all))
		}
	}
	if n.Events == nil {
		n.Events = all
	}
	if n.Digest != "" && !n.Wants(model.WeeklyDigest) {
		check.Errorf("digest", "has no effect, since events leaves out digest")
	}
	var err error
	n.digest, err = parseSchedule(cmp.Or(n.Digest, "0 9 * * MON"))
	// More than one digest a day, as "* 9 * * MON" would give, is surely a mistake.
	const star = 1 << 63 // how the library marks a "*"
	if spec, ok := n.digest.(*cron.SpecSchedule); err != nil || !ok || !isOneBit(spec.Minute&^star) || !isOneBit(spec.Hour&^star) {
		check.Errorf("digest", `must be a cron line with one minute and one hour, such as "0 9 * * MON" or "CRON_TZ=Europe/Paris 30 16 * * FRI"`)
	}
}

func isOneBit(set uint64) bool { return set&(set-1) == 0 }
