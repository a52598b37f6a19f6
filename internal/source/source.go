// Package source finds runs where CI systems keep them, and opens their files.
//
// A source keeps no state and reads no log itself. It works in three steps,
// from cheap to expensive: List names all that there is, Expand turns a listed
// group (a pipeline, say) into its finished runs, and Open gives one run's files.
// Package ingest decides which entries are worth the next step.
//
// Each CI system has a file that holds its options, its [system] and its
// [Source]. CONTRIBUTING.md says how to add one.
package source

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
	// the source's own, it returns ErrOtherSource and makes no request.
	Find(ctx context.Context, page *url.URL) ([]Entry, error)
}

// A LogFinder is a source that can tell a log's address from its page's, with
// no record of the run. Ask it only for a page that Find says is its own.
type LogFinder interface {
	FindLog(page *url.URL) (File, bool)
}

// An Env holds what a source needs beyond its config.
type Env struct {
	// Redact cleans log text that an entry carries, since entries may be queued.
	Redact func(string) string
	// Warn is told of each field of the service's replies that had to be left out. It must be safe for concurrent use.
	Warn func(string)
	// Timeout is how long a silent server is waited for, and sets the pace of retries. Zero takes the default.
	Timeout time.Duration
}

// A Query bounds a listing.
type Query struct {
	Since, Now time.Time
	// NewestOnly says that a few of the newest entries are enough.
	NewestOnly bool
	// Marks are those of the last listing whose entries were all saved, if any.
	Marks map[string]string
	// Saved, if set, reports whether an entry is on record with this stamp. A source may list such a one as Unchanged.
	Saved func(name, stamp string) bool
}

// A Listing is what a source or a group holds.
type Listing struct {
	Entries []Entry
	// Unchanged names the entries that are left out, since they are [Query.Saved].
	Unchanged []string
	// Unfinished is set for a group that may yet get more runs.
	Unfinished bool
	// Marks are positions from which a later listing can resume. They are only a hint.
	Marks    map[string]string
	Warnings []string
}

func (l *Listing) warnf(format string, args ...any) {
	l.Warnings = append(l.Warnings, fmt.Sprintf(format, args...))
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
	// Ref is the source's own reference to the run's files.
	Ref json.RawMessage `json:"ref,omitempty"`
}

// Contents are a run's metadata, which is untrusted, and its files.
type Contents struct {
	// Run lacks a result or a time where the logs must give them.
	Run model.Run
	// NoMetadata is set where nothing but the layout says that the files are one run.
	NoMetadata bool
	Files      []File
	// LogPending is set where a missing log may yet arrive.
	LogPending bool
	// MayHaveTimedOut is set for an aborted run of which only the log can say whether its time limit stopped it.
	MayHaveTimedOut bool
	Warnings        []string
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
	// breaks off. It returns ErrNotFound for a file that does not exist.
	Read func(ctx context.Context, use func(io.Reader) error) error
}

// Errors that callers tell apart.
var (
	ErrOtherSource = errors.New("the address belongs to no run of this source")
	ErrNotFound    = errors.New("not found")
	// ErrExpired is an ErrNotFound that the service says is permanent.
	ErrExpired = fmt.Errorf("expired, so %w", ErrNotFound)
	// ErrMalformed is an error in a file's bytes, which no retry can fix.
	ErrMalformed = errors.New("not read")
	ErrDenied    = errors.New("access denied")
)

// ungrouped is embedded by the sources that list runs, never groups.
type ungrouped struct{}

func (ungrouped) Expand(_ context.Context, e Entry) (Listing, error) {
	return Listing{Entries: []Entry{e}}, nil
}

// Digest returns a short hash of the values, fit for a stamp.
func Digest(values ...any) string {
	sum := sha256.Sum256(marshal(values))
	return hex.EncodeToString(sum[:10])
}

// marshal encodes one of our own plain values, which cannot fail.
func marshal(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// A pathRef is the Ref of a run whose files lie below one path.
type pathRef struct {
	Path string `json:"path"`
}

func refOf[T any](e Entry) (ref T, err error) {
	if err := json.Unmarshal(e.Ref, &ref); err != nil {
		return ref, fmt.Errorf("entry %s is not of this source: %w", e.Name, err)
	}
	return ref, nil
}
