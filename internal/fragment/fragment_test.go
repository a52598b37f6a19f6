package fragment_test

import (
	"testing"

	"github.com/dejabug/dejabug/internal/fragment"
)

func TestRemove(t *testing.T) {
	const source, redacted = "the vault refused walrus-marmalade-77 at once", "the vault refused [redacted] at once"
	for title, want := range map[string]string{
		"vault refused walrus-marmalade at once": "vault refused [redacted] at once",
		"the vault refused walrus-m…":            "the vault refused [redacted]",
		"…lade-77 at once":                       "[redacted] at once",
		"the vault refused [redacted]":           "the vault refused [redacted]",
		"A person's  own words":                  "A person's  own words",
	} {
		if got := fragment.Remove(title, source, redacted); got != want {
			t.Errorf("%q gives %q, want %q", title, got, want)
		}
	}
}
