package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/service"
)

const shownMatches = 50

// A matched log is the answer to "is this known?".
type matched struct {
	Passed bool `json:"passed"`
	// Failures holds one for each bug or new signature, the likeliest cause first. More counts those left out.
	Failures []match  `json:"failures"`
	More     int      `json:"more"`
	Warnings []string `json:"warnings"`
}

type match struct {
	fingerprint.Failure
	// Bug is nil for a failure that is new.
	Bug *service.Verdict `json:"bug"`
	// Marked is the excerpt, for the page.
	Marked []piece `json:"-"`
}

// Known counts the failures that belong to a bug on record.
func (m *matched) Known() (n int) {
	for _, f := range m.Failures {
		if f.Bug != nil {
			n++
		}
	}
	return n
}

// match reads a log, in memory only, and looks its failures up.
func (v *visit) match(receive func() ([]byte, error)) (*matched, error) {
	select {
	case v.reading <- struct{}{}:
		defer func() { <-v.reading }()
	default:
		v.w.Header().Set("Retry-After", "2")
		return nil, refuse(http.StatusTooManyRequests, "other logs are being read; try again in a moment")
	}
	data, err := receive()
	if err != nil {
		return nil, unreadable(err)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, refuse(http.StatusBadRequest, "the log is empty")
	}
	tools, err := v.app.Tools()
	if err != nil {
		return nil, err
	}
	f := tools.Fingerprinter
	log, err := f.Read(bytes.NewReader(data))
	if err != nil {
		return nil, refuse(http.StatusUnprocessableEntity, "this cannot be read as a log: %s", f.Redact(err.Error()))
	}
	signatures := make([]fingerprint.Signature, len(log.Failures))
	for i, failure := range log.Failures {
		signatures[i] = f.Sign(failure)
	}
	bugs, seen := v.shown.Match(signatures), map[string]bool{}
	m := &matched{Passed: log.Passed, Failures: []match{}, Warnings: append([]string{}, log.Warnings...)}
	for i, failure := range log.Failures {
		key, known := bugs[signatures[i].ID]
		if !known {
			key = signatures[i].ID
		}
		if seen[key] {
			continue
		}
		if seen[key] = true; len(m.Failures) == shownMatches {
			m.More++
			continue
		}
		found := match{Failure: failure, Marked: marked(f, failure)}
		if known {
			found.Bug = new(v.shown.Verdict(key))
		}
		m.Failures = append(m.Failures, found)
	}
	return m, nil
}

type matchPage struct {
	Result  *matched
	Problem string
	Limit   string
}

func (v *visit) matchForm() error {
	return v.render(http.StatusOK, "match", "Is this known?", matchPage{Limit: size(maxLog)})
}

// matchPasted never sends the log back, since only what is quoted from it has been redacted.
func (v *visit) matchPasted() error {
	p, status := matchPage{Limit: size(maxLog)}, http.StatusOK
	var err error
	if p.Result, err = v.match(v.pasted); err != nil {
		why := v.explain(err)
		p.Problem, status = sentence(why.text), why.status
	}
	return v.render(status, "match", "Is this known?", p)
}

// pasted returns the chosen file, or else the text. It reads the parts itself, as ParseMultipartForm would put them on disk.
func (v *visit) pasted() (log []byte, _ error) {
	parts, err := v.r.MultipartReader()
	for err == nil {
		part, next := parts.NextPart()
		if errors.Is(next, io.EOF) {
			return log, nil
		} else if next != nil {
			return nil, next
		}
		var data []byte
		if data, err = io.ReadAll(part); len(data) > 0 && (log == nil || part.FileName() != "") {
			log = data
		}
	}
	return nil, err
}
