package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/decode"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/timeparse"
)

const maxMetadata = 4 << 20

// Each of metadataReaders fills in what one file says of a run, and leaves what
// is known already. With an error it still keeps the keys that made sense.
var metadataReaders = map[string]func(io.Reader, *model.Run) error{
	"run.json": readRunJSON, "finished.json": readFinished, "prowjob.json": readProwJob, "started.json": readStarted,
}

// metadataOrder lists those files, the most trusted first.
var metadataOrder = []string{"run.json", "finished.json", "prowjob.json", "started.json"}

// decodeMetadata reads one JSON object. It may be packed, as in a copy of a bucket, where Prow's files keep their plain names.
func decodeMetadata(r io.Reader, v any) error {
	var data []byte
	_, err := decode.Each(context.Background(), r, decode.DefaultLimits, func(text decode.Text) (err error) {
		data, err = readAll(text, maxMetadata)
		return err
	})
	if err != nil {
		return err
	}
	err = json.Unmarshal(data, v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s must not be a JSON %s", cmp.Or(wrong.Field, "the file"), wrong.Value)
	}
	if err != nil {
		return fmt.Errorf("it is not valid JSON: %w", err)
	}
	return nil
}

// A scalar is a JSON string or number, since writers differ on which to use.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	if data[0] == '-' || '0' <= data[0] && data[0] <= '9' {
		*s = scalar(data)
	}
	return nil
}

// placeholder matches what CI systems and scripts write for "none", and a variable that was not expanded.
var placeholder = regexp.MustCompile(`(?i)^\s*(false|no|null|nil|none|undefined|n/?a|nan|<no value>|<nil>|#?0+(\.0+)?|-1?|\$.*|%\w+%)\s*$`)

// Stated returns the text, or "" for a placeholder.
func Stated(text string) string {
	if placeholder.MatchString(text) {
		return ""
	}
	return text
}

func (s scalar) value() string { return Stated(string(s)) }

// fill sets *field unless it is set.
func fill[T comparable](field *T, values ...T) { *field = cmp.Or(*field, cmp.Or(values...)) }

func fillTime(field *time.Time, key string, value scalar) error {
	if value == "" || value == "0" || !field.IsZero() {
		return nil
	}
	if *field = parseTime(string(value)); field.IsZero() {
		return fmt.Errorf("%s is not a time; write it like 2026-01-02T03:04:05Z", key)
	}
	return nil
}

// powerShellDate is how Windows PowerShell's ConvertTo-Json writes a time.
var powerShellDate = regexp.MustCompile(`^/Date\((\d+)(?:[+-]\d{4})?\)/$`)

// parseTime reads ISO 8601, as UTC if it has no zone, and Unix seconds or
// milliseconds. It returns the zero time for anything else.
func parseTime(text string) time.Time {
	text = powerShellDate.ReplaceAllString(strings.TrimSpace(text), "$1")
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		t, _ := timeparse.Unix(n)
		return t
	}
	if t, ok := timeparse.Lenient(text); ok && timeparse.Plausible(t) {
		return t
	}
	return time.Time{}
}

// ResultOf maps the words of all the systems. It is empty for a run that has not ended, or never ran.
func ResultOf(word string) model.Result {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "success", "succeeded", "passed":
		return model.Passed
	case "failure", "failed", "error", "unstable", "timed_out":
		return model.Failed
	case "aborted", "cancelled", "canceled":
		return model.Aborted
	}
	return ""
}

// A labelSet is an object, or a list such as a runner's tags, which is one label.
type labelSet model.Labels

func (l *labelSet) UnmarshalJSON(data []byte) error {
	var tags []string
	if json.Unmarshal(data, &tags) == nil {
		*l = labelSet(model.NewLabels(map[string]string{"tags": strings.Join(tags, ",")}))
		return nil
	}
	var object map[string]scalar
	err := json.Unmarshal(data, &object)
	labels := map[string]string{}
	for key, value := range object {
		labels[key] = string(value)
	}
	*l = labelSet(model.NewLabels(labels))
	return err
}

// markTimedOut makes a run a failure: some systems call it cancelled or aborted.
func markTimedOut(run *model.Run) { run.Result, run.TimedOut = model.Failed, true }

func readRunJSON(r io.Reader, run *model.Run) error {
	var m struct {
		Result, URL                                    string
		Job, Started, Finished, Branch, Commit, Change scalar
		TimedOut                                       bool `json:"timed_out"`
		Labels                                         labelSet
	}
	err := decodeMetadata(r, &m)
	run.Labels = run.Labels.Over(model.Labels(m.Labels))
	if m.TimedOut || strings.EqualFold(m.Result, "timed_out") {
		markTimedOut(run)
	}
	fill(&run.Job, string(m.Job))
	fill(&run.Result, ResultOf(m.Result))
	fill(&run.Branch, m.Branch.value())
	fill(&run.Commit, m.Commit.value())
	fill(&run.Change, m.Change.value())
	fill(&run.URL, m.URL)
	if m.Result != "" && ResultOf(m.Result) == "" {
		err = cmp.Or(err, errors.New("result must be success, failure or aborted"))
	}
	return cmp.Or(err, fillTime(&run.Started, "started", m.Started), fillTime(&run.Finished, "finished", m.Finished))
}
