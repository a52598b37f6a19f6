package clean

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Stamp is a time that a log printed. One with no zone is taken as UTC.
type Stamp struct {
	Time   time.Time
	NoYear bool
}

// A line's own stamp lies within so many bytes and words of its start. A later time is part of the message, as in a list of files.
const (
	stampWithin    = 48
	maxWordsBefore = 2
)

// epochMarks precede the Unix times in Travis's, GitLab's and Buildkite's marks.
var epochMarks = [][]byte{[]byte(":start="), []byte("section_start:"), []byte("section_end:"), []byte("_bk;t=")}

// RunnerStamp returns the time in a runner's mark on a raw line.
func RunnerStamp(raw []byte) (Stamp, bool) {
	const secondsDigits = 10
	if bytes.IndexByte(raw, '_') < 0 { // each mark's line has one
		return Stamp{}, false
	}
	for _, mark := range epochMarks {
		if _, rest, ok := bytes.Cut(raw, mark); ok && digits(rest) >= secondsDigits {
			seconds, _ := strconv.ParseInt(string(rest[:secondsDigits]), 10, 64) // ten digits always fit
			return Stamp{Time: time.Unix(seconds, 0).UTC()}, true
		}
	}
	return Stamp{}, false
}

// timeKeys are the names under which structured logs give a line's time.
var timeKeys = []string{`"time":`, `"Time":`, `"ts":`, `"timestamp":`, `"Timestamp":`, `"@timestamp":`, `"@t":`, `"asctime":`}

// LineStamp returns the date and time that lead a raw line. No more than a level or a stream's name may stand before them.
func LineStamp(raw []byte) (Stamp, bool) {
	if bytes.HasPrefix(raw, []byte("{")) { // fields come in any order
		at := slices.IndexFunc(timeKeys, func(key string) bool { return bytes.Contains(raw, []byte(key)) })
		if at < 0 {
			return Stamp{}, false
		}
		_, raw, _ = bytes.Cut(raw, []byte(timeKeys[at]))
	} else if _, rest, ok := bytes.Cut(raw, []byte("\t")); ok {
		if _, rest, _ = bytes.Cut(rest, []byte("\t")); shaped(rest, "0000-00-00T") {
			raw = rest // gh run view --log: "job<tab>step<tab>stamp"
		}
	}
	for at := 2; at < min(len(raw), stampWithin); at++ {
		if raw[at] == ':' && shaped(raw[at-2:], "00:00:00") {
			stamp, start, ok := stampAt(raw, at-2)
			return stamp, ok && len(bytes.Fields(raw[:start])) <= maxWordsBefore
		}
	}
	return Stamp{}, false
}

// dates are the ways of writing the date just before a time of day.
var dates = []string{"2006-01-02T", "2006-01-02 ", "2006/01/02 ", "Jan _2 "}

// stampAt reads the stamp whose time of day is at clock, and says where it starts.
func stampAt(raw []byte, clock int) (_ Stamp, start int, ok bool) {
	end := clock + len(time.TimeOnly)
	for _, date := range dates {
		if clock < len(date) {
			continue
		}
		start := clock - len(date)
		t, err := time.Parse(date+time.TimeOnly, string(raw[start:end]))
		if err != nil {
			continue
		}
		noYear := !strings.HasPrefix(date, "2006")
		if noYear && shaped(raw[end:], " UTC 0000") { // as date(1) prints it
			year, _ := strconv.Atoi(string(raw[end+5 : end+9]))
			return Stamp{Time: t.AddDate(year, 0, 0)}, start, true
		}
		return Stamp{Time: t.Add(-zoneOffset(raw[end:])), NoYear: noYear}, start, noYear || plausible(t.Year())
	}
	// klog: a severity letter, then month and day.
	if start := clock - len("I0102 "); start >= 0 && strings.IndexByte("IWEF", raw[start]) >= 0 {
		t, err := time.Parse("0102 "+time.TimeOnly, string(raw[start+1:end]))
		return Stamp{Time: t, NoYear: true}, start, err == nil
	}
	return Stamp{}, 0, false
}

// zoneOffset reads the zone that follows a time of day and its fraction.
func zoneOffset(s []byte) time.Duration {
	if shaped(s, ".0") || shaped(s, ",0") {
		s = s[1+digits(s[1:]):]
	}
	s = bytes.TrimPrefix(s, []byte(" "))
	for _, layout := range []string{"-07:00", "-0700"} {
		if len(s) >= len(layout) && (s[0] == '+' || s[0] == '-') {
			if t, err := time.Parse(layout, string(s[:len(layout)])); err == nil {
				_, seconds := t.Zone()
				return time.Duration(seconds) * time.Second
			}
		}
	}
	return 0
}

// plausible keeps out the zero times and epochs that programs print for "never".
func plausible(year int) bool { return year >= 2000 && year < 2100 }

// Date returns the day of the first full date with a time of day in text, or zero.
func Date(text []byte) time.Time {
	for {
		at := bytes.Index(text, []byte("20"))
		if at < 0 {
			return time.Time{}
		}
		date := text[at:]
		if shaped(date, "0000-00-00T00:") || shaped(date, "0000-00-00 00:") || shaped(date, "0000/00/00 00:") {
			dashed := strings.ReplaceAll(string(date[:len(time.DateOnly)]), "/", "-")
			if day, err := time.Parse(time.DateOnly, dashed); err == nil {
				return day
			}
		}
		text = text[at+2:]
	}
}
