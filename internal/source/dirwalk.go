package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dejabug/dejabug/internal/model"
)

// A node is a file or folder below a dir source's root.
type node struct {
	// path is relative to the root, with slashes.
	path     string
	size     int64
	time     int64 // in nanoseconds since 1970
	mode     fs.FileMode
	children []*node
	// isRun is set for a folder that says it is a run, and containsRuns for another that has runs below it.
	isRun, containsRuns bool
}

// findRuns marks the runs from n down. Prow's layout says that a folder is
// one too, for the steps under artifacts have a finished.json of their own.
func (n *node) findRuns() {
	var hasLog, hasArtifacts bool
	for _, c := range n.children {
		switch model.UnpackedName(path.Base(c.path)) {
		case "run.json", "started.json", "finished.json":
			n.isRun = true
		case "build-log.txt":
			hasLog = true
		case "artifacts":
			hasArtifacts = true
		}
	}
	if n.isRun = n.isRun || hasLog && hasArtifacts; n.isRun {
		return
	}
	for _, c := range n.children {
		c.findRuns()
		n.containsRuns = n.containsRuns || c.isRun || c.containsRuns
	}
}

// appendFiles appends n if it is a file, else all files below it.
func (n *node) appendFiles(files []*node) []*node {
	if !n.mode.IsDir() {
		return append(files, n)
	}
	for _, c := range n.children {
		files = c.appendFiles(files)
	}
	return files
}

func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || name == "__MACOSX" || name == "lost+found"
}

type walker struct {
	realRoot  string
	operators bool
	// workers walk folders in parallel.
	workers errgroup.Group

	mu       sync.Mutex
	warnings []string
}

// walk returns the tree at root, sorted by name. Only a root that cannot be read is an error.
// operators says that the root is the operator's own folder, and not one that a job has filled.
func walk(ctx context.Context, root string, operators bool) (*node, []string, error) {
	w := walker{realRoot: realPath(root), operators: operators}
	top := &node{path: ".", mode: fs.ModeDir}
	w.workers.SetLimit(runtime.GOMAXPROCS(0))
	if err := errors.Join(withoutPath(w.descend(ctx, top, filepath.Clean(root))), w.workers.Wait()); err != nil {
		return nil, nil, fmt.Errorf("read the folder %s: %w", root, err)
	}
	top.findRuns()
	slices.Sort(w.warnings)
	return top, w.warnings, ctx.Err()
}

func (w *walker) descend(ctx context.Context, folder *node, name string) error {
	entries, err := os.ReadDir(name)
	for _, entry := range entries {
		if isHidden(entry.Name()) || ctx.Err() != nil {
			continue
		}
		n := &node{path: path.Join(folder.path, entry.Name())}
		local := filepath.Join(name, entry.Name())
		if entry.Type()&fs.ModeSymlink != 0 && !w.follows(local, w.operators && folder.path == ".") {
			continue
		}
		if n.mode = entry.Type(); !n.mode.IsDir() {
			info, err := os.Stat(local)
			if err != nil {
				w.warn(local, "cannot be read: %v", withoutPath(err))
				continue
			}
			n.size, n.time, n.mode = info.Size(), info.ModTime().UnixNano(), info.Mode()
		}
		if n.mode.IsDir() {
			w.enter(ctx, n, local)
		} else if !n.mode.IsRegular() { // a pipe would block for ever
			w.warn(local, "not read, since it is no regular file")
			continue
		}
		folder.children = append(folder.children, n)
	}
	return err
}

// enter walks a folder, or leaves it to a worker.
func (w *walker) enter(ctx context.Context, folder *node, local string) {
	read := func() error {
		if err := w.descend(ctx, folder, local); err != nil {
			w.warn(local, "cannot be read: %v", withoutPath(err))
		}
		return nil
	}
	if !w.workers.TryGo(read) {
		_ = read() // It only warns.
	}
}

// follows reports whether to follow a symbolic link. One directly in the root
// is the operator's. One further down may have come out of a run's artifacts,
// and must not lead us to the machine's own files.
func (w *walker) follows(link string, inRoot bool) bool {
	target := realPath(link)
	if target == "" {
		return true // dangling, which the caller reports
	}
	rel, err := filepath.Rel(w.realRoot, target)
	if err == nil && filepath.IsLocal(rel) {
		// A second name, such as "latest", would count a run twice. A Kubernetes
		// volume, though, keeps the only copy in a hidden folder.
		return inRoot && rel != "." && isHidden(rel)
	}
	if up, err := filepath.Rel(target, w.realRoot); !inRoot || err == nil && filepath.IsLocal(up) {
		w.warn(link, "not read, since it is a link that leads out of the folder")
		return false
	}
	return true
}

func (w *walker) warn(local, format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.warnings = append(w.warnings, local+": "+fmt.Sprintf(format, args...))
}

// realPath returns an absolute path without links, or "" if there is none.
func realPath(name string) string {
	abs, err := filepath.Abs(name)
	if err != nil {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(abs)
	return resolved
}
