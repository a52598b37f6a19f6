package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// solver reads why conda, Cabal or sbt could not resolve the dependencies.
var solver = scan.Reader{
	Secondary: true,
	Cues:      []string{"NotFound", "UnsatisfiableError", "CondaHTTPError", "resolve dependencies:", "ResolveException", "not solve for"},
	Read: func(s *scan.View, n int, _ string) bool {
		text := s.Bare(n)
		if form.Match(text, "%sCould not solve for environment specs") { // mamba draws a tree
			end := s.Paragraph(n)
			return addToolMessage(s, n, end, "Could not solve for environment specs: "+strings.TrimLeft(s.Bare(min(n+2, end)), "└├─│ "))
		}
		return form.Match(text, "PackagesNotFoundError: %s", "ResolvePackageNotFound:", "UnsatisfiableError: %s", "CondaHTTPError: %s",
			"%w: Could not resolve dependencies:", "%ssbt.%wResolveException: %s") && s.AddToolError(n, s.Continuation(n))
	},
}
