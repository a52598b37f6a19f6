package extract

// cargoTest reads the output that cargo test shows for each test that failed.
var cargoTest = reader{
	cues: []string{"stdout ----"},
	read: func(s *scan, n int, line string) bool {
		f, ok := parse(line, "---- %s stdout ----")
		if !ok {
			return false
		}
		end := s.untilLike(n, "---- %s stdout ----", "failures:", "successes:", "test result: %s")
		if _, listed := s.failedTests[f[0]]; !listed && s.back(n, 3, "successes:") != 0 {
			return s.skip(s.untilLike(n, "failures:", "test result: %s"))
		}
		from := n + 1
		if at := s.ahead(n, end-n, "thread '%s panicked at %s"); at != 0 {
			from = at
		}
		return s.add(Finding{Line: n, End: end, Kind: Test, Subject: f[0], Focus: s.text(from, end), tier: certain})
	},
}

// rustPanic reads a panic outside cargo test's report. Only the main thread's ends the process.
var rustPanic = reader{
	cues: []string{"panicked"},
	read: func(s *scan, n int, line string) bool {
		f, ok := parse(trim(line), "thread '%s'%s panicked at %s")
		if !ok {
			return false
		}
		end := s.until(n, func(line string) bool {
			return line == "" || like(line, "note: run with %s", "note: Run with %s", "error: %s", "test %s", "thread '%s") || isEcho(line)
		})
		// With --nocapture and in nextest, the thread has its test's name.
		if s.ahead(end, 6, "FAILED", "test %s ... FAILED") != 0 && f[0] != "main" {
			return s.add(Finding{Line: n, End: end, Kind: Test, Subject: f[0], Focus: s.text(n, end), tier: certain})
		}
		if f[0] == "main" {
			return s.add(Finding{Line: n, End: end, Kind: Crash, tier: certain})
		}
		shape := shapeOf(line + s.line(n+1))
		return s.repeats(shape, end) || s.addLoose(Finding{Line: n, End: end, weight: traced, shape: shape})
	},
}
