package ingest

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/ci"
	"github.com/dejabug/dejabug/internal/model"
)

// outcomes returns the runs in a haul. One that has no URL gets id.
func (r *reader) outcomes(ctx context.Context, h haul, source, id string) []model.Outcome {
	var all []model.Outcome
	var files []ci.File
	var logs []fingerprint.Log
	onlySaved := !slices.ContainsFunc(h.logs, func(log fingerprint.Log) bool { return len(log.Runs) == 0 })
	for i, log := range h.logs {
		// Beside metadata or other logs, a list of one run's events is that run's own.
		if h.Bare && (onlySaved || len(log.Runs) > 1) {
			all = append(all, r.savedRuns(ctx, source, h.Files[i], log)...)
		} else {
			files, logs = append(files, h.Files[i]), append(logs, log)
		}
	}
	if len(all) > 0 && len(logs) == 0 {
		return distinct(all)
	}
	run := r.run(h.Run)
	run.Source, run.ID = source, cmp.Or(run.ID, r.id(id))
	if run.Result == "" {
		run.Result = verdict(files, logs)
	}
	r.date(ctx, &run, files, logs)
	return append(distinct(all), model.Outcome{Run: run, Failures: r.rank(run.Result, files, logs)})
}

// savedRuns splits saved search results into their runs.
func (r *reader) savedRuns(ctx context.Context, source string, file ci.File, log fingerprint.Log) []model.Outcome {
	all := make([]model.Outcome, len(log.Runs))
	for i, saved := range log.Runs {
		run := model.Run{ID: "saved:" + saved.ID, Source: source, Name: filepath.Base(file.Name), Result: model.Failed, MatchOnly: true, LogsRead: true}
		if len(saved.Failures) > 0 {
			first := slices.MinFunc(saved.Failures, func(a, b fingerprint.Failure) int { return a.Line - b.Line })
			run.Name = fmt.Sprintf("%s:%d", run.Name, first.Line)
		}
		run.Name = r.line(run.Name, maxField)
		r.date(ctx, &run, []ci.File{file}, []fingerprint.Log{{First: saved.First, Last: saved.Last, Date: log.Date}})
		all[i].Run = run
		for rank, failure := range saved.Failures {
			all[i].Failures = append(all[i].Failures, model.Occurrence{Failure: failure, File: r.fileName(file), Rank: rank + 1})
		}
	}
	return all
}

// distinct keeps one outcome for each run: the fullest, in the place of the first.
func distinct(all []model.Outcome) []model.Outcome {
	places := make(map[string]int, len(all))
	kept := all[:0]
	for _, o := range all {
		if i, seen := places[o.Run.ID]; !seen {
			places[o.Run.ID] = len(kept)
			kept = append(kept, o)
		} else if len(o.Failures) > len(kept[i].Failures) {
			kept[i] = o
		}
	}
	return kept
}

// verdict judges a run that has no result in its metadata. A green report
// speaks for the run only if there is no log, since a later step may have failed.
func verdict(files []ci.File, logs []fingerprint.Log) model.Result {
	hasLog := slices.ContainsFunc(files, func(f ci.File) bool { return !f.Report })
	result := model.Failed
	for i, log := range logs {
		if !log.Passed && slices.ContainsFunc(log.Failures, lasting) {
			return model.Failed
		}
		if log.Passed && (!files[i].Report || !hasLog) {
			result = model.Passed
		}
	}
	return result
}

func lasting(f fingerprint.Failure) bool { return !f.Flaky }

// rank puts the failures of a run's files in one order.
func (r *reader) rank(result model.Result, files []ci.File, logs []fingerprint.Log) []model.Occurrence {
	if result == model.Aborted {
		return nil
	}
	// What a log that claims to have passed printed on the way is the control
	// group in a passing run, and the only lead in a failed run that shows no other.
	withNoise := result == model.Passed || !slices.ContainsFunc(logs, func(log fingerprint.Log) bool { return slices.ContainsFunc(log.Failures, lasting) })
	logs = slices.Clone(logs)
	for i := range logs {
		logs[i].Runs = nil
		if withNoise {
			logs[i].Failures, logs[i].Noise, logs[i].Passed = slices.Concat(logs[i].Failures, logs[i].Noise), nil, false
		}
	}
	placed := fingerprint.Combine(logs)
	occurrences := make([]model.Occurrence, len(placed))
	names := make([]string, len(files))
	for i, p := range placed {
		if names[p.Log] == "" {
			names[p.Log] = r.fileName(files[p.Log])
		}
		occurrences[i] = model.Occurrence{Failure: p.Failure, File: names[p.Log], Rank: i + 1}
	}
	return occurrences
}
