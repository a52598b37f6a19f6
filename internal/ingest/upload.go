package ingest

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
	"github.com/dejabug/dejabug/internal/timeparse"
)

const (
	// maxUploadFailures bounds what one upload holds in memory and stores. Files beyond it are refused, not dropped.
	maxUploadFailures = 50_000
	maxUploadWarnings = 20
	// maxSkew is how far ahead of ours a pipeline's clock may be without a warning.
	maxSkew = 24 * time.Hour
)

// An UploadError says what is wrong with an upload. Its text is safe to show to the sender.
type UploadError string

func (e UploadError) Error() string { return string(e) }

// Files yields a run's files in turn. Each is read before the next is asked for, so they may come from one stream.
type Files = iter.Seq2[source.File, error]

// FilesOf yields files that are at hand.
func FilesOf(files []source.File) Files {
	return func(yield func(source.File, error) bool) {
		for _, file := range files {
			if !yield(file, nil) {
				return
			}
		}
	}
}

// A Received is an uploaded run that was read, and is not stored yet.
type Received struct {
	model.Outcome
	// Logs holds what each file showed, under its cleaned name.
	Logs     []fingerprint.Log
	Warnings []string
	// sourceName is the source that was asked for, and entry the run's key within a source.
	sourceName, entry string
	// version is the fingerprinter's.
	version string
}

