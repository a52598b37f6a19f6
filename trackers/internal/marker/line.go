package marker

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

type writer struct{ strings.Builder }

func begin(kind, instance string) *writer {
	w := &writer{}
	w.WriteString("dejabug " + version + " " + kind)
	w.text("instance", instance)
	return w
}

func (w *writer) text(key, value string) {
	if value != "" {
		w.list(key, []string{value})
	}
}

func (w *writer) list(key string, values []string) {
	separator := " " + key + "="
	for _, v := range values {
		w.WriteString(separator + escape(v))
		separator = ","
	}
}

func (w *writer) time(key string, t time.Time) {
	if !t.IsZero() {
		w.text(key, strconv.FormatInt(t.Unix(), 10))
	}
}

func (w *writer) progress(p model.Progress) {
	w.list("runs", p.Runs)
	w.time("floor", p.Floor)
	w.time("newest", p.Newest)
}

func (w *writer) quarantine(q model.QuarantineMark) {
	w.text("quarantine", string(q.Status))
	w.text("qby", q.Author)
	w.time("qat", q.At)
	w.time("quntil", q.Until)
	w.list("qcovers", q.Covers)
	w.text("qreason", q.Reason)
}

// members repeats the key for each member: its bug, then its signatures.
func (w *writer) members(key string, members []model.Member) {
	for _, m := range members {
		w.list(key, append([]string{m.Bug}, m.Signatures...))
	}
}

// escape keeps a hyphen only inside a lower-case word. Elsewhere it could end
// an HTML comment, strike text through, or make a Jira key.
func escape(s string) string {
	inWord := func(i int) bool {
		return i >= 0 && i < len(s) && ('a' <= s[i] && s[i] <= 'z' || '0' <= s[i] && s[i] <= '9')
	}
	var b strings.Builder
	for i := range len(s) {
		if c := s[i]; inWord(i) || 'A' <= c && c <= 'Z' || c == '-' && inWord(i-1) && inWord(i+1) {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

// A reader holds a line's raw values by key.
type reader map[string][]string

func open(kind, instance, line string) (reader, bool, error) {
	if !Is(line) {
		return nil, false, nil
	}
	// Jira Cloud may add backslashes. None is ever ours.
	words := strings.Fields(strings.ReplaceAll(line, `\`, ""))
	r := reader{}
	for _, word := range words[2:] {
		if key, value, ok := strings.Cut(word, "="); ok {
			r[key] = append(r[key], value)
		}
	}
	switch named := r.text("instance"); {
	case named != "" && named != instance:
		return nil, false, nil
	case words[1] != version:
		return nil, false, errNewer
	}
	return r, slices.Contains(words, kind), nil
}

func split(raw string) []string {
	var values []string
	for part := range strings.SplitSeq(raw, ",") {
		if v, err := url.PathUnescape(part); err == nil {
			values = append(values, v)
		}
	}
	return values
}

func (r reader) list(key string) []string {
	if raw := r[key]; raw != nil {
		return split(raw[0])
	}
	return nil
}

func (r reader) text(key string) string { return strings.Join(r.list(key), ",") }

func (r reader) time(key string) time.Time {
	seconds, err := strconv.ParseInt(r.text(key), 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

func (r reader) progress() model.Progress {
	return model.Progress{Runs: r.list("runs"), Floor: r.time("floor"), Newest: r.time("newest")}
}

func (r reader) quarantine() model.QuarantineMark {
	return model.QuarantineMark{
		Status: model.QuarantineStatus(r.text("quarantine")), Author: r.text("qby"), Reason: r.text("qreason"),
		At: r.time("qat"), Until: r.time("quntil"), Covers: r.list("qcovers"),
	}
}

func (r reader) members(key string) []model.Member {
	var members []model.Member
	for _, raw := range r[key] {
		if values := split(raw); len(values) > 0 {
			members = append(members, model.Member{Bug: values[0], Signatures: append([]string(nil), values[1:]...)})
		}
	}
	return members
}
