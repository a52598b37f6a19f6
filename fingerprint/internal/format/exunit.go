package format

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// parseExUnit reads an exception, or an assertion with its code and sides, as Elixir prints them.
func parseExUnit(lines []cause.Line) (cause.Parts, bool) {
	stack := cause.Index(lines, "stacktrace:")
	if stack < 0 {
		return cause.Parts{}, false
	}
	var found cause.Parts
	for _, l := range lines[stack:] {
		if f, ok := form.Parse(l.Text, "(%w %w) %w:%d: %s"); ok && strings.HasPrefix(f[2], "lib/") && !isElixirLibrary(f[0]) {
			found.Frames = append(found.Frames, cause.Frame{Function: f[3], File: f[2]})
		}
	}
	body := texts(lines[:stack])
	if len(body) == 0 {
		return found, false
	}
	if f, ok := form.Parse(body[0], "** (%w) %s"); ok {
		message, _, _ := strings.Cut(f[1], ". You can ")
		found.Lines = []string{f[0] + ": " + message}
		if strings.HasSuffix(message, ":") && len(body) > 1 {
			found.Lines = append(found.Lines, body[1])
		}
		return found, true
	}
	// The code says all that a heading such as "Assertion with == failed" does.
	if len(body) > 1 && strings.HasPrefix(body[1], "code: ") {
		code := form.Trim(strings.TrimPrefix(body[1], "code:"))
		if body = slices.Delete(body, 1, 2); form.Match(body[0], "Assertion with %w failed", "match (=) failed", "Expected %w, got %w") {
			body[0] = code
		}
	}
	found.Lines = joinValues(body)
	return found, true
}

func isElixirLibrary(name string) bool {
	return form.Match(name, "elixir", "ex_unit", "ecto%s", "phoenix%s", "plug%s")
}
