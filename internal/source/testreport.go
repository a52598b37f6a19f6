package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/sanitize"
)

// Limits on a test report in JSON.
const (
	maxReportBytes = 256 << 20
	maxReportDepth = 16
	maxFailedCases = 500
	maxCaseText    = 16 << 10
	// Once a report has given this much text, each further piece is cut much shorter.
	maxReportText = 256 << 10
)

// A testSuite holds the failed tests of one suite in Jenkins' or GitLab's report.
type testSuite struct {
	XMLName xml.Name   `xml:"testsuite"`
	Name    string     `xml:"name,attr"`
	Cases   []testCase `xml:"testcase"`
	// jobs holds the IDs of the jobs that ran the suite, where GitLab tells.
	jobs []int64
}

type testCase struct {
	Class   string       `xml:"classname,attr,omitempty"`
	Name    string       `xml:"name,attr"`
	Failure *testFailure `xml:"failure"`
}

type testFailure struct {
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// junit writes suites as the report that they were made from, so that a test
// gets the same signature whichever way it is read.
func junit(suites []testSuite) []byte {
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suites  []testSuite
	}{Suites: suites}, "", " ")
	if err != nil {
		panic(err) // The types are ours, and any text can be escaped.
	}
	return append([]byte(xml.Header), bytes.ReplaceAll(data, []byte("&#x9;"), []byte("\t"))...)
}

// testReport returns the suites with failed tests in the report at an address.
func (w *client) testReport(ctx context.Context, address string) (suites []testSuite, err error) {
	err = w.get(ctx, address, func(resp *http.Response) (err error) {
		suites, err = decodeReport(resp.Body, w.redact)
		return err
	})
	return suites, err
}

// decodeReport streams a report, since nearly all of one is tests that passed.
func decodeReport(r io.Reader, redact func(string) string) ([]testSuite, error) {
	limited := &io.LimitedReader{R: r, N: maxReportBytes}
	d := reportDecoder{Decoder: json.NewDecoder(limited), redact: redact}
	_, err := d.value(0)
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, shape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case limited.N == 0:
		return nil, permanentError{fmt.Errorf("it is larger than %d MiB", maxReportBytes>>20)}
	case syntax || shape || errors.Is(err, io.EOF):
		return nil, permanentError{fmt.Errorf("it is not a test report: %w", err)}
	case err == nil && d.failed > maxFailedCases:
		err = permanentError{fmt.Errorf("its failed tests after the first %d", maxFailedCases)}
	}
	return d.suites, err
}

type reportDecoder struct {
	*json.Decoder
	redact func(string) string
	suites []testSuite
	// failed counts the failed tests met, and text the bytes kept.
	failed, text int
}

// value reads any value, keeps the suites within it, and returns its first token.
func (d *reportDecoder) value(depth int) (json.Token, error) {
	if depth > maxReportDepth {
		return nil, permanentError{fmt.Errorf("it nests deeper than %d levels", maxReportDepth)}
	}
	first, err := d.Token()
	if err != nil || first != json.Delim('{') && first != json.Delim('[') {
		return first, err
	}
	var suite testSuite
	for d.More() {
		var key json.Token
		if first == json.Delim('{') {
			if key, err = d.Token(); err != nil {
				return nil, err
			}
		}
		switch key {
		case "cases", "test_cases":
			suite.Cases, err = d.cases()
		case "build_ids":
			err = d.Decode(&suite.jobs)
		default:
			var inner json.Token
			inner, err = d.value(depth + 1)
			if name, ok := inner.(string); ok && key == "name" {
				suite.Name = name
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(suite.Cases) > 0 {
		suite.Name = d.clip(suite.Name)
		d.suites = append(d.suites, suite)
	}
	_, err = d.Token()
	return first, err
}

// cases returns a list's failed tests, each followed by its pass if it also passed.
func (d *reportDecoder) cases() ([]testCase, error) {
	if open, err := d.Token(); err != nil || open != json.Delim('[') {
		return nil, err
	}
	var failed []testCase
	passed := map[testCase]bool{}
	for d.More() {
		var c struct {
			ClassName, Name, Status       string
			ErrorDetails, ErrorStackTrace string
			Output                        string `json:"system_output"`
			Trace                         string `json:"stack_trace"`
		}
		if err := d.Decode(&c); err != nil {
			return nil, err
		}
		test := testCase{Class: c.ClassName, Name: c.Name}
		switch strings.ToLower(c.Status) {
		case "passed", "fixed", "success":
			passed[test] = true
		case "failed", "regression", "error":
			if d.failed++; d.failed <= maxFailedCases {
				text := cmp.Or(c.ErrorStackTrace, strings.TrimSpace(c.Output+"\n"+c.Trace))
				test.Failure = &testFailure{Message: d.clip(c.ErrorDetails), Text: d.clip(text)}
				failed = append(failed, test)
			}
		}
	}
	var all []testCase
	for _, test := range failed {
		pass := testCase{Class: d.clip(test.Class), Name: d.clip(test.Name)}
		if all = append(all, testCase{pass.Class, pass.Name, test.Failure}); passed[testCase{Class: test.Class, Name: test.Name}] {
			all = append(all, pass)
		}
	}
	_, err := d.Token()
	return all, err
}

// clip drops colours, which XML cannot hold, and redacts before it cuts.
func (d *reportDecoder) clip(text string) string {
	limit := maxCaseText
	if d.text > maxReportText {
		limit /= 16
	}
	if text = d.redact(sanitize.StripColours(text)); len(text) > limit {
		text = strings.ToValidUTF8(text[:limit/2]+"\n…\n"+text[len(text)-limit/2:], "")
	}
	d.text += len(text)
	return text
}

// reportOwner picks, among the jobs that may have made a report, the one that
// it is counted for. With several failed ones it picks none: a wrong guess would
// count one failure in two runs, and their logs show the same failures.
func reportOwner[J any](jobs []J, result func(J) model.Result) (owner J, ok bool) {
	failed := slices.DeleteFunc(slices.Clone(jobs), func(j J) bool { return result(j) != model.Failed })
	switch {
	case len(failed) == 1:
		return failed[0], true
	case len(failed) == 0 && len(jobs) > 0:
		return jobs[0], true
	}
	return owner, false
}
