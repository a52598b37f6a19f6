package ci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/model"
)

// A dir is a folder of runs.
type dir struct {
	ungrouped
	root  string
	globs []string
}

// A dirRef names a run's files, relative to the root. The names are bytes,
// because JSON would mangle one that is not UTF-8.
type dirRef struct {
	Metadata [][]byte `json:"metadata,omitempty"`
	Logs     [][]byte `json:"logs,omitempty"`
}

func openDir(c config.Source, _ Options) (Source, error) {
	return &dir{root: c.Path, globs: c.Files}, nil
}

// List ignores the query: a folder's runs count whatever their age.
func (d *dir) List(ctx context.Context, _ Query) (Listing, error) {
	top, warnings, err := walk(ctx, d.root)
	if err != nil {
		return Listing{}, err
	}
	l := Listing{Warnings: warnings}
	if top.marked() {
		d.add(&l, top)
		return l, nil
	}
	for _, n := range top.children {
		if n.holdsRuns() {
			d.addTree(&l, n)
		} else {
			d.add(&l, n)
		}
	}
	return l, nil
}

// addTree lists the runs below a folder that is no run itself.
func (d *dir) addTree(l *Listing, tree *node) {
	for _, n := range tree.children {
		switch {
		case n.marked():
			d.add(l, n)
		case n.holdsRuns():
			d.addTree(l, n)
		case n.path != "pr-logs/directory" && !isBookkeeping(n.path) && len(n.files()) > 0:
			l.Warnings = append(l.Warnings, fmt.Sprintf("%s: not read, since it is in no run's folder; add a run.json there", d.local(n.path)))
		}
	}
}

func (d *dir) add(l *Listing, run *node) {
	var ref dirRef
	var state strings.Builder
	for _, f := range run.files() {
		name := strings.TrimPrefix(f.path, run.path+"/")
		switch {
		case f != run && metadataIndex(name) >= 0:
			ref.Metadata = append(ref.Metadata, []byte(f.path))
		case !isBookkeeping(name) && glob.MatchPath(d.globs, name):
			ref.Logs = append(ref.Logs, []byte(f.path))
		default:
			continue
		}
		fmt.Fprintf(&state, "%q %d %d %d\n", f.path, f.size, f.time.UnixNano(), f.mode)
	}
	if state.Len() == 0 {
		return
	}
	name := run.path
	if strings.ToValidUTF8(name, "") != name {
		name = url.PathEscape(name)
	}
	label := name
	if abs, err := filepath.Abs(d.root); name == "." && err == nil {
		label = filepath.Base(abs)
	}
	l.Entries = append(l.Entries, Entry{Name: name, Stamp: Digest(state.String()), Run: model.Run{Name: label}, Ref: pack(ref)})
}

func (d *dir) Open(_ context.Context, e Entry) (Contents, error) {
	ref, err := unpack[dirRef](e)
	if err != nil {
		return Contents{}, err
	}
	c := Contents{Run: e.Run, Bare: len(ref.Metadata) == 0}
	slices.SortFunc(ref.Metadata, func(a, b []byte) int {
		return metadataIndex(path.Base(string(a))) - metadataIndex(path.Base(string(b)))
	})
	var written time.Time
	for _, name := range ref.Metadata {
		file := LocalFile(d.local(string(name)))
		read := metadataFiles[metadataIndex(path.Base(string(name)))].read
		if err := readLocal(file.Name, func(r io.Reader) error { return read(r, &c.Run) }); err != nil {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %v", file.Name, err))
		}
		written = file.Time
	}
	for _, name := range ref.Logs {
		c.Files = append(c.Files, LocalFile(d.local(string(name))))
	}
	if len(c.Files) == 0 {
		fill(&c.Run.Started, c.Run.Finished, written)
	}
	return c, nil
}

func (d *dir) Find(ctx context.Context, page *url.URL) ([]Entry, error) {
	want, _ := Canonical(page.String())
	l, err := d.List(ctx, Query{})
	if err != nil {
		return nil, err
	}
	for _, e := range l.Entries {
		c, err := d.Open(ctx, e)
		if id, _ := Canonical(c.Run.URL); err == nil && id != "" && id == want {
			return []Entry{e}, nil
		}
	}
	return nil, ErrForeign
}

func (d *dir) local(name string) string { return filepath.Join(d.root, filepath.FromSlash(name)) }

// LocalFile returns the file at a path.
func LocalFile(name string) File {
	f := File{Name: name, Local: true, Report: isReport(name)}
	if info, err := os.Stat(name); err == nil {
		f.Time = info.ModTime().UTC()
	}
	f.Read = func(_ context.Context, use func(io.Reader) error) error { return readLocal(name, use) }
	return f
}

// readLocal's error leaves out the path, which every caller names itself.
func readLocal(name string, use func(io.Reader) error) error {
	f, err := os.Open(name)
	if err != nil {
		return fmt.Errorf("cannot be read: %w", withoutPath(err))
	}
	defer func() { _ = f.Close() }()
	return use(f)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func isReport(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".xml")
}

func metadataIndex(name string) int {
	for i, f := range metadataFiles {
		if f.name == name {
			return i
		}
	}
	return -1
}

// isBookkeeping reports whether a file is about runs or folders, and no log.
func isBookkeeping(name string) bool {
	switch name = path.Base(name); name {
	case "latest-build.txt", "podinfo.json", "clone-records.json", "sidecar-logs.json", "prowjob_junit.xml", "Thumbs.db", "desktop.ini":
		return true
	}
	return metadataIndex(name) >= 0
}

// IsLog reports whether a dir source reads a file of this name as a log or report.
func IsLog(name string) bool { return !isHidden(name) && !isBookkeeping(name) }