// Receive reads the files of one run as they arrive, in memory only.
func Receive(ctx context.Context, f *fingerprint.Fingerprinter, u model.Upload, files Files) (*Received, error) {
	if !slices.Contains([]model.Result{"", model.Passed, model.Failed, model.Aborted}, u.Result) {
		return nil, UploadError("result must be success, failure or aborted")
	}
	r := &reader{f: f, forGate: true}
	run := model.Run{
		Name: uploadName(u), Job: u.Job, Result: u.Result, Started: u.Started, Finished: u.Finished,
		Branch: u.Branch, Commit: u.Commit, Change: u.Change, Repo: u.Repo, URL: u.URL, TimedOut: u.TimedOut && u.Result == model.Failed,
		Labels: u.Labels,
	}
	if !timeparse.Plausible(u.Started) && !timeparse.Plausible(u.Finished) {
		run.Finished = time.Now()
	}
	if u.Scheduled {
		run.Role = model.ScheduledRun
	}
	// Warnings name the run, and must not be all name.
	run.Name, run.Job = r.line(run.Name, maxField), r.line(run.Job, maxField)
	h, err := r.readStream(ctx, run, files)
	if err != nil {
		return nil, err
	}
	got := &Received{Outcome: r.outcomes(ctx, h, "", "")[0], Logs: h.logs, sourceName: u.Source, version: f.Version()}
	for i, file := range h.Files {
		got.Logs[i].Name = r.fileName(file)
	}
	got.Run.Excused = u.Excused
	if id := cmp.Or(u.Run, got.Run.ID); id != "" {
		got.entry = source.Digest(strings.ToLower(strings.TrimSuffix(got.Run.Repo, "/")), u.Job, id, cmp.Or(u.Attempt, "1"), u.Shard)
	}
	got.Run.Name = cmp.Or(got.Run.Name, "#"+got.entry[:min(8, len(got.entry))])
	warnings := h.Warnings
	if u.URL != "" && got.Run.URL == "" {
		warnings = append(warnings, got.label()+": the link is left out, since it is no http(s) address or holds a secret")
	}
	if now := time.Now().UTC(); got.Run.Started.After(now) || got.Run.Finished.After(now) {
		if got.Run.Started.Sub(now) > maxSkew {
			warnings = append(warnings, got.label()+": dated over a day ahead, so counted as of now; check the CI system's clock")
		}
		got.Run.Started, got.Run.Finished = earlier(got.Run.Started, now), earlier(got.Run.Finished, now)
	}
	if got.Warnings = r.allWarnings(warnings); len(got.Warnings) > maxUploadWarnings {
		more := humanize.Count(len(got.Warnings)-maxUploadWarnings, "more warning")
		got.Warnings = append(got.Warnings[:maxUploadWarnings], got.label()+": "+more)
	}
	return got, nil
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func (got *Received) label() string { return strings.TrimSpace(got.Run.Job + " " + got.Run.Name) }

func uploadName(u model.Upload) string {
	name := cmp.Or(u.Name, u.Run)
	if name != "" && u.Attempt != "" && u.Attempt != "1" {
		name += " (attempt " + u.Attempt + ")"
	}
	return name
}

func (r *reader) readStream(ctx context.Context, run model.Run, files Files) (filesRead, error) {
	all := filesRead{Contents: source.Contents{Run: run}}
	count, failures := 0, 0
	for file, err := range files {
		if err != nil {
			return filesRead{}, err
		}
		if count++; count > model.MaxUploadFiles {
			return filesRead{}, UploadError(fmt.Sprintf("a run may have %d files; pack the small ones into an archive", model.MaxUploadFiles))
		}
		// The run is read alike with and without a server, and its files' paths will open nowhere else.
		file.Local = false
		one, err := r.readFiles(ctx, source.Contents{Run: run, Files: []source.File{file}}, true)
		if err != nil {
			return filesRead{}, r.err(err)
		}
		for _, log := range one.logs {
			failures += len(log.Failures) + len(log.Noise) + len(log.Ignored)
		}
		if failures > maxUploadFailures {
			return filesRead{}, UploadError(fmt.Sprintf("the files hold over %s failures; send fewer", humanize.Number(maxUploadFailures)))
		}
		all.Run.LogsRead = all.Run.LogsRead || one.Run.LogsRead
		all.Files, all.logs = append(all.Files, one.Files...), append(all.logs, one.logs...)
		all.Warnings = append(all.Warnings, one.Warnings...)
	}
	if count == 0 && run.Result == "" {
		return filesRead{}, UploadError("a run without files needs a result")
	}
	return all, nil
}

// An UploadStore keeps uploaded runs.
type UploadStore interface {
	// SaveUpload stores a reading of one run durably, and reports whether its entry was there before.
	SaveUpload(ctx context.Context, r model.Reading, version string) (replaced bool, err error)
}

// Save stores the run in the source that it names, or else in the first upload source whose filters take it.
// It needs no lease, and so does not wait for a cycle.
func (got *Received) Save(ctx context.Context, store UploadStore, sources []source.Config) (model.UploadReceipt, error) {
	o := got.Outcome
	receipt := model.UploadReceipt{
		Job: o.Run.Job, Name: o.Run.Name, Result: o.Run.Result, Failures: len(o.Failures), Warnings: append([]string{}, got.Warnings...),
	}
	sources, err := UploadSources(sources, got.sourceName)
	if err != nil {
		return receipt, err
	}
	if got.entry == "" {
		return receipt, UploadError("the run needs an id or a link, so that it counts once however often it is sent")
	}
	at := slices.IndexFunc(sources, func(c source.Config) bool { return c.Takes(o.Run.Job, o.Run.Branch) })
	if at < 0 {
		receipt.Warnings = append(receipt.Warnings, got.label()+": not stored, since no upload source takes this job and branch")
		return receipt, nil
	}
	receipt.Source = sources[at].Name
	o.Run.Source, o.Run.ID, o.Run.Seen = receipt.Source, model.UploadID(source.Digest(receipt.Source, got.entry)), time.Now()
	o.Run.Excused = o.Run.Excused && o.Run.Result == model.Failed
	reading := model.Reading{Source: receipt.Source, Entry: got.entry, Outcomes: []model.Outcome{o}, Warnings: got.Warnings}
	receipt.Replaced, err = store.SaveUpload(ctx, reading, got.version)
	receipt.Stored = err == nil
	return receipt, err
}

// UploadSources returns the upload source of that name, or all if the name is empty. It is an error if there is none.
func UploadSources(sources []source.Config, name string) ([]source.Config, error) {
	sources = slices.DeleteFunc(slices.Clone(sources), func(c source.Config) bool { return !c.IsUpload() })
	if len(sources) == 0 {
		return nil, UploadError("the config has no upload source; add {name: pushed, type: upload} to its sources")
	}
	if name == "" {
		return sources, nil
	}
	var names []string
	for _, c := range sources {
		if names = append(names, c.Name); c.Name == name {
			return []source.Config{c}, nil
		}
	}
	return nil, UploadError("no upload source has that name; the config has " + strings.Join(names, ", "))
}
