package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/setting"
)

const (
	// searchTimeouts stretches the timeout, since the server sends nothing until it has searched all that it holds.
	searchTimeouts = 6
	// maxSearchBytes is the most that the server can be asked to match. Its default is a fifth of that.
	maxSearchBytes = 100 << 20
	snowflakeEpoch = 1288834974657
)

// SearchOptions are the keys of a ci-search source.
type SearchOptions struct {
	// Queries holds ci-search's regular expressions.
	Queries []string `yaml:"queries"`
}

var searchSystem = system{
	name: "ci-search", options: SearchOptions{}, shared: remoteKeys,
	check: checkSearch, open: openSearch,
	access: "the server wants a login; give a bearer token with token_env",
}

func checkSearch(c *Config, check setting.Checker) {
	check.Require("url", c.URL != "", "https://search.example.com")
	check.Require("queries", len(c.Queries) > 0, `["leaderelection lost"]`)
	for _, query := range c.Queries {
		if _, err := regexp.Compile(query); err != nil {
			check.Errorf("queries", `%v; put \ before a character that is meant literally`, err)
		} else if strings.TrimSpace(query) == "" {
			check.Errorf("queries", "a query is empty; remove it")
		}
	}
}

// A search asks OpenShift's ci-search. Its runs are only matches, with a few lines each.
type search struct {
	ungrouped
	*client
}

type searchMatch struct {
	Name, Filename, URL string
	Context             anyText
	LastModified        time.Time
}

type searchRef struct {
	// Text holds the matched lines, redacted.
	Text string `json:"text"`
	// Seen stands in for a file's time, where the lines must date the run.
	Seen time.Time `json:"seen"`
}

func openSearch(c Config, env Env) (Source, error) {
	env.Timeout = cmp.Or(env.Timeout, defaultTimeout) * searchTimeouts
	api, err := newClient(c, env, httpclient.Credential{})
	if err != nil {
		return nil, err
	}
	api.backoff /= searchTimeouts
	api.maxReply, api.finalStatus = maxSearchBytes, http.StatusInternalServerError // It answers 500 to a search that matches too much.
	return &search{client: api}, nil
}

// List fails whole if one query does, since a run's entry is made of all queries' matches.
func (s *search) List(ctx context.Context, q Query) (Listing, error) {
	byRun := map[string][]searchMatch{}
	for _, query := range s.config.Queries {
		matches, err := s.ask(ctx, query, q)
		if status, ok := errors.AsType[*statusError](err); ok && status.code == s.finalStatus {
			err = fmt.Errorf("%w; if it matches too much, narrow the query or jobs, or shorten the window", err)
		}
		if err != nil {
			return Listing{}, fmt.Errorf("search for %q: %w", query, err)
		}
		for _, m := range matches {
			id, _ := Canonical(m.URL)
			fill(&m.Name, path.Base(path.Dir(id)))
			if id != "" && m.Filename != "bug" && m.Filename != "issue" && glob.MatchName(s.config.Jobs, m.Name) {
				byRun[id] = append(byRun[id], m)
			}
		}
	}
	var l Listing
	for _, id := range slices.Sorted(maps.Keys(byRun)) {
		l.Entries = append(l.Entries, s.entry(id, byRun[id], q))
	}
	return l, nil
}

func (s *search) ask(ctx context.Context, query string, q Query) (matches []searchMatch, err error) {
	// Ages count from the server's clock, whatever the policy's says.
	hours := max(math.Ceil(time.Since(q.Since).Hours()-0.01), 1)
	if q.NewestOnly {
		hours = min(hours, 24)
	}
	include, exclude := glob.Regexps(s.config.Jobs)
	form := parameters("search", query, "type", "all", "maxAge", fmt.Sprintf("%.0fh", hours), "context", "1", "maxMatches", "5",
		"name", include, "excludeName", exclude, "maxBytes", strconv.Itoa(maxSearchBytes))
	var byURL map[string]map[string][]searchMatch
	if _, err = s.getJSON(ctx, "/search", form, &byURL); errors.Is(err, ErrNotFound) {
		var reply struct {
			Results map[string]struct{ Matches []searchMatch }
		}
		_, err = s.getJSON(ctx, "/v2/search", form, &reply, "results")
		for _, result := range reply.Results {
			matches = append(matches, result.Matches...)
		}
	}
	for address, byQuery := range byURL {
		for _, found := range byQuery {
			for _, m := range found {
				m.URL = address
				matches = append(matches, m)
			}
		}
	}
	return matches, err
}

func (s *search) entry(id string, matches []searchMatch, q Query) Entry {
	var blocks []string
	for _, m := range matches {
		blocks = append(blocks, m.Context.Text+"\n")
	}
	slices.Sort(blocks) // The reply has no set order, and the stamp needs one.
	text := s.redact(strings.Join(slices.Compact(blocks), "\n"))
	m := slices.MinFunc(matches, func(a, b searchMatch) int { return strings.Compare(a.URL, b.URL) })
	run := model.Run{Name: path.Base(id), Job: m.Name, Result: model.Failed, URL: m.URL, MatchOnly: true, Finished: m.LastModified}
	if n, err := strconv.ParseInt(run.Name, 10, 64); err == nil && len(run.Name) == snowflakeDigits {
		// The search found the run within its age limit, so an ID that says otherwise does not encode a time.
		if at := time.UnixMilli(n>>22 + snowflakeEpoch); at.After(q.Since.Add(-24*time.Hour)) && at.Before(time.Now()) {
			run.Started = at
		}
	}
	run.Change = prowPull(id)
	return Entry{Name: s.redact(id), Stamp: Digest(text), Run: run, Ref: marshal(searchRef{text, q.Now})}
}

func (s *search) Open(_ context.Context, e Entry) (Contents, error) {
	ref, err := refOf[searchRef](e)
	file := memoryFile("matches", []byte(ref.Text))
	file.Time = ref.Seen
	return Contents{Run: e.Run, Files: []File{file}}, err
}

// Find owns no page: a match links to the CI system that ran it.
func (s *search) Find(context.Context, *url.URL) ([]Entry, error) { return nil, ErrOtherSource }
