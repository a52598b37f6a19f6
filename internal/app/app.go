// Package app turns a config into the parts that commands work with.
package app

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/reconcile"
	"github.com/dejabug/dejabug/internal/triage"
	"github.com/dejabug/dejabug/state"
	"github.com/dejabug/dejabug/trackers"
)

// An App is a config with its database open. It is safe for concurrent use.
type App struct {
	Config *config.Config
	Store  *state.Store

	mu      sync.Mutex
	secrets []string
	tools   Tools

	// latest is the last history that was made, from facts. reading is held while the next one is.
	latest  *cachedHistory
	facts   state.FactsCache
	reading chan struct{}
}

// Tools are the pure parts, set up as the config says.
type Tools struct {
	Policy        model.Policy
	Fingerprinter *fingerprint.Fingerprinter
	Planner       *triage.Planner
}

// Open opens the config's database.
func Open(ctx context.Context, c *config.Config) (*App, error) { return open(ctx, c, state.Open) }

// OpenScratch is Open on a copy of the database, which is dropped at the end.
func OpenScratch(ctx context.Context, c *config.Config) (*App, error) {
	return open(ctx, c, state.Scratch)
}

func open(ctx context.Context, c *config.Config, how func(context.Context, state.Config) (*state.Store, error)) (*App, error) {
	where, err := Database(c)
	if err != nil {
		return nil, err
	}
	store, err := how(ctx, where)
	if err != nil {
		return nil, err
	}
	return &App{Config: c, Store: store, reading: make(chan struct{}, 1)}, nil
}

// Database says where a config's database is.
func Database(c *config.Config) (state.Config, error) {
	url, err := c.State.URL().Read()
	if err != nil {
		return state.Config{}, fmt.Errorf("state: %w", err)
	}
	return state.Config{Path: c.State.Path, URL: url}, nil
}

// Close closes the database.
func (a *App) Close() error { return a.Store.Close() }

// Tools reads the secrets again, so that a rotated one is redacted too.
func (a *App) Tools() (Tools, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	known := len(a.secrets)
	for _, s := range a.Config.Secrets() {
		// Whatever needs a secret that cannot be read says so itself.
		if value, err := s.Read(); err == nil && value != "" && !slices.Contains(a.secrets, value) {
			a.secrets = append(a.secrets, value)
		}
	}
	if a.tools.Planner != nil && len(a.secrets) == known {
		return a.tools, nil
	}
	// Old values still appear in old logs. The bound is for tokens that rotate by the hour.
	const maxSecrets = 200
	a.secrets = a.secrets[max(0, len(a.secrets)-maxSecrets):]
	rules, policy := a.Config.Rules(), a.Config.Policy()
	rules.Secrets = slices.Clone(a.secrets)
	for _, t := range a.Config.Trackers {
		if t.Type == trackers.Jira {
			policy.EditsNotify = append(policy.EditsNotify, t.Name)
		} else {
			policy.AssignOwners = append(policy.AssignOwners, t.Name)
		}
	}
	f, err := fingerprint.New(rules)
	if err != nil {
		return Tools{}, err
	}
	planner, err := triage.NewPlanner(policy, f)
	if err != nil {
		return Tools{}, err
	}
	a.tools = Tools{policy, f, planner}
	return a.tools, nil
}

// Tracker opens a tracker with its secrets as they are now.
func (a *App) Tracker(name string) (*trackers.Tracker, error) {
	at := slices.IndexFunc(a.Config.Trackers, func(t config.Tracker) bool { return t.Name == name })
	if at < 0 {
		return nil, fmt.Errorf("the config has no tracker named %q", name)
	}
	c, err := a.Config.Trackers[at].Resolve(a.Config.Instance)
	if err != nil {
		return nil, err
	}
	return trackers.Open(c)
}

// Targets opens every tracker for one cycle.
func (a *App) Targets() []reconcile.Target {
	targets := make([]reconcile.Target, len(a.Config.Trackers))
	for i, c := range a.Config.Trackers {
		t := reconcile.Target{Name: c.Name, Place: c.Place(), ListAll: c.Type == trackers.Local}
		if tracker, err := a.Tracker(c.Name); err != nil {
			t.Err = err
		} else {
			t.Tracker = tracker
		}
		// The config holds no secret, and what cannot be encoded only leaves the digest as it is.
		settings, _ := json.Marshal([]any{c, a.Config.Policy().Routes})
		sum := sha256.Sum256(settings)
		t.Settings = hex.EncodeToString(sum[:8])
		targets[i] = t
	}
	return targets
}
