package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// installErrors start a package manager's message about why it could not install.
var installErrors = []string{
	// Yarn and pnpm.
	"error An unexpected error occurred: %s", "error %w: The engine %s", "error Couldn't find %s",
	"error Your lockfile needs to be updated%s", "ERR_PNPM_%w %s",
	// Cargo and Go.
	"error: failed to select a version %s", "error: failed to download %s",
	"error: no matching package %s", "error: failed to get %s", "go: %w: %s", "go: updates to go.mod needed%s",
	"go: inconsistent vendoring%s",
}

// packageManager reads why a package manager could not install.
var packageManager = scan.Reader{
	Secondary: true,
	Cues:      []string{"err!", "error", "could not", "failed", "ERR_PNPM", "go.mod", "go.sum"},
	Read: func(s *scan.View, n int, line string) bool {
		text := form.Trim(form.Untag(line))
		if form.Match(text, "npm ERR!%s", "npm error%s") {
			return readNPM(s, n)
		}
		if !form.Match(text, installErrors...) {
			return false
		}
		return s.AddToolError(n, s.Continuation(n))
	},
}

// readNPM reads npm's own errors. It skips those that only say that a script failed.
func readNPM(s *scan.View, n int) bool {
	message := func(line string) (string, bool) {
		f, ok := form.Parse(form.Trim(line), "npm ERR!%s", "npm error%s")
		return form.Trim(f[0]), ok
	}
	end := s.Until(n, func(line string) bool {
		_, ok := message(line)
		return !ok && line != ""
	})
	var messages []string
	for i := n; i <= end; i++ {
		text, _ := message(s.Line(i))
		if form.Match(text, "code ELIFECYCLE", "Test failed.%s", "Lifecycle script %s", "Exit status %d", "command failed") {
			return s.Skip(end)
		}
		if text != "" && !form.Match(text, "Linux %s", "Darwin %s", "Windows_NT %s", "argv %s", "node v%w", "npm  v%w", "A complete log %s",
			"%w.log", "syscall %w", "errno %w", "path %w") {
			messages = append(messages, text)
		}
	}
	if len(messages) == 0 {
		return s.Skip(end)
	}
	const maxLines = 3 // the code and the message; advice follows
	return s.AddToolErrorBlock(n, end, "npm error "+strings.Join(messages[:min(len(messages), maxLines)], " "))
}
