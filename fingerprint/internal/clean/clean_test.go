package clean

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var cases = []struct{ raw, want string }{
	{"\x1b[1;31merror\x1b[0m: x\r", "error: x"},
	{"10%\r50%\r\x1b[Kdone\r\r", "done"},
	{"50%\x1b[2K\x1b[1Gdone", "done"},
	{"ab\bc\x00", "ac"},
	{"\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"},
	{"\ufeff2026-03-02T10:00:00.1234567Z ##[error]  x", "  x"},
	{"2026-03-02T10:00:00.123456Z 01E \tx", "\tx"},
	{"[2026-03-02T10:00:00.123Z] \x1b[8mha:AAAA\x1b[0mx", "x"},
	{"\x1b_bk;t=1772445600000\ax", "x"},
	{"[task 2026-03-02T10:00:00.123Z] 10:00:00     INFO -  x", "x"},
	{"build\tRun make\t2026-03-02T10:00:00.1234567Z x", "x"},
	{"10:00:00: x", "x"},
	{"caf\xe9 \x93x\x94", "caf\ufffd \ufffdx\ufffd"},
	{"10:00:00,5 is the time", "10:00:00,5 is the time"},
	{"#12 ERROR: x", "#12 ERROR: x"},
}

func unmarked(raw string) (string, bool) {
	line, shown := Line([]byte(raw))
	line, kept := Unmark(line)
	return line, shown && kept
}

func TestLine(t *testing.T) {
	for _, tt := range cases {
		if got, kept := unmarked(tt.raw); got != tt.want || !kept {
			t.Errorf("Line(%q) = %q, %t; want %q", tt.raw, got, kept, tt.want)
		}
	}
	for _, raw := range []string{"travis_fold:end:install\r\x1b[0K", "[Pipeline] sh", "2026-03-02T10:00:00Z ##[endgroup]"} {
		if got, kept := unmarked(raw); kept {
			t.Errorf("Line(%q) kept %q", raw, got)
		}
	}
}

func FuzzLine(f *testing.F) {
	for _, tt := range cases {
		f.Add(tt.raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		got, _ := Line([]byte(raw))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
			t.Errorf("Line(%q) = %q", raw, got)
		}
		if p := PrefixOf(got); !strings.HasPrefix(got, p.Text) || !strings.HasSuffix(got, p.Rest) {
			t.Errorf("PrefixOf(%q) = %+v", got, p)
		}
		if stamp, ok := LineStamp([]byte(raw)); ok && stamp.Time.IsZero() {
			t.Errorf("LineStamp(%q) is zero", raw)
		}
	})
}
