// Package ci finds runs where CI systems keep them, and opens their files.
//
// A source keeps no state and reads no log itself. It works in three steps,
// from cheap to dear: List names all that there is, Expand turns a listed group
// (a pipeline, say) into its finished runs, and Open gives one run's files.
// Package ingest decides which entries are worth the next step.
//
// To add a CI system, write one file that implements [Source] and add one line
// to the table of systems.
package ci

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// A Source is a CI system. Its methods are safe for concurrent use.
type Source interface {
	// List returns the entries since q.Since, newest first. With an error it
	// still returns those that it could find.
	List(ctx context.Context, q Query) (Listing, error)
	// Expand returns a group's finished runs, newest first.
	Expand(ctx context.Context, group Entry) (Listing, error)
	// Open returns a run's metadata and files.
	Open(ctx context.Context, e Entry) (Contents, error)
	// Find returns the finished runs at a page's address. If the page is not
	// the source's own, it returns ErrForeign and makes no request.
	Find(ctx context.Context, page *url.URL) ([]Entry, error)
}

// A LogFinder is a source that can tell a log's address from its page's, with
// no record of the run. Ask it only for a page that Find does not call foreign.
type LogFinder interface {
	FindLog(page *url.URL) (File, bool)
}

// Options hold what a source needs beyond its config.
type Options struct {
	// Redact cleans log text that an entry carries, since entries may be queued.
	Redact func(string) string
	// Timeout is how long a silent server is waited for, and sets the pace of retries. Zero takes the default.
	Timeout time.Duration
}

// A Query bounds a listing.
type Query struct {
	Since, Now time.Time
	// Glance says that a few of the newest entries are enough.
	Glance bool
	// Marks are those of the last listing whose entries were all saved, if any.
	Marks map[string]string
}

// A Listing is what a source or a group holds.
type Listing struct {
	Entries []Entry
	// Unfinished is set for a group that may yet get more runs.
	Unfinished bool
	// Marks let a later listing start further on. They are only a hint.
	Marks    map[string]string
	Warnings []string
}

// An Entry is a run, or a group of runs. It survives a trip through JSON and
// holds no secret.
type Entry struct {
	// Name is the entry's key within its source.
	Name string `json:"name"`
	// Stamp changes whenever the entry must be read again. It holds no space.
	Stamp string `json:"stamp"`
	Group bool   `json:"group,omitempty"`
	// Excluded is set for a run that the source's filters leave out.
	Excluded bool `json:"excluded,omitempty"`
	// Run is as much as is known so far.
	Run model.Run `json:"run"`
	// Ref is the source's own note of where the rest is.
	Ref json.RawMessage `json:"ref,omitempty"`
}

// Contents are a run's metadata, which is untrusted, and its files.
type Contents struct {
	// Run lacks a result or a time where the logs must give them.
	Run model.Run
	// Bare is set where nothing but the layout says that the files are one run.
	Bare  bool
	Files []File
	// Late is set where a missing log may yet arrive.
	Late     bool
	Warnings []string
	// Release, if set, frees what the files are read from.
	Release func()
}

// A File is a log or a test report.
type File struct {
	// Name is a name within the run; for a local file, a path that opens.
	Name  string
	Local bool
	// Time is when the file was written, if known.
	Time time.Time
	// Report is set for a test report, which is read for every passing run.
	Report bool
	// Read hands the content to use, and again from the start if a download
	// breaks off. It returns ErrGone for a file that does not exist.
	Read func(ctx context.Context, use func(io.Reader) error) error
}

// Errors that callers tell apart.
var (
	ErrForeign = errors.New("the address belongs to no run of this source")
	ErrGone    = errors.New("not found")
	// ErrExpired is an ErrGone that the service says is for good.
	ErrExpired = fmt.Errorf("expired, so %w", ErrGone)
	// ErrMalformed is a fault in a file's bytes, which no retry can cure.
	ErrMalformed = errors.New("not read")
	ErrDenied    = errors.New("access denied")
)

// A ThrottledError says that a service wants no request before a time that is too far off to wait for.
type ThrottledError struct{ Until time.Time }

func (e *ThrottledError) Error() string {
	return "rate limited until " + e.Until.UTC().Format(time.RFC3339)
}

// ungrouped is embedded by the sources that list runs, never groups.
type ungrouped struct{}

func (ungrouped) Expand(_ context.Context, e Entry) (Listing, error) {
	return Listing{Entries: []Entry{e}}, nil
}

// Digest returns a short hash of the values, fit for a stamp.
func Digest(values ...any) string {
	sum := sha256.Sum256(pack(values))
	return hex.EncodeToString(sum[:10])
}

// pack encodes one of our own plain values, which cannot fail.
func pack(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

func unpack[T any](e Entry) (ref T, err error) {
	if err := json.Unmarshal(e.Ref, &ref); err != nil {
		return ref, fmt.Errorf("entry %s is not of this source: %w", e.Name, err)
	}
	return ref, nil
}
