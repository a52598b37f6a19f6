package backtest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers"
)

// instance marks the issues that a backtest writes, so that no bot takes them for its own.
const instance = "backtest"

// CheckFolder returns an error unless the folder is empty or does not exist.
func CheckFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty; name a new folder", folder)
	}
	return err
}

// WriteIssues writes each issue of a replay as a Markdown file, as it would have been filed, with its comments and its last state.
func WriteIssues(ctx context.Context, folder string, past *Past, result *Result) error {
	local, err := trackers.Open(trackers.Config{Type: trackers.Local, Path: folder, Instance: instance})
	if err != nil {
		return err
	}
	for _, issue := range result.Issues {
		var made model.Issue
		for _, a := range issue.writes {
			if a.Issue, a.DuplicateOf = made.ID, ""; a.Report != nil {
				a.Report.Sample.Fill(past.texts[a.Report.Sample.Text])
			}
			written, err := local.Apply(ctx, a)
			if err != nil {
				return err
			}
			if a.Type == model.Create {
				made = written
			}
		}
	}
	return nil
}
