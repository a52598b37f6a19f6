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
		if f, ok := form.Parse(text, "➤ YN%w: │ %s", "➤ YN%w: %s"); ok {
			return slices.Contains(yarnErrorCodes, f[0]) && addToolMessage(s, n, n, f[1])
		}
		if f, ok := form.Parse(text, "error An unexpected error occurred: %s", "error Error: %s"); ok {
			return addToolMessage(s, n, s.Continuation(n), strings.Trim(f[0], `".`))
		}
		if !form.Match(text, "error %w: The engine %s", "error Couldn't find %s", "error Your lockfile needs to be updated%s", "ERR_PNPM_%s") {
			return false
		}
		if form.Match(text, "ERR_PNPM_RECURSIVE_%w_FIRST_FAIL%s") { // a script failed
			return s.Skip(s.Paragraph(n))
		}
		return s.AddToolError(n, s.Continuation(n))
	},
}

// yarnErrorCodes are those of Yarn 2 and later that end an install: an exception, a script that failed to build, a wrong
// checksum, a frozen lockfile, a network error, a failed login, and no version found.
var yarnErrorCodes = []string{"0001", "0009", "0018", "0028", "0035", "0041", "0082"}
