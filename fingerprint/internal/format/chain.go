package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

var causeLeads = []string{"cause: %s", "Caused by: %s", "├─▶ %s", "╰─▶ %s", "|-> %s", "`-> %s"}

// errorChain reads an error with its indented list of causes, as uv, pixi and other programs in Rust print it.
var errorChain = scan.Reader{
	Secondary: true,
	Cues:      []string{"cause:", "cause\x1b", "Caused by", "─▶", "`-> "},
	Read: func(s *scan.View, n int, line string) bool {
		from := s.Back(n, 3, "error: %s", "Error: %s", "× %s", "x %s")
		if from == 0 || !form.Match(form.Trim(line), causeLeads...) || from < n-1 && !form.Match(s.Bare(n-1), "│ %s") {
			return false
		}
		end := s.Until(n, func(next string) bool {
			return next != "" && form.Indent(next) < form.Indent(line) || form.Match(form.Trim(next), "hint: %s", "help: %s")
		})
		if output := s.Ahead(n, end-n, "[stderr]"); output != 0 {
			s.Skip(output)
			return addFailedCommand(s, from, output+1, end)
		}
		root := n
		for i := n; i <= end; i++ {
			if form.Match(s.Bare(i), causeLeads...) {
				root = i
			}
		}
		heading, _ := form.Parse(s.Bare(from), "%w %s")
		why, _ := form.Parse(unwrapped(s, root, min(end, s.Paragraph(root))), causeLeads...)
		premise, _, _ := strings.Cut(why[0], ", we can conclude") // a solver's proof starts with the conflict
		return addToolMessage(s, from, end, strings.TrimSuffix(heading[1], ":")+": "+premise)
	},
}
