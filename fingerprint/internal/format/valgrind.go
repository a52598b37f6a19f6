package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// valgrind reads the errors that Valgrind reports, each with its stack.
var valgrind = scan.Reader{
	Cues: []string{"==    at 0x"},
	Read: func(s *scan.View, n int, line string) bool {
		head, ok := form.Parse(s.Bare(n-1), "==%d== %s")
		if !ok || !form.Match(form.Trim(line), "==%d==    at 0x%s") || form.Match(head[0], "%sstill reachable%s", "%sindirectly lost%s") {
			return false
		}
		f := scan.Finding{Line: n - 1, Kind: scan.Error, Message: form.Trim(head[0]), Tier: scan.ToolError}
		f.End = s.Until(n, func(line string) bool { return !form.Match(form.Trim(line), "==%d== %s") })
		if leak, ok := form.Parse(f.Message, "%s blocks are %s in loss record %s"); ok {
			f.Message = "memory " + leak[1]
		}
		for i := n; i <= f.End; i++ {
			frame, ok := form.Parse(s.Bare(i), "==%d==    %w 0x%w: %s (%s)")
			if !ok {
				break
			}
			if file, _, _ := strings.Cut(frame[3], ":"); !isAllocator(frame[2], s.Line(i)) {
				f.Frames = append(f.Frames, cause.Frame{Function: frame[2], File: file})
			}
		}
		return s.Add(f)
	},
}
