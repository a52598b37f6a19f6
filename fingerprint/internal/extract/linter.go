package extract

import "strings"

// linter reads the lists, file by file, of ESLint, Stylelint, PHP_CodeSniffer and ShellCheck, and a formatter's diff.
var linter = reader{
	cues: []string{"error", "✖", "^-- SC", "-^ SC"},
	read: func(s *scan, n int, line string) bool {
		return !strings.HasPrefix(line, "diff ") && readLint(s, n, line)
	},
}

func readLint(s *scan, n int, line string) bool {
	text := trim(line)
	if f, ok := parse(text, "%d:%d %s", "%d:%d\t%s", "%d | ERROR %s"); ok && like(trim(f[0]), "error %s", "✖ %s", "| %s") {
		from := n
		for from > s.start && n-from < maxBlock && like(s.bare(from), "%d:%d %s") {
			from--
		}
		focus := strings.Join(strings.Fields(f[0]), " ")
		return s.add(Finding{Line: from, End: s.paragraph(n), Kind: Build, Focus: focus, Path: sourcePath(s.bare(from)), tier: certain})
	}
	if f, ok := parse(text, "^%s SC%s"); ok {
		if from := s.back(n, 4, "In %s line %d:"); from != 0 {
			return s.add(Finding{Line: from, End: s.paragraph(n), Kind: Build, Focus: "SC" + f[1], tier: account})
		}
	}
	if like(line, "diff --git %s", "diff -u %s", "Diff in %s") {
		end := s.until(n, func(line string) bool {
			return line != "" && strings.IndexByte(" +-@\\", line[0]) < 0 && !like(line, "index %s", "diff %s", "Diff in %s", "new file %s")
		})
		return s.addLoose(Finding{Line: n, End: end, Kind: Build, Focus: line, weight: worded, shape: shapeOf(line)})
	}
	return false
}

// sourcePath returns text if it is a source file's path, or "".
func sourcePath(text string) string {
	if strings.Contains(text, " ") || !isSourcePath(text) {
		return ""
	}
	return text
}
