package source

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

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
