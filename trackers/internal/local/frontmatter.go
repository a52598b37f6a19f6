package local

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/timeparse"
	"github.com/dejabug/dejabug/trackers/internal/backend"
)

// frontMatter is the lines between the dashes at the top of a local issue. Line
// edits keep a person's comments and order. It is also read line by line: a YAML
// parser rejects the whole file over "title: a: b", and reads a commit 0123456 as a number.
type frontMatter []string

var (
	frontKey     = regexp.MustCompile(`^["']?([A-Za-z][\w -]*?)["']?[ \t]*:(.*)`)
	frontComment = regexp.MustCompile(`(^|[ \t])#([ \t].*|$)`)
	// frontItem matches an item of a list on one line, the list's end, or a comment.
	frontItem  = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:''|[^'])*'|\]|#(?:[ \t].*|$)|[^,\]\s](?:[ \t]*[^,\]\s#]|#)*`)
	frontPlain = regexp.MustCompile(`^[A-Za-z0-9][\w.:-]*\w$`)
	separators = strings.NewReplacer("-", "_", " ", "_")
)

// splitFrontMatter takes a file with "\n" line ends apart.
func splitFrontMatter(text string) (frontMatter, string, error) {
	opening, rest, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	if strings.TrimSpace(opening) != "---" {
		return nil, text, nil
	}
	var front frontMatter
	for rest != "" {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		if end := strings.TrimRight(line, " \t"); end == "---" || end == "..." {
			return front, rest, nil
		}
		front = append(front, line)
	}
	return nil, text, errors.New("its front matter has no closing ---")
}

func (f frontMatter) String() string {
	if len(f) == 0 {
		return ""
	}
	return "---\n" + strings.Join(f, "\n") + "\n---\n"
}

// normalize folds the case and separators of a key or a keyword.
func normalize(s string) string { return separators.Replace(strings.ToLower(s)) }

// find returns the last line that sets key, and its raw value; or -1.
func (f frontMatter) find(key string) (int, string) {
	for i, line := range slices.Backward(f) {
		if m := frontKey.FindStringSubmatch(line); m != nil && normalize(m[1]) == key {
			return i, strings.TrimSpace(m[2])
		}
	}
	return -1, ""
}

func (f frontMatter) get(key string) string {
	_, raw := f.find(key)
	return scalar(raw)
}

func scalar(raw string) string {
	raw = strings.TrimSpace(raw)
	if quoted, err := strconv.QuotedPrefix(raw); err == nil && raw[0] == '"' {
		if value, err := strconv.Unquote(quoted); err == nil {
			return value
		}
	}
	if end := strings.LastIndexByte(raw, '\''); end > 0 && raw[0] == '\'' {
		return strings.ReplaceAll(raw[1:end], "''", "'")
	}
	if raw = strings.TrimSpace(frontComment.ReplaceAllString(raw, "")); raw == "~" || raw == "null" {
		return ""
	}
	return raw
}

// list reads one value, [a, b], or the lines below the key that start with a dash.
func (f frontMatter) list(key string) []string {
	i, raw := f.find(key)
	if i < 0 {
		return nil
	}
	items := frontItem.FindAllString(strings.TrimPrefix(strings.TrimSpace(raw), "["), -1)
	if end := slices.Index(items, "]"); end >= 0 {
		items = items[:end]
	}
	for _, line := range f[i+1:] {
		item, ok := strings.CutPrefix(strings.TrimSpace(line), "- ")
		if !ok {
			break
		}
		items = append(items, item)
	}
	for i, item := range items {
		items[i] = scalar(item)
	}
	return backend.Union(items)
}

// time returns the zero time if the key is absent or empty.
func (f frontMatter) time(key string) (time.Time, error) {
	value := f.get(key)
	t, ok := timeparse.Lenient(value)
	if !ok && value != "" {
		return t, fmt.Errorf("%s is %q; write it like 2026-01-02T15:04:05Z", key, value)
	}
	return t, nil
}

// set gives key one value, in its old place if it had one. No value removes the key.
func (f *frontMatter) set(key, value string) {
	if value != "" && (key == "title" || !frontPlain.MatchString(value)) {
		value = strconv.Quote(value)
	}
	f.setRaw(key, value)
}

func (f *frontMatter) setTime(key string, t time.Time) { f.set(key, t.UTC().Format(time.RFC3339)) }

func (f *frontMatter) setList(key string, values []string) {
	var quoted []string
	for _, v := range values {
		quoted = append(quoted, strconv.Quote(v))
	}
	if quoted == nil {
		f.setRaw(key, "")
		return
	}
	f.setRaw(key, "["+strings.Join(quoted, ", ")+"]")
}

func (f *frontMatter) setRaw(key, raw string) {
	at := len(*f)
	for i, _ := f.find(key); i >= 0; i, _ = f.find(key) {
		*f, at = slices.Delete(*f, i, i+1), i
	}
	if raw != "" {
		*f = slices.Insert(*f, at, key+": "+raw)
	}
}
