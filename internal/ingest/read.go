package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/ci"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
)

// A reader turns entries into outcomes.
type reader struct {
	cleaner
	years years
}

func newReader(f *fingerprint.Fingerprinter) *reader {
	return &reader{cleaner: cleaner{f: f}}
}

// connect opens a source, and a reader that knows the source's secrets.
func connect(f *fingerprint.Fingerprinter, c config.Source, timeout time.Duration) (ci.Source, *reader, error) {
	r := newReader(f)
	for _, secret := range c.Secrets() {
		value, err := secret.Read()
		if err != nil {
			return nil, nil, err
		}
		r.secrets = append(r.secrets, value)
	}
	source, err := ci.New(c, ci.Options{Redact: r.redact, Timeout: timeout})
	return source, r, r.err(err)
}

// A haul is an entry with what its files showed.
type haul struct {
	ci.Contents
	// logs[i] is what Files[i] showed. Files that were not read are left out of both.
	logs []fingerprint.Log
	// lost is set if a log could not be read, and again if a later try may do better.
	lost, again bool
	// spared is set if the task's rescan turned out not to name the run.
	spared bool
}

// fetch opens a task's entry and reads its files.
func (r *reader) fetch(ctx context.Context, source ci.Source, t Task) (haul, error) {
	contents, err := source.Open(ctx, t.Entry)
	if err != nil {
		return haul{}, err
	}
	if contents.Release != nil {
		defer contents.Release()
	}
	if t.Again != nil && t.Again.spares(contents.Run) {
		return haul{spared: true}, nil
	}
	return r.readFiles(ctx, contents, t.Sample)
}

func (r *reader) readFiles(ctx context.Context, c ci.Contents, sample bool) (haul, error) {
	h := haul{Contents: c, lost: len(c.Files) == 0 && c.Run.Result == model.Failed}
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
			return haul{}, context.Cause(ctx)
		case err == nil && size == 0 && !file.Local && !file.Report: // as GitLab gives an erased log
			h.lost, h.again = true, c.Late
		case err == nil:
			h.Run.LogsRead = h.Run.LogsRead || file.Local || !file.Report || c.Run.Result == model.Failed
		case file.Local:
			h.lost = true
			h.again = h.again || !errors.Is(err, fs.ErrPermission) && !errors.Is(err, ci.ErrMalformed)
			log.Warnings = append(log.Warnings, err.Error())
		case errors.Is(err, ci.ErrMalformed):
			log.Warnings = append(log.Warnings, err.Error())
		case !errors.Is(err, ci.ErrGone):
			return haul{}, fmt.Errorf("%s: %w", file.Name, err)
		case file.Report:
			continue
		default:
			h.lost, h.again = true, c.Late && !errors.Is(err, ci.ErrExpired)
			log.Warnings = []string{map[bool]string{true: "the log is not there yet", false: "the log is gone"}[h.again]}
		}
		for _, warning := range log.Warnings {
			h.Warnings = append(h.Warnings, name+": "+warning)
		}
		h.Files, h.logs = append(h.Files, file), append(h.logs, log)
	}
	return h, nil
}

func (r *reader) readFile(ctx context.Context, file ci.File) (log fingerprint.Log, size int64, err error) {
	var parseErr error
	err = file.Read(ctx, func(body io.Reader) error {
		defer func() { // One log must never stop a cycle.
			if p := recover(); p != nil {
				parseErr = fmt.Errorf("a fault in dejabug: %v", p)
			}
		}()
		watched := &watchedReader{ctx: ctx, r: body}
		log, parseErr = r.f.Read(watched)
		size = watched.n
		return watched.err
	})
	if err == nil && parseErr != nil {
		err = fmt.Errorf("%w: %w", ci.ErrMalformed, parseErr)
	}
	if file.Local && ctx.Err() == nil {
		r.years.note(file.Name, dateOf(log))
	}
	log.Warnings = slices.Clip(log.Warnings)
	return log, size, err
}

// A watchedReader keeps the error of the transfer, which the parser would take
// for a log that is cut off.
type watchedReader struct {
	ctx context.Context
	r   io.Reader
	n   int64
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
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
