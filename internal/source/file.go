package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/dejabug/dejabug/internal/model"
)

// LocalFile returns the file at a path. Its errors leave out the path, which every caller names itself.
func LocalFile(name string) File {
	f := File{Name: name, Local: true, Report: isReport(name)}
	if info, err := os.Stat(name); err == nil {
		f.Time = info.ModTime().UTC()
	}
	f.Read = func(_ context.Context, use func(io.Reader) error) error {
		r, err := os.Open(name)
		if err != nil {
			return fmt.Errorf("cannot be read: %w", withoutPath(err))
		}
		defer func() { _ = r.Close() }()
		return use(r)
	}
	return f
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func isReport(name string) bool {
	return strings.HasSuffix(model.UnpackedName(strings.ToLower(name)), ".xml")
}

// isAuxiliary reports whether a file describes a run or folder, and is not a log.
func isAuxiliary(name string) bool {
	switch name = model.UnpackedName(path.Base(name)); name {
	case "latest-build.txt", "podinfo.json", "clone-records.json", "sidecar-logs.json", "prowjob_junit.xml", "Thumbs.db", "desktop.ini":
		return true
	}
	return metadataReaders[name] != nil
}

// IsLog reports whether a dir source reads a file of this name as a log or report.
func IsLog(name string) bool { return !isHidden(name) && !isAuxiliary(name) }

// StreamFile returns a file that can be read once.
func StreamFile(name string, r io.Reader) File {
	read := func(_ context.Context, use func(io.Reader) error) error { return use(r) }
	return File{Name: name, Report: isReport(name), Read: read}
}

// memoryFile returns a file whose content is at hand.
func memoryFile(name string, content []byte) File {
	return File{Name: name, Report: isReport(name), Read: func(_ context.Context, use func(io.Reader) error) error {
		return use(bytes.NewReader(content))
	}}
}
