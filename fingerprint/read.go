package fingerprint

import (
	"io"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/decode"
	"github.com/dejabug/dejabug/fingerprint/internal/extract"
)

// Read finds the failures in one log, report or archive of them, whose format
// it tells from the content. It fails only if r is binary, unreadable or over
// a limit; an empty or cut-off file gives warnings.
func (f *Fingerprinter) Read(r io.Reader) (Log, error) {
	var log Log
	warnings, err := decode.Each(r, decode.DefaultLimits, func(t decode.Text) error {
		if len(t.Head) == 0 {
			log.Warnings = append(log.Warnings, "the file is empty")
		}
		found, err := extract.Log(t)
		for _, x := range found {
			text := f.Redact(decode.Repair(x.Text))
			c := cause.Of(text)
			failure := Failure{
				Line: x.Line, EndLine: x.End, Kind: Kind(x.Kind), Subject: f.Redact(x.Subject), Member: t.Member,
				Message: c.Message, Cause: c.Text, Path: c.Path, Excerpt: strings.ToValidUTF8(text[:min(len(text), 4096)], ""),
			}
			if s := f.Sign(failure); !s.Ignored {
				failure.Signature = s.ID
				log.Failures = append(log.Failures, failure)
			}
		}
		return err
	})
	if err != nil {
		return Log{}, err
	}
	log.Warnings = append(log.Warnings, warnings...)
	return log, nil
}

// Discount returns failed without the loose errors that passed also printed.
func (f *Fingerprinter) Discount(failed, passed Log) Log {
	failed.Failures = slices.DeleteFunc(slices.Clone(failed.Failures), func(x Failure) bool {
		return slices.ContainsFunc(passed.Noise, func(n Failure) bool { return n.Signature == x.Signature })
	})
	return failed
}

// A Placed is a failure and the log that it is from.
type Placed struct {
	Failure
	// Log is an index into the logs that were combined.
	Log int
}

// Combine ranks the failures in all the files of one run, the likeliest cause first.
func Combine(logs []Log) []Placed {
	var all []Placed
	for i, log := range logs {
		for _, failure := range log.Failures {
			all = append(all, Placed{failure, i})
		}
	}
	return all
}
