package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// git reads the lines that say why a merge or a push failed. Git's last words say only that it did.
var git = scan.Reader{
	Secondary: true,
	Cues:      []string{"CONFLICT (", "rejected]"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, " ! [rejected] %s", " ! [remote rejected] %s"); ok {
			end := s.Until(n, func(next string) bool { return !form.Match(next, " ! %s", "error: failed to push %s", "hint: %s") })
			return addToolMessage(s, n, end, "push rejected: "+form.Trim(f[0]))
		}
		f, ok := form.Parse(line, "CONFLICT (%w): %s")
		end := s.Ahead(n, 10*scan.ContextLines, "Automatic merge failed%s", "error: could not apply %s", "error: Failed to merge %s")
		return ok && addToolMessage(s, n, max(n, end), f[1])
	},
}
