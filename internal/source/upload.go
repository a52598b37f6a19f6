package source

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"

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

// StreamFile returns a file that can be read once.
func StreamFile(name string, r io.Reader) File {
	read := func(_ context.Context, use func(io.Reader) error) error { return use(r) }
	return File{Name: name, Report: isReport(name), Read: read}
}

// OneRun returns the files under the paths as those of one run, each once. A folder is read as a run's folder
// in a dir source is, with its metadata. A path that does not exist is an error that matches [os.ErrNotExist].
func OneRun(ctx context.Context, paths []string) (Contents, error) {
	var all Contents
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return Contents{}, err
		}
		if !info.IsDir() {
			all.Files = append(all.Files, LocalFile(filepath.Clean(path)))
			continue
		}
		c, err := folderRun(ctx, path)
		if err != nil {
			return Contents{}, err
		}
		if all.Run.Name == "" && !c.NoMetadata {
			all.Run = c.Run
		}
		all.Files, all.Warnings = append(all.Files, c.Files...), append(all.Warnings, c.Warnings...)
	}
	seen := map[string]bool{}
	all.Files = slices.DeleteFunc(all.Files, func(f File) bool {
		path := realPath(f.Name)
		again := seen[path] && path != ""
		seen[path] = true
		return again
	})
	return all, nil
}

func folderRun(ctx context.Context, root string) (Contents, error) {
	top, warnings, err := walk(ctx, root, false)
	if err != nil {
		return Contents{}, err
	}
	l := dirListing{dir: &dir{root: root}}
	if l.add(top); len(l.Entries) == 0 {
		return Contents{NoMetadata: true, Warnings: append(warnings, fmt.Sprintf("%s: the folder holds no log or report", root))}, nil
	}
	c, err := l.Open(ctx, l.Entries[0])
	c.Warnings = append(warnings, c.Warnings...)
	return c, err
}
