package extract

import "strings"

// rCheck reads R CMD check, and the testthat failures that it shows.
var rCheck = reader{
	cues: []string{"ERROR", "Failure"},
	read: func(s *scan, n int, line string) bool {
		if f, ok := parse(trim(line), "── %d. Failure: %s ─%s", "── %d. Error: %s ─%s", "── Failure (%s): %s ─%s", "── Error (%s): %s ─%s"); ok {
			name := f[0]
			if !isDigit(trim(line)[len("── ")]) {
				name = f[1]
			}
			name, _, _ = strings.Cut(name, " (@")
			return s.test(name, n, s.paragraph(n))
		}
		from := n
		if line == " ERROR" { // the check printed its progress first
			from = s.back(n, contextLines, "* checking %s")
		}
		f, ok := parse(s.line(from), "* checking %s ...%s")
		if !ok || !strings.HasSuffix(line, " ERROR") {
			return false
		}
		end := s.until(n, func(line string) bool { return like(line, "* %s", "Status: %s") })
		if s.ahead(n, end-n, "── %sFailure%s", "── %sError%s") != 0 {
			return true // testthat's own report says more
		}
		return s.add(Finding{Line: from, End: end, Kind: Build, Subject: f[0], Focus: s.text(n+1, end), tier: certain})
	},
}
