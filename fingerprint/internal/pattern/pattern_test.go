package pattern

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func agree(t *testing.T, p *Pattern, re *regexp.Regexp, s string) {
	t.Helper()
	if p.MatchString(s) != re.MatchString(s) || p.FindString(s) != re.FindString(s) ||
		!slices.Equal(p.FindStringSubmatch(s), re.FindStringSubmatch(s)) ||
		!slices.Equal(p.FindStringSubmatchIndex(s), re.FindStringSubmatchIndex(s)) ||
		p.ReplaceAllString(s, "<$1>") != re.ReplaceAllString(s, "<$1>") {
		t.Fatalf("%q on %q: the answers differ from package regexp's", re, s)
	}
}

func pick(rng *rand.Rand, most int, from ...string) string {
	var b strings.Builder
	for range rng.IntN(most + 1) {
		b.WriteString(from[rng.IntN(len(from))])
	}
	return b.String()
}

func TestAgreesWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		expr := pick(rng, 6, "a", "b", "k", "é", " ", ".", `\w`, `\S`, `\pL`, "[^a]", "^", "$", `\b`, `\B`, "*", "+", "?", "{2}", "|", "(a|b )", "(^|k)", "(?i)", "(?m)", "(?s)")
		re, err := regexp.Compile(expr)
		if err != nil {
			continue
		}
		p := New(expr)
		for range 30 {
			agree(t, p, re, pick(rng, 6, "a", "a", "b", "b", "A", "k", "1", " ", " ", "\n", "\x00", "é", "\u212a", "\xff"))
		}
	}
}

// The expression needs a state for each choice of the last 15 bytes.
func TestStatesAreBounded(t *testing.T) {
	const expr = `a[ab]{14}$`
	p, re := New(expr), regexp.MustCompile(expr)
	t.Run("shared", func(t *testing.T) {
		for seed := range uint64(4) {
			t.Run("", func(t *testing.T) {
				t.Parallel()
				rng := rand.New(rand.NewPCG(seed, 3))
				for range 200 {
					agree(t, p, re, pick(rng, 60, "a", "b"))
				}
			})
		}
	})
	if n := len(p.automaton().states); n != maxStates {
		t.Errorf("got %d states, want %d", n, maxStates)
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`^(\S+\.py):\d+:(?: \w+)?$`, "app/store.py:12: KeyError")
	f.Fuzz(func(t *testing.T, expr, s string) {
		if re, err := regexp.Compile(expr); err == nil && len(expr) < 60 {
			agree(t, New(expr), re, s)
		}
	})
}
