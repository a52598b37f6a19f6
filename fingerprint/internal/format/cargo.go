package format

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// cargo reads why Cargo could not resolve, fetch or link, and the list of causes that it and other programs in Rust print.
var cargo = scan.Reader{
	Secondary: true,
	Cues:      []string{"error: "},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "error: %s", "Error: %s")
		switch {
		case !ok:
			return false
		case form.Match(f[0], "linking with %s failed: %s"):
			end := s.Indented(n)
			why := cmp.Or(s.Ahead(n, end-n, "%sundefined %s", "%scannot find %s", "%sunable to find %s", "%serror: %s"), n)
			return addToolMessage(s, n, end, strings.TrimPrefix(s.Bare(why), "= note: "))
		case s.Line(n+2) == "Caused by:":
			return readCauses(s, n, f[0])
		}
		return form.Match(f[0], "failed to select a version %s", "failed to download %s", "no matching package %s", "failed to get %s") &&
			s.AddToolError(n, s.Continuation(n))
	},
}

// readCauses joins the error at line n to the last of its causes.
func readCauses(s *scan.View, n int, heading string) bool {
	end := s.Until(n, func(line string) bool { return line != "" && form.Indent(line) == 0 && line != "Caused by:" })
	root := n + 3
	for i := root; i <= end; i++ {
		if form.Match(s.Bare(i), "process didn't exit successfully: %s") {
			return readFailedProcess(s, n, i, end)
		}
		if s.Line(i-1) == "Caused by:" || form.Match(s.Bare(i), "%d: %s") {
			root = i
		}
	}
	why, _ := form.Parse(s.Bare(root), "%d: %s", "%s")
	heading, _, _ = strings.Cut(heading, " as a dependency of package ")
	return addToolMessage(s, n, end, heading+": "+why[0])
}

// readFailedProcess reads that a build script or a test binary failed at line at. A script's output follows.
func readFailedProcess(s *scan.View, n, at, end int) bool {
	if stderr := s.Ahead(at, end-at, "--- stderr"); stderr != 0 {
		s.Skip(stderr)
		return addFailedCommand(s, stderr, stderr+1, end)
	}
	if f, ok := form.Parse(s.Bare(at), "%s (signal: %d, %w: %s)"); ok {
		return addToolMessage(s, n, at, killedBy+f[1])
	}
	return s.Skip(at)
}
