package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/lenient"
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

// testReport returns the suites with failed tests in the report at a path.
func (api *client) testReport(ctx context.Context, path string, query url.Values) (suites []testSuite, err error) {
	err = api.get(ctx, api.address(path, query), func(resp *http.Response) (err error) {
		suites, err = decodeReport(resp.Body, api.redact, func(fields ...string) { api.warnOfLost(path, fields) })
		return err
	})
	return suites, err
}

// decodeReport streams a report, since nearly all of one is tests that passed. It tells lose of the fields that it leaves out.
func decodeReport(r io.Reader, redact func(string) string, lose func(fields ...string)) ([]testSuite, error) {
	limited := &io.LimitedReader{R: r, N: maxReportBytes}
	d := reportDecoder{Decoder: json.NewDecoder(limited), redact: redact, lose: lose}
	d.UseNumber()
	first, err := d.Token()
	if err == nil {
		err = d.walk(first, 0)
	}
	_, syntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case limited.N == 0:
		return nil, permanentError{fmt.Errorf("it is larger than %d MiB", maxReportBytes>>20)}
	case syntax || errors.Is(err, io.EOF):
		return nil, permanentError{fmt.Errorf("it is not a test report: %w", err)}
	case err == nil && first != json.Delim('{'):
		return nil, permanentError{errors.New("it is not a test report: it is not a JSON object")}
	case err == nil && d.failed > maxFailedCases:
		err = permanentError{fmt.Errorf("its failed tests after the first %d", maxFailedCases)}
	}
	return d.suites, err
}

type reportDecoder struct {
	*json.Decoder
	redact func(string) string
	lose   func(fields ...string)
	suites []testSuite
	// failed counts the failed tests met, and text the bytes kept.
	failed, text int
}

// reportShape holds the first token of each field that leads to tests.
var reportShape = map[string]json.Delim{
	"childReports": '[', "result": '{', "suites": '[', "test_suites": '[', "cases": '[', "test_cases": '[',
}

// walk reads the rest of the value that starts with first, and keeps the suites within it.
func (d *reportDecoder) walk(first json.Token, depth int) (err error) {
	if first != json.Delim('{') && first != json.Delim('[') {
		return nil
	}
	if depth > maxReportDepth {
		return permanentError{fmt.Errorf("it nests deeper than %d levels", maxReportDepth)}
	}
	var suite testSuite
	for d.More() {
		var key json.Token
		if first == json.Delim('{') {
			if key, err = d.Token(); err != nil {
				return err
			}
		}
		name, _ := key.(string)
		if err := d.field(&suite, name, depth); err != nil {
			return err
		}
	}
	if len(suite.Cases) > 0 {
		suite.Name = d.clip(suite.Name)
		d.suites = append(d.suites, suite)
	}
	_, err = d.Token()
	return err
}

// field reads one field of what may be a suite. An item of a list has no name.
func (d *reportDecoder) field(suite *testSuite, name string, depth int) (err error) {
	switch name {
	case "name":
		suite.Name, err = decodeField[string](d, name)
		return err
	case "build_ids":
		suite.jobs, err = decodeField[[]int64](d, name)
		return err
	}
	first, err := d.Token()
	want, known := reportShape[name]
	switch {
	case err != nil:
		return err
	case known && first != nil && first != want:
		d.lose(name)
	case known && first != nil && strings.HasSuffix(name, "cases"):
		suite.Cases, err = d.cases(name)
		return err
	}
	return d.walk(first, depth+1)
}

// decodeField reads the next value leniently.
func decodeField[T any](d *reportDecoder, name string) (v T, err error) {
	var raw json.RawMessage
	if err := d.Decode(&raw); err != nil {
		return v, err
	}
	var holder map[string]T // As a field, a value of any type is no error.
	lost, err := lenient.Unmarshal(slices.Concat([]byte(`{"`+name+`":`), raw, []byte("}")), &holder)
	d.lose(lost...)
	return holder[name], err
}

// A reportedCase is a test in Jenkins' or GitLab's report.
type reportedCase struct {
	ClassName, Name, Status       string
	ErrorDetails, ErrorStackTrace anyText
	// FlakyFailures holds the tries that failed before the one that passed.
	FlakyFailures []struct{ Type, Message, StackTrace anyText }
	// Output is whatever GitLab's XML parser made of the element: text, its attributes, or a list of these.
	Output anyText `json:"system_output"`
	Trace  anyText `json:"stack_trace"`
}

// outcome returns the test's failure, if it has one, and whether it passed.
func (c reportedCase) outcome() (failure *testFailure, passed bool) {
	switch strings.ToLower(c.Status) {
	case "passed", "fixed", "success":
		if len(c.FlakyFailures) > 0 {
			first := c.FlakyFailures[0]
			failure = &testFailure{first.Type.String(), first.Message.String(), first.StackTrace.String()}
		}
		return failure, true
	case "failed", "regression", "error":
		text := cmp.Or(c.ErrorStackTrace.String(), strings.TrimSpace(c.Output.Text+"\n"+c.Trace.String()))
		return &testFailure{c.Output.Type, cmp.Or(c.ErrorDetails.String(), c.Output.Message), text}, false
	}
	return nil, false
}

// An anyText is the text within any JSON value. The first fields named "type" and "message" are kept apart, as JUnit's attributes are.
type anyText testFailure

func (t anyText) String() string { return strings.Trim(t.Message+"\n"+t.Text, "\n") }

func (t *anyText) UnmarshalJSON(data []byte) error {
	var lines []string
	var collect func(name string, value any)
	collect = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				collect(name, value[name])
			}
		case []any:
			for _, item := range value {
				collect(name, item)
			}
		case nil:
		default:
			switch text := fmt.Sprint(value); {
			case name == "type":
				fill(&t.Type, text)
			case name == "message" && t.Message == "":
				t.Message = text
			default:
				lines = append(lines, text)
			}
		}
	}
	var value any
	err := json.Unmarshal(data, &value)
	collect("", value)
	t.Text = strings.Join(lines, "\n")
	return err
}

// cases reads the rest of a list, and returns its failed tests, each followed by its pass if it also passed.
func (d *reportDecoder) cases(name string) ([]testCase, error) {
	var failed []testCase
	passed := map[testCase]bool{}
	for d.More() {
		c, err := decodeField[reportedCase](d, name+"[]")
		if err != nil {
			return nil, err
		}
		test := testCase{Class: c.ClassName, Name: c.Name}
		failure, ok := c.outcome()
		if ok {
			passed[test] = true
		}
		if failure == nil {
			continue
		}
		if d.failed++; d.failed <= maxFailedCases {
			test.Failure = &testFailure{d.clip(failure.Type), d.clip(failure.Message), d.clip(failure.Text)}
			failed = append(failed, test)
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
