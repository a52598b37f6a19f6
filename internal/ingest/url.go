package ingest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/ci"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
)

// ErrUnknownURL is the error for an address that is no run's page.
var ErrUnknownURL = errors.New("this is no page of a Prow, GitHub Actions, GitLab or Jenkins run; give the address of a job or build, or download the log and give the file")

// URL reads the run at a page, through the first of the sources that owns it,
// else as the address's shape suggests. For a page of several jobs it reads the
// newest that failed, and names the other failed ones in warnings.
func URL(ctx context.Context, f *fingerprint.Fingerprinter, address string, sources []config.Source) (model.Outcome, []string, error) {
	page, err := url.Parse(strings.TrimSpace(address))
	if err != nil || page.Host == "" {
		return model.Outcome{}, nil, ErrUnknownURL
	}
	page.User = nil
	if guess, ok := ci.Guess(page); ok {
		sources = append(slices.Clip(sources), guess)
	}
	var skipped []string
	for _, c := range sources {
		source, r, err := connect(f, c, 0)
		if err != nil { // It may well not be the page's source.
			skipped = append(skipped, fmt.Sprintf("source %s was not tried: %v", c.Name, err))
			continue
		}
		entries, err := source.Find(ctx, page)
		if errors.Is(err, ci.ErrForeign) || err != nil && c.Type == "dir" {
			continue
		}
		if len(entries) == 0 && (err == nil || errors.Is(err, ci.ErrGone)) {
			if outcome, warnings, ok := r.explainLog(ctx, c, source, page); ok {
				return outcome, r.warnings(append(warnings, skipped...)), nil
			}
		}
		var outcome model.Outcome
		var warnings []string
		if err == nil {
			outcome, warnings, err = r.explain(ctx, c, source, entries)
		}
		if (errors.Is(err, ci.ErrDenied) || errors.Is(err, ci.ErrGone)) && len(c.Secrets()) == 0 {
			err = fmt.Errorf("%w; if the run needs a login, set GITHUB_TOKEN for github.com or GITLAB_TOKEN for gitlab.com, or give a config with its source", err)
		}
		return outcome, r.warnings(append(warnings, skipped...)), r.err(ci.Advise(c, err))
	}
	return model.Outcome{}, skipped, ErrUnknownURL
}

// explainLog reads the log at a page that has no finished run on record, such as a build that hangs.
func (r *reader) explainLog(ctx context.Context, c config.Source, source ci.Source, page *url.URL) (_ model.Outcome, warnings []string, ok bool) {
	finder, ok := source.(ci.LogFinder)
	if !ok {
		return model.Outcome{}, nil, false
	}
	log, ok := finder.FindLog(page)
	if !ok {
		return model.Outcome{}, nil, false
	}
	h, err := r.readFiles(ctx, ci.Contents{Run: model.Run{Name: path.Base(page.Path), URL: page.String()}, Files: []ci.File{log}}, true)
	if err != nil || h.lost {
		return model.Outcome{}, nil, false
	}
	return r.outcomes(ctx, h, c.Name, page.Path)[0], append(h.Warnings, "no finished run is on record at this address, so only its log was read, as far as it goes"), true
}

func (r *reader) explain(ctx context.Context, c config.Source, source ci.Source, entries []ci.Entry) (model.Outcome, []string, error) {
	if len(entries) == 0 {
		return model.Outcome{}, nil, errors.New("no finished run is at this address; check it, or try again when the run has ended")
	}
	var warnings []string
	failed := slices.DeleteFunc(slices.Clone(entries), func(e ci.Entry) bool { return e.Run.Result != model.Failed })
	if len(failed) > 0 {
		entries = failed
		for _, other := range failed[1:] {
			warnings = append(warnings, fmt.Sprintf("%s failed too: %s", other.Run.Job, r.run(other.Run).URL))
		}
	}
	h, err := r.fetch(ctx, source, Task{Entry: entries[0], Sample: true})
	if err != nil {
		return model.Outcome{}, warnings, err
	}
	outcome := r.outcomes(ctx, h, c.Name, model.PathID(c.Name, entries[0].Name))[0]
	if outcome.Run.Result == model.Aborted {
		warnings = append(warnings, "the run was cancelled, so its log was not read")
	}
	return outcome, append(warnings, h.Warnings...), nil
}
