package source

import (
	"context"
	"net/url"

	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/setting"
)

var uploadSystem = system{
	name: "upload", options: struct{}{}, shared: "jobs branches",
	check: func(*Config, setting.Checker) {},
	open:  func(Config, Env) (Source, error) { return uploads{}, nil },
}

// uploads has nothing to list or open: a run is stored as it arrives, and its files are not kept.
type uploads struct{ ungrouped }

func (uploads) List(context.Context, Query) (Listing, error)    { return Listing{}, nil }
func (uploads) Open(context.Context, Entry) (Contents, error)   { return Contents{}, ErrExpired }
func (uploads) Find(context.Context, *url.URL) ([]Entry, error) { return nil, ErrOtherSource }

// Takes reports whether an upload source's filters admit a run.
func (c Config) Takes(job, branch string) bool {
	return glob.MatchName(c.Jobs, job) && glob.MatchName(c.Branches, branch)
}
