package main

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// readFiles takes each file under the paths as one run, and reads no metadata.
func (a *app) readFiles(ctx context.Context, f *fingerprint.Fingerprinter, paths []string) ([]model.Outcome, error) {
	var outcomes []model.Outcome
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		in, err := a.readStream(ctx, f, path, func() (io.ReadCloser, error) { return os.Open(path) })
		if err != nil {
			return err
		}
		runs := in.Runs
		if len(runs) == 0 {
			runs = []fingerprint.SavedRun{{ID: path, Failures: in.Failures}}
		}
		for _, run := range runs {
			o := model.Outcome{Run: model.Run{ID: run.ID, Result: model.Failed}}
			if in.Passed {
				o.Run.Result = model.Passed
			}
			for i, failure := range run.Failures {
				o.Failures = append(o.Failures, model.Occurrence{Failure: failure, File: path, Rank: i + 1})
			}
			outcomes = append(outcomes, o)
		}
		return nil
	}
	for _, path := range paths {
		if err := filepath.WalkDir(path, visit); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}
