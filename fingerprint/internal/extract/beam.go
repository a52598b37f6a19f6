package extract

// beamTest reads the failed tests of Erlang's Common Test and EUnit.
var beamTest = reader{
	cues: []string{"failed"},
	read: func(s *scan, n int, line string) bool {
		if f, ok := parse(line, "%w:%w failed on line %d", "%w:%w failed"); ok && like(s.line(n+1), "Reason: %s") {
			return s.test(f[0]+":"+f[1], n, s.until(n, func(line string) bool { return line == "" || isRule(line) }))
		}
		if f, ok := parse(trim(line), "%s...*failed*"); ok {
			return s.test(f[0], n, s.paragraph(n))
		}
		return false
	},
}
