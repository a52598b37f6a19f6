package fingerprint

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/dejabug/dejabug/fingerprint/internal/cioperator"
	"github.com/dejabug/dejabug/fingerprint/internal/format"
	"github.com/dejabug/dejabug/fingerprint/internal/junit"
	"github.com/dejabug/dejabug/fingerprint/internal/monitor"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
	"github.com/dejabug/dejabug/internal/decode"
)

// Read finds the failures in one log or report, or in an archive of one run's.
// It tells the format and any compression from the content, and takes the same
// memory for a file of any size. A zip is read in place if r can seek, as a file
// can, and is otherwise held in memory. Text is UTF-8, or UTF-16 with a byte-order mark.
//
// Read fails only if r is binary, unreadable or over a limit. An empty or
// cut-off file gives warnings, as do bytes that are not UTF-8.
func (f *Fingerprinter) Read(r io.Reader) (Log, error) {
	return f.ReadContext(context.Background(), r)
}

// ReadContext is [Fingerprinter.Read] that stops once ctx ends, and then returns its error.
func (f *Fingerprinter) ReadContext(ctx context.Context, r io.Reader) (Log, error) {
	return f.read(ctx, r, true)
}

// ReadFailures is [Fingerprinter.ReadContext] without the work that only an [Account] needs. An account of its log has a gap.
func (f *Fingerprinter) ReadFailures(ctx context.Context, r io.Reader) (Log, error) {
	log, err := f.read(ctx, r, false)
	if err == nil {
		log.ledger.addGap(scan.Other, 0, "only the file's failures were read")
	}
	return log, err
}

func (f *Fingerprinter) read(ctx context.Context, r io.Reader, forAccount bool) (Log, error) {
	var members archive
	var checksum uint64
	warnings, err := decode.Each(ctx, r, decode.DefaultLimits, func(text decode.Text) error {
		hash := xxhash.New()
		text.Reader = io.TeeReader(text.Reader, hash)
		log, err := f.readText(text, forAccount)
		if err == nil {
			_, err = io.Copy(io.Discard, text) // A report's parser may stop early.
		}
		if err == nil {
			checksum += hash.Sum64()
			f.setIgnoredAside(&log)
			members.add(oneLine(f.Redact, text.Member, maxSubject), log)
		}
		return err
	})
	if err != nil {
		return Log{}, err
	}
	log := members.log()
	log.Checksum = checksum
	for _, warning := range warnings {
		log.Warnings = append(log.Warnings, oneLine(f.Redact, warning, maxMessage))
		if !strings.HasSuffix(warning, decode.NotUTF8) && len(log.ledger.gaps) < maxWarnings {
			log.ledger.addGap(scan.CutOff, 0, oneLine(f.Redact, warning, maxGapText))
		}
	}
	log.Warnings = limitWarnings(log.Warnings)
	return log, nil
}

func (f *Fingerprinter) readText(text decode.Text, forAccount bool) (Log, error) {
	switch head := bytes.TrimSpace(text.Head); {
	case junit.Sniff(head):
		return f.readJUnit(text)
	case monitor.SniffIntervals(head):
		return f.readIntervals(text)
	}
	return f.readLog(text, forAccount)
}

func (f *Fingerprinter) readLog(r io.Reader, forAccount bool) (Log, error) {
	result, err := format.Log(r, f.Redact)
	log := Log{
		Passed:   result.Passed,
		Failed:   result.Failed,
		TimedOut: result.TimedOut,
		Noise:    f.finishAll(result.Noise, nil),
		First:    Stamp(result.First),
		Last:     Stamp(result.Last),
		Date:     result.Date,
		Warnings: result.Warnings,
	}
	if forAccount {
		log.Failures = f.finishAll(result.Failures, &log.ledger)
		log.ledger.addAccount(f, result.Account)
	} else {
		log.Failures = f.finishAll(result.Failures, nil)
	}
	signatures := eventSignatures{}
	for _, run := range result.Runs {
		saved := SavedRun{ID: run.ID, First: Stamp{run.First, true}, Last: Stamp{run.Last, true}}
		saved.Failures = f.finishEvents(run.Events, signatures)
		log.Runs = append(log.Runs, saved)
		log.Failures = append(log.Failures, saved.Failures...)
	}
	return log, err
}

func (f *Fingerprinter) readJUnit(r io.Reader) (Log, error) {
	report, err := junit.Parse(r, f.Redact)
	log := Log{Report: true, Passed: report.Passed, Warnings: report.Warnings}
	log.setTimes(report.Time, report.Time)
	log.firstStep, report.Cases = cioperator.First(report.Cases)
	found := make([]scan.Finding, len(report.Cases))
	for i, c := range report.Cases {
		found[i] = scan.Finding{
			Line: c.Line, End: c.EndLine, Kind: scan.Test, Subject: c.Subject(), Text: c.Text, Focus: c.Text, Path: c.File, Flaky: c.Flaky,
		}
	}
	log.ledger.addReport(report)
	if log.Failures = f.finishAll(found, &log.ledger); log.firstStep != nil {
		log.Failures = append(log.Failures, f.readStep(log.firstStep)...)
	}
	slices.SortStableFunc(log.Failures, func(a, b Failure) int { return cmp.Compare(rank(a), rank(b)) })
	return log, err
}

func (f *Fingerprinter) readIntervals(r io.Reader) (Log, error) {
	intervals, err := monitor.ParseIntervals(r, f.Redact)
	log := Log{Failures: f.finishEvents(intervals.Events, eventSignatures{}), Warnings: intervals.Warnings}
	log.setTimes(intervals.First, intervals.Last)
	return log, err
}

func (log *Log) setTimes(first, last time.Time) {
	if !first.IsZero() {
		log.First, log.Last, log.Date = Stamp{Time: first}, Stamp{Time: last}, first
	}
}

// Discount returns failed without what the log of a passing run prints too.
// Failed tests and crashes stay, since failing and then passing is what a flaky
// test does. If nothing is left, the errors that Read had ranked lower move up.
func (f *Fingerprinter) Discount(failed, passed Log) Log {
	inPassing := map[string]bool{}
	for _, failure := range slices.Concat(passed.Noise, passed.Failures) {
		inPassing[failure.Signature] = true
	}
	isNoise := func(x Failure) bool { return x.Kind != KindTest && x.Kind != KindCrash && inPassing[x.Signature] }
	failed.Failures = slices.DeleteFunc(slices.Clone(failed.Failures), isNoise)
	failed.Noise = slices.DeleteFunc(slices.Clone(failed.Noise), isNoise)
	if len(failed.Failures) == 0 && !failed.Passed {
		const latest = 3
		failed.Failures = slices.Clone(failed.Noise[max(len(failed.Noise)-latest, 0):])
		slices.Reverse(failed.Failures)
	}
	return failed
}
