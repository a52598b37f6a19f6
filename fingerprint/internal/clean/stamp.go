package clean

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

// A Stamp is a time that a log printed. One with no zone is taken as UTC.
type Stamp struct {
	Time   time.Time
	NoYear bool
}

// stampWithin is how far into a line its own stamp may lie. A later time is part of the message.
const stampWithin = 48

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

// LineStamp returns the date and time that a raw line starts with.
func LineStamp(raw []byte) (Stamp, bool) {
	if stamp, ok := RunnerStamp(raw); ok {
		return stamp, true
	}
	within := stampWithin
	if bytes.HasPrefix(raw, []byte("{")) || bytes.Count(raw, []byte("\t")) >= 2 {
		within = len(raw) // fields come in any order
	}
	for at := 2; at < min(len(raw), within); at++ {
		if raw[at] == ':' && shaped(raw[at-2:], "00:00:00") {
			return stampAt(raw, at-2)
		}
	}
	return Stamp{}, false
}

// dates are the ways of writing the date just before a time of day.
var dates = []string{"2006-01-02T", "2006-01-02 ", "2006/01/02 ", "Jan _2 "}

func stampAt(raw []byte, clock int) (Stamp, bool) {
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
			return Stamp{Time: t.AddDate(year, 0, 0)}, true
		}
		return Stamp{Time: t.Add(-zoneOffset(raw[end:])), NoYear: noYear}, noYear || plausible(t.Year())
	}
	// klog: a severity letter, then month and day.
	if start := clock - len("I0102 "); start >= 0 && strings.IndexByte("IWEF", raw[start]) >= 0 {
		t, err := time.Parse("0102 "+time.TimeOnly, string(raw[start+1:end]))
		return Stamp{Time: t, NoYear: true}, err == nil
	}
	return Stamp{}, false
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
