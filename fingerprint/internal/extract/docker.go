package extract

// docker reads why an image could not be built, pulled or run.
var docker = reader{
	lesser: true,
	cues:   []string{"error", "failed to solve", "non-zero code", "toomanyrequests", "COPY failed", "manifest for", "Cannot connect"},
	read: func(s *scan, n int, line string) bool {
		// A command of the Dockerfile failed, and its own output says why.
		if like(line, "%sprocess %s did not complete successfully%s", "%sexecutor failed running %s", "%sThe command %s returned a non-zero code: %d") {
			return s.repeats(shapeOf(line), n) || s.addLoose(Finding{Line: n, End: n, Kind: Build, weight: hinted, shape: shapeOf(line)})
		}
		f, ok := parse(line, "#%d ERROR: %s", "ERROR: failed to solve: %s", "error: failed to solve: %s", "ERROR: failed to build: failed to solve: %s")
		if ok && s.lastSure().tier == account && n-s.lastSure().End < 4*contextLines {
			return s.skip(n) // BuildKit says it for the stage, and again for the build
		} else if ok {
			return s.add(Finding{Line: n, End: n, Kind: Build, Focus: f[0], tier: account})
		}
		if like(line, "docker: Error response from daemon: %s", "Error response from daemon: pull %s", "Error response from daemon: manifest %s",
			"Error response from daemon: Get %s", "%stoomanyrequests: %s", "COPY failed: %s", "manifest for %w not found%s") {
			return s.stopped("", n, n)
		}
		return false
	},
}
