package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
)

// A reader turns entries into outcomes, and makes what a source says safe to store and show.
type reader struct {
	f *fingerprint.Fingerprinter
	// secrets are the source's own, which a server may echo.
	secrets []string
	years   years
	inspect func(model.Run, []fingerprint.Log) // may be nil
	// forGate is set if the gate may judge the logs.
	forGate bool

	mu sync.Mutex
	// sourceWarnings concern no one run.
	sourceWarnings []string
}

// connect opens a source, and a reader that knows the source's secrets.
func connect(f *fingerprint.Fingerprinter, c source.Config, timeout time.Duration) (source.Source, *reader, error) {
	r := &reader{f: f}
	for _, secret := range c.Secrets() {
		value, err := secret.Read()
		if err != nil {
			return nil, nil, err
		}
		r.secrets = append(r.secrets, value)
	}
	src, err := source.New(c, source.Env{Redact: r.redact, Warn: r.warn, Timeout: timeout})
	return src, r, r.err(err)
}

func (r *reader) warn(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.sourceWarnings, text) {
		r.sourceWarnings = append(r.sourceWarnings, text)
	}
}

// allWarnings returns the texts and the source's own warnings, cleaned.
func (r *reader) allWarnings(texts []string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.warnings(slices.Concat(texts, r.sourceWarnings))
}

// filesRead is an entry with what its files showed.
type filesRead struct {
	source.Contents
	// logs[i] is what Files[i] showed. Files that were not read are left out of both.
	logs []fingerprint.Log
	// lost is set if a log could not be read, and retry if a later try may do better.
	lost, retry bool
	// excluded is set if the task's rescan turned out not to name the run.
	excluded bool
}

// fetch opens a task's entry and reads its files.
func (r *reader) fetch(ctx context.Context, src source.Source, t Task) (filesRead, error) {
	contents, err := src.Open(ctx, t.Entry)
	if err != nil {
		return filesRead{}, err
	}
	if contents.Release != nil {
		defer contents.Release()
	}
	if t.Again != nil && t.Again.excludes(contents.Run) {
		return filesRead{excluded: true}, nil
	}
	return r.readFiles(ctx, contents, t.Sample)
}

func (r *reader) readFiles(ctx context.Context, c source.Contents, sample bool) (filesRead, error) {
	if c.MayHaveTimedOut {
		if timedOut, err := r.timedOut(ctx, c.Files); err != nil {
			return filesRead{}, err
		} else if timedOut {
			c.Run.Result, c.Run.TimedOut = model.Failed, true
		}
	}
	h := filesRead{Contents: c, lost: len(c.Files) == 0 && c.Run.Result == model.Failed}
	h.Files = nil
	for _, file := range c.Files {
		if !file.Local && (c.Run.Result == model.Aborted || c.Run.Result == model.Passed && !sample && !file.Report) {
			continue
		}
		name := file.Name
		if !file.Local {
			name = fmt.Sprintf("%s %s: %s", c.Run.Job, c.Run.Name, file.Name)
		}
		log, size, err := r.readFile(ctx, file)
		switch {
		case ctx.Err() != nil:
			return filesRead{}, context.Cause(ctx)
		case err == nil && size == 0 && !file.Local && !file.Report: // as GitLab gives an erased log
			h.lost, h.retry = true, c.LogPending
		case err == nil:
			h.Run.LogsRead = h.Run.LogsRead || file.Local || !file.Report || c.Run.Result == model.Failed
		case file.Local:
			h.lost = true
			h.retry = h.retry || !errors.Is(err, fs.ErrPermission) && !errors.Is(err, source.ErrMalformed)
			log.Warnings = append(log.Warnings, err.Error())
		case errors.Is(err, source.ErrMalformed):
			log.Warnings = append(log.Warnings, err.Error())
		case !errors.Is(err, source.ErrNotFound):
			return filesRead{}, fmt.Errorf("%s: %w", file.Name, err)
		case file.Report:
			continue
		default:
			h.lost, h.retry = true, c.LogPending && !errors.Is(err, source.ErrExpired)
			log.Warnings = []string{"the log is gone"}
			if h.retry {
				log.Warnings = []string{"the log is not there yet"}
			}
		}
		for _, warning := range log.Warnings {
			h.Warnings = append(h.Warnings, name+": "+warning)
		}
		h.Files, h.logs = append(h.Files, file), append(h.logs, log)
	}
	return h, nil
}

// timedOut reports whether a run's main log says that the job reached its time limit. It is false if the log is gone.
func (r *reader) timedOut(ctx context.Context, files []source.File) (bool, error) {
	if len(files) == 0 {
		return false, nil
	}
	file := files[mainLog(files)]
	log, _, err := r.readFile(ctx, file)
	if err != nil && !errors.Is(err, source.ErrNotFound) && !errors.Is(err, source.ErrMalformed) {
		return false, fmt.Errorf("%s: %w", file.Name, err)
	}
	return log.TimedOut, nil
}

// mainLog returns the index of a run's console log: of the files that are no reports,
// the one nearest to the run's top, and there one that is named like a console log.
func mainLog(files []source.File) (best int) {
	key := func(f source.File) []int {
		name := strings.ToLower(filepath.ToSlash(f.Name))
		k := []int{0, strings.Count(name, "/"), 1}
		if f.Report {
			k = []int{1}
		} else if name = path.Base(name); strings.HasPrefix(name, "console") || strings.HasPrefix(name, "build-log") {
			k[2] = 0
		}
		return k
	}
	for i, f := range files {
		if slices.Compare(key(f), key(files[best])) < 0 {
			best = i
		}
	}
	return best
}

func (r *reader) readFile(ctx context.Context, file source.File) (log fingerprint.Log, size int64, err error) {
	var parseErr error
	err = file.Read(ctx, func(body io.Reader) error {
		defer func() { // One log must never stop a cycle.
			if p := recover(); p != nil {
				parseErr = fmt.Errorf("a bug in dejabug: %v", p)
			}
		}()
		tracked := &trackedReader{ctx: ctx, r: body}
		read := r.f.ReadFailures
		if r.forGate {
			read = r.f.ReadContext
		}
		log, parseErr = read(ctx, tracked)
		size = tracked.n
		return tracked.err
	})
	if err == nil && parseErr != nil {
		err = fmt.Errorf("%w: %w", source.ErrMalformed, parseErr)
	}
	if file.Local && ctx.Err() == nil {
		r.years.byFile.Store(filepath.Clean(file.Name), dateOf(log))
	}
	log.Warnings = slices.Clip(log.Warnings)
	return log, size, err
}

// A trackedReader keeps the error of the transfer, which the parser would take
// for a log that is cut off.
type trackedReader struct {
	ctx context.Context
	r   io.Reader
	n   int64
	err error
}

func (w *trackedReader) Read(p []byte) (int, error) {
	if w.err = w.ctx.Err(); w.err != nil {
		return 0, w.err
	}
	n, err := w.r.Read(p)
	w.n += int64(n)
	if err != nil && err != io.EOF { // Only EOF itself is a clean end.
		w.err = err
	}
	return n, err
}
