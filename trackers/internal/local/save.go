package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/backend"
)

// stage writes f under a hidden name in the folder, from where it can take its
// place in one step.
func (l *tracker) stage(f *file) (string, error) {
	tmp, err := os.CreateTemp(l.Path, ".dejabug-*.tmp")
	if err != nil {
		return "", err
	}
	_, err = tmp.WriteString(f.String())
	if err = errors.Join(err, tmp.Chmod(f.mode), tmp.Sync(), tmp.Close()); err != nil {
		return "", errors.Join(err, os.Remove(tmp.Name()))
	}
	return tmp.Name(), nil
}

// save replaces f's file, and returns the issue as it then is.
func (l *tracker) save(f *file) (model.Issue, error) {
	if f.Marker != nil {
		f.front.set("filed_as", f.ID)
	}
	tmp, err := l.stage(f)
	if err != nil {
		return model.Issue{}, err
	}
	if err := os.Rename(tmp, f.URL); err != nil {
		return model.Issue{}, errors.Join(err, os.Remove(tmp))
	}
	return l.reread(f.ID)
}

// saveNew writes f under the first free name that starts with stem, but not as the file that it follows.
func (l *tracker) saveNew(f *file, stem, follows string) (model.Issue, error) {
	if err := os.MkdirAll(l.Path, 0o755); err != nil {
		return model.Issue{}, err
	}
	if l.renamed.Load() == nil {
		if _, err := l.readAll(); err != nil {
			return model.Issue{}, err
		}
	}
	name := stem + ".md"
	for n := 2; ; n++ {
		former := name == follows || slices.ContainsFunc(*l.renamed.Load(), func(other *file) bool { return other.wasCalled(name) })
		path := filepath.Join(l.Path, name)
		if _, err := os.Lstat(path); err != nil && !former {
			f.front.set("filed_as", name)
			if err := l.claim(f, path); err == nil {
				return l.reread(name)
			} else if !errors.Is(err, fs.ErrExist) {
				return model.Issue{}, err
			}
		}
		name = fmt.Sprintf("%s-%d.md", stem, n)
	}
}

// claim puts f at path unless something is there.
func (l *tracker) claim(f *file, path string) error {
	tmp, err := l.stage(f)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(tmp) }()
	if err := os.Link(tmp, path); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Some file systems have no links.
	return os.Rename(tmp, path)
}

func (l *tracker) reread(name string) (model.Issue, error) {
	f, err := l.read(name)
	if err != nil {
		return model.Issue{}, &backend.Error{Outcome: backend.Unknown, Message: "read the file back: " + err.Error()}
	}
	return l.detailed(f), nil
}
