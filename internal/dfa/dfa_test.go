package dfa_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dejabug/dejabug/internal/dfa"
)

func agree(t *testing.T, re *dfa.Regexp, text string) {
	t.Helper()
	plain := re.Regexp
	if re.MatchString(text) != plain.MatchString(text) || re.FindString(text) != plain.FindString(text) ||
		!slices.Equal(re.FindStringSubmatch(text), plain.FindStringSubmatch(text)) ||
		!slices.Equal(re.FindAllString(text, -1), plain.FindAllString(text, -1)) ||
		!slices.Equal(re.FindStringIndex(text), plain.FindStringIndex(text)) ||
		!slices.Equal(re.FindStringSubmatchIndex(text), plain.FindStringSubmatchIndex(text)) ||
		!slices.EqualFunc(re.FindAllStringIndex(text, -1), plain.FindAllStringIndex(text, -1), slices.Equal) ||
		!slices.EqualFunc(re.FindAllStringSubmatch(text, -1), plain.FindAllStringSubmatch(text, -1), slices.Equal) ||
		re.ReplaceAllStringFunc(text, strings.ToUpper) != plain.ReplaceAllStringFunc(text, strings.ToUpper) ||
		re.ReplaceAllString(text, "<$0>") != plain.ReplaceAllString(text, "<$0>") {
		t.Fatalf("%q gives another result than regexp on %q", plain, text)
	}
}

func TestResultsAreThoseOfRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int, from ...string) string {
		var text strings.Builder
		for range random.IntN(n) {
			text.WriteString(from[random.IntN(len(from))])
		}
		return text.String()
	}
	for range 5000 {
		pattern := draw(2, "(?i)", "(?m)", "(?s)") + draw(8, "a", "k", "é", " ", ".", `\n`, `\w`, `\S`, "[^a]", `\b`, `\B`, "^", "$", "|", "*", "+?", "?", "{2,3}", "(a|k )")
		if _, err := regexp.Compile(pattern); err != nil {
			continue
		}
		re := dfa.MustCompile(pattern)
		for range 30 {
			agree(t, re, draw(8, "a", "a", "A", "k", "K", "\u212a", " ", " ", "\n", "1", "é", "\xff"))
		}
	}
}

func TestAPatternWithTooManyStatesStillMatches(t *testing.T) {
	re, random := dfa.MustCompile(`a[ab]{14}c`), rand.New(rand.NewPCG(3, 4))
	for range 500 {
		text := make([]byte, 100)
		for i := range text {
			text[i] = "ab"[random.IntN(2)]
		}
		agree(t, re, string(text)+"c")
	}
}

func TestAPatternThatTellsManyRunesApartStillMatches(t *testing.T) {
	re := dfa.MustCompile(`αβγδεζηθ|\pL\d`)
	for _, text := range []string{"αβγδεζηθ", "αβγδεζηη", "θ1", "…1", "ηθ", "αβγδεζηθ"} {
		agree(t, re, text)
	}
}

func FuzzResultsAreThoseOfRegexp(f *testing.F) {
	f.Add(`(?im)^\W*(?:fail(?:ed)?|exit \d+)\b$`, "ok\n- FAILED\n")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if _, err := regexp.Compile(pattern); err == nil {
			agree(t, dfa.MustCompile(pattern), text)
		}
	})
}
