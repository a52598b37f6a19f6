package extract

import "strings"

// goCrash reads Go's panics, fatal errors, time-outs and race reports.
var goCrash = reader{
	cues: []string{"panic", "fatal error", "DATA RACE", "SIGSEGV", "SIGQUIT", "SIGABRT", "SIGBUS", "SIGILL"},
	read: func(s *scan, n int, line string) bool {
		if line == "WARNING: DATA RACE" {
			return s.add(Finding{Line: n, End: s.untilLike(n, "=================="), Kind: Crash, tier: certain})
		}
		if !like(line, "panic: %s", "fatal error: %s", "SIG%w: %s") {
			return false
		}
		// Compilers and scripts use these words too.
		if s.ahead(n, 60, "goroutine %d %s", "runtime stack:") == 0 && !like(line, "panic: %s") {
			return false
		}
		f := Finding{Line: n, End: s.goStackEnd(n), Kind: Crash, tier: certain}
		f.Text = s.goText(n, f.End)
		if like(line, "panic: test timed out%s") && s.bare(n+1) == "running tests:" {
			f.Subject, _, _ = strings.Cut(s.bare(n+2), " ")
		}
		return s.add(f)
	},
}

// goStackEnd returns the last line of the goroutines that follow the panic at line n.
func (s *scan) goStackEnd(n int) int {
	pkg := s.cleaned(n).owner.Package
	end, inStack := n, false
	for i := n + 1; i <= n+maxBlock && s.has(i); i++ {
		c := s.cleaned(i)
		switch {
		case c.gone || c.text == "" || c.owner.Package != pkg:
			continue
		case like(c.text, "goroutine %d %s", "runtime stack:"):
			inStack = true
		case endsGoPackage(c.text) || isClosing(c.text) || !inStack && i-n > 60:
			return end
		case inStack && indent(c.text) == 0 && !like(c.text, "%s(%s)", "created by %s", "...%s"):
			return end
		}
		end = i
	}
	return end
}
