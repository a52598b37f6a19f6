package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// docker reads why an image could not be built, pulled or run.
var docker = scan.Reader{
	Secondary: true,
	Cues:      []string{"error", "failed to solve", "non-zero code", "toomanyrequests", "COPY failed", "manifest for", "validating "},
	Read: func(s *scan.View, n int, line string) bool {
		// A command of the Dockerfile failed, and its own output says why.
		if form.Match(line, "%sprocess %s did not complete successfully%s", "%sexecutor failed running %s",
			"%sThe command %s returned a non-zero code: %d") {
			return s.Repeats(scan.ShapeOf(line), n) ||
				s.AddGuess(scan.Finding{Line: n, End: n, Kind: scan.Build, Weight: scan.WeakWord, Shape: scan.ShapeOf(line)})
		}
		f, ok := form.Parse(line, "#%d ERROR: %s", "ERROR: failed to solve: %s", "error: failed to solve: %s",
			"ERROR: failed to build: failed to solve: %s")
		if ok && s.Last().Tier == scan.ToolError && n-s.Last().End < 4*scan.ContextLines {
			return s.Skip(n) // BuildKit says it for the stage, and again for the build
		} else if ok {
			return s.AddToolErrorBlock(n, n, f[0])
		}
		if form.Match(line, "docker: Error response from daemon: %s", "Error response from daemon: pull %s",
			"Error response from daemon: manifest %s", "Error response from daemon: Get %s", "%stoomanyrequests: %s", "COPY failed: %s",
			"manifest for %w not found%s", "validating %w.y%wl: %s") {
			return s.AddToolError(n, n)
		}
		return false
	},
}
