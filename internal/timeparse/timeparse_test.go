package timeparse

import (
	"testing"
	"time"
)

func TestLenient(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-02T03:04:05Z":         "2026-01-02T03:04:05Z",
		"2026-01-02T03:04:05.000-0700": "2026-01-02T10:04:05Z",
		" 2026-01-02 03:04:05 +02 ":    "2026-01-02T01:04:05Z",
		"2026-1-2 03:04 utc":           "2026-01-02T03:04:00Z",
		"2026-01-02":                   "2026-01-02T00:00:00Z",
		"02/01/2026":                   "",
		"":                             "",
	} {
		got := ""
		if at, ok := Lenient(text); ok {
			got = at.Format(time.RFC3339)
		}
		if got != want {
			t.Errorf("Lenient(%q) = %q, want %q", text, got, want)
		}
	}
}
