package format

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// yarn reads why Yarn or pnpm could not install.
var yarn = scan.Reader{
	Secondary: true,
	Cues:      []string{"error", "ERR_PNPM", "YN00"},
	Read: func(s *scan.View, n int, line string) bool {
		text := strings.TrimLeft(form.Untag(line), " \t\u2009")
		// The code stands where a prefix does, and may have been taken for one.
		if slices.ContainsFunc(yarnErrorCodes, func(code string) bool { return s.RawContains(n, code) }) && s.RawContains(n, "➤") {
			f, _ := form.Parse(text, "➤ YN%d: %s", "%s")
			return addToolMessage(s, n, n, strings.TrimPrefix(f[0], "│ "))
		}
		if f, ok := form.Parse(text, "error An unexpected error occurred: %s", "error Error: %s"); ok {
			return addToolMessage(s, n, s.Continuation(n), strings.Trim(f[0], `".`))
		}
		if !form.Match(text, "error %w: The engine %s", "error Couldn't find %s",
			"error Your lockfile needs to be updated%s", "ERR_PNPM_%s") {
			return false
		}
		if form.Match(text, "ERR_PNPM_RECURSIVE_%w_FIRST_FAIL%s") { // a script failed
			return s.Skip(s.Paragraph(n))
		}
		return addToolMessage(s, n, s.Continuation(n), strings.TrimPrefix(text, "error "))
	},
}

// yarnErrorCodes are those of Yarn 2 and later that end an install: an exception, a script that failed to build, a wrong
// checksum, a frozen lockfile, a network error, a failed login, and no version found.
var yarnErrorCodes = []string{"YN0001", "YN0009", "YN0018", "YN0028", "YN0035", "YN0041", "YN0082"}
