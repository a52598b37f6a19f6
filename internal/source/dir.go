package source

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/setting"
)

// DirOptions are the keys of a dir source.
type DirOptions struct {
	// Path is a dir source's folder.
	Path string `yaml:"path"`
}

var dirSystem = system{name: "dir", options: DirOptions{}, shared: "files", check: checkDir, open: openDir}

func checkDir(c *Config, check setting.Checker) {
	check.Require("path", c.Path != "", "logs")
	c.Path = check.Path(c.Path)
}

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

func openDir(c Config, _ Env) (Source, error) {
	return &dir{root: c.Path, globs: c.Files}, nil
}

// List ignores the query's times: a folder's runs count whatever their age.
func (d *dir) List(ctx context.Context, q Query) (Listing, error) {
	top, warnings, err := walk(ctx, d.root, true)
	if err != nil {
		return Listing{}, err
	}
	l := dirListing{d, Listing{Warnings: warnings}, q.Saved}
	if top.isRun {
		l.add(top)
		return l.Listing, nil
	}
	var strays []string
	for _, n := range top.children {
		if n.containsRuns {
			strays = append(strays, l.addTree(n)...)
		} else {
			l.add(n)
		}
	}
	if len(strays) > 0 {
		l.warnf("%s: not read, since it is in no run's folder; add a run.json there", humanize.FirstOf(strays))
	}
	return l.Listing, nil
}

// A dirListing is a listing that is being made.
type dirListing struct {
	*dir
	Listing
	// saved is [Query.Saved].
	saved func(name, stamp string) bool
}

// addTree lists the runs below a folder that is not a run itself, and returns the paths that belong to no run.
func (l *dirListing) addTree(tree *node) (strays []string) {
	for _, n := range tree.children {
		switch {
		case n.isRun:
			l.add(n)
		case n.containsRuns:
			strays = append(strays, l.addTree(n)...)
		case n.path != "pr-logs/directory" && !isAuxiliary(n.path) && len(n.appendFiles(nil)) > 0:
			strays = append(strays, l.local(n.path))
		}
	}
	return strays
}

func (l *dirListing) add(run *node) {
	var ref dirRef
	state, folder := make([]byte, 0, 512), run.path+"/"
	for _, f := range run.appendFiles(nil) {
		name := strings.TrimPrefix(f.path, folder)
		switch unpacked := model.UnpackedName(name); {
		case f != run && metadataReaders[unpacked] != nil:
			ref.Metadata = append(ref.Metadata, []byte(f.path))
		case !isAuxiliary(name) && glob.MatchPath(l.globs, name, unpacked):
			ref.Logs = append(ref.Logs, []byte(f.path))
		default:
			continue
		}
		state = fmt.Appendf(state, "%q %d %d %d\n", f.path, f.size, f.time, f.mode)
	}
	if len(state) == 0 {
		return
	}
	name, stamp := run.path, Digest(string(state))
	if !utf8.ValidString(name) {
		name = url.PathEscape(name)
	}
	if l.saved != nil && l.saved(name, stamp) {
		l.Unchanged = append(l.Unchanged, name)
		return
	}
	l.Entries = append(l.Entries, Entry{Name: name, Stamp: stamp, Run: model.Run{Name: l.label(name)}, Ref: marshal(ref)})
}

// label gives a root that is itself a run its folder's name.
func (d *dir) label(name string) string {
	if name == "." {
		if abs, err := filepath.Abs(d.root); err == nil {
			return filepath.Base(abs)
		}
	}
	return name
}

func (d *dir) Open(ctx context.Context, e Entry) (Contents, error) {
	ref, err := refOf[dirRef](e)
	if err != nil {
		return Contents{}, err
	}
	c := Contents{Run: e.Run, NoMetadata: len(ref.Metadata) == 0}
	slices.SortFunc(ref.Metadata, func(a, b []byte) int {
		return slices.Index(metadataOrder, metadataName(a)) - slices.Index(metadataOrder, metadataName(b))
	})
	var written time.Time
	for _, name := range ref.Metadata {
		file := LocalFile(d.local(string(name)))
		read := metadataReaders[metadataName(name)]
		if err := file.Read(ctx, func(r io.Reader) error { return read(r, &c.Run) }); err != nil {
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

func metadataName(file []byte) string { return model.UnpackedName(path.Base(string(file))) }

func (d *dir) Find(ctx context.Context, page *url.URL) ([]Entry, error) {
	want, _ := Canonical(page.String())
	l, err := d.List(ctx, Query{})
	if err != nil {
		return nil, err
	}
	var found []Entry
	for _, e := range l.Entries {
		c, err := d.Open(ctx, e)
		if id, _ := Canonical(c.Run.URL); err == nil && id != "" && id == want {
			e.Run = c.Run
			found = append(found, e)
		}
	}
	if len(found) == 0 {
		return nil, ErrOtherSource
	}
	return found, nil
}

func (d *dir) local(name string) string { return filepath.Join(d.root, filepath.FromSlash(name)) }
