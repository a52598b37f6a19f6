package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// goCrash reads Go's panics, fatal errors, time-outs and race reports.
var goCrash = scan.Reader{
	Cues: []string{"panic", "fatal error", "DATA RACE", "SIGSEGV", "SIGQUIT", "SIGABRT", "SIGBUS", "SIGILL"},
	Read: func(s *scan.View, n int, line string) bool {
		if line == "WARNING: DATA RACE" {
			return s.Add(scan.Finding{Line: n, End: s.UntilMatch(n, "=================="), Kind: scan.Crash, Tier: scan.Certain})
		}
		if !form.Match(line, "panic: %s", "fatal error: %s", "SIG%w: %s") {
			return false
		}
		// Compilers and scripts use these words too.
		if s.Ahead(n, 60, "goroutine %d %s", "runtime stack:") == 0 && !form.Match(line, "panic: %s") {
			return false
		}
		f := scan.Finding{Line: n, End: goStackEnd(s, n), Kind: scan.Crash, Tier: scan.Certain}
		f.Text = goText(s, n, f.End)
		if form.Match(line, "panic: test timed out%s") && s.Bare(n+1) == "running tests:" {
			f.Subject, _, _ = strings.Cut(s.Bare(n+2), " ")
		}
		return s.Add(f)
	},
}

// goStackEnd returns the last line of the goroutines that follow the panic at line n.
func goStackEnd(s *scan.View, n int) int {
	pkg := s.GoPackage(n)
	end, inStack := n, false
	for i := n + 1; i <= n+scan.MaxBlock && s.Has(i); i++ {
		line, ok := s.InGoPackage(i, pkg)
		switch {
		case !ok || line == "":
			continue
		case form.Match(line, "goroutine %d %s", "runtime stack:"):
			inStack = true
		case endsGoPackage(line) || scan.IsStepEnd(line) || !inStack && i-n > 60:
			return end
		case inStack && form.Indent(line) == 0 && !form.Match(line, "%s(%s)", "created by %s", "...%s"):
			return end
		}
		end = i
	}
	return end
}
