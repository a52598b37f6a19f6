package ingest

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
)

// outcomes returns the runs in the files read. One that has no URL gets id.
func (r *reader) outcomes(ctx context.Context, h filesRead, sourceName, id string) []model.Outcome {
	var all []model.Outcome
	var files []source.File
	var logs []fingerprint.Log
	onlySearchResults := !slices.ContainsFunc(h.logs, func(log fingerprint.Log) bool { return len(log.Runs) == 0 })
	for i, log := range h.logs {
		// Beside metadata or other logs, a list of one run's events is that run's own.
		if h.NoMetadata && (onlySearchResults || len(log.Runs) > 1) {
			all = append(all, r.searchResultRuns(ctx, sourceName, h.Files[i], log)...)
		} else {
			files, logs = append(files, h.Files[i]), append(logs, log)
		}
	}
	if len(all) > 0 && len(logs) == 0 {
		return distinct(all)
	}
	run := r.run(h.Run)
	run.Source, run.ID = sourceName, cmp.Or(run.ID, r.id(id))
	if run.Result == "" {
		run.Result = inferResult(files, logs)
	}
	if run.Result == model.Failed && len(files) > 0 {
		main := mainLog(files)
		run.Log, run.TimedOut = r.fileName(files[main]), run.TimedOut || logs[main].TimedOut
	}
	r.date(ctx, &run, files, logs)
	if r.inspect != nil && run.Result == model.Failed && !h.lost {
		for i := range logs {
			logs[i].Name = r.fileName(files[i])
		}
		r.inspect(run, logs)
	}
	return append(distinct(all), model.Outcome{Run: run, Failures: r.rank(run.Result, files, logs)})
}

// searchResultRuns splits saved search results into their runs.
func (r *reader) searchResultRuns(ctx context.Context, sourceName string, file source.File, log fingerprint.Log) []model.Outcome {
	all, name := make([]model.Outcome, len(log.Runs)), r.fileName(file)
	for i, saved := range log.Runs {
		run := model.Run{
			ID: "saved:" + saved.ID, Source: sourceName, Name: filepath.Base(file.Name),
			Result: model.Failed, MatchOnly: true, LogsRead: true,
		}
		if len(saved.Failures) > 0 {
			first := slices.MinFunc(saved.Failures, func(a, b fingerprint.Failure) int { return a.Line - b.Line })
			run.Name = fmt.Sprintf("%s:%d", run.Name, first.Line)
		}
		run.Name = r.line(run.Name, maxField)
		r.date(ctx, &run, []source.File{file}, []fingerprint.Log{{First: saved.First, Last: saved.Last, Date: log.Date}})
		all[i].Run, all[i].Failures = run, slices.Grow(all[i].Failures, len(saved.Failures))
		for rank, failure := range saved.Failures {
			all[i].Failures = append(all[i].Failures, model.Occurrence{Failure: failure, File: name, Rank: rank + 1})
		}
	}
	return all
}

// distinct keeps one outcome for each run: the one with most failures, in the place of the first.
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

// inferResult judges a run that has no result in its metadata. A passing report
// decides it only if there is no log, since a later step may have failed.
func inferResult(files []source.File, logs []fingerprint.Log) model.Result {
	hasLog := slices.ContainsFunc(files, func(f source.File) bool { return !f.Report })
	result := model.Failed
	for i, log := range logs {
		if !log.Passed && hasFailure(log) {
			return model.Failed
		}
		if log.Passed && (!files[i].Report || !hasLog) {
			result = model.Passed
		}
	}
	return result
}

// hasFailure reports whether a log has a failure that did not pass on a retry.
func hasFailure(log fingerprint.Log) bool {
	return slices.ContainsFunc(log.Failures, func(f fingerprint.Failure) bool { return !f.Flaky })
}

// rank puts the failures of a run's files in one order.
func (r *reader) rank(result model.Result, files []source.File, logs []fingerprint.Log) []model.Occurrence {
	if result == model.Aborted {
		return nil
	}
	// What a log that claims to have passed printed on the way is the control
	// group in a passing run, and the only clue in a failed run that shows no other.
	withNoise := result == model.Passed || !slices.ContainsFunc(logs, hasFailure)
	logs = slices.Clone(logs)
	for i := range logs {
		logs[i].Runs, logs[i].Name = nil, files[i].Name
		if withNoise {
			logs[i].Failures, logs[i].Noise, logs[i].Passed = slices.Concat(logs[i].Failures, logs[i].Noise), nil, false
		}
	}
	placed := fingerprint.Combine(logs)
	// These are stored too, so that a run does not pass for clean once the rule is removed.
	for i := range logs {
		for _, failure := range logs[i].Ignored {
			placed = append(placed, fingerprint.Placed{Failure: failure, Log: i})
		}
	}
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
