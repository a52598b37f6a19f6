package format

import (
	"cmp"
	"path"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// nodeTest reads the list of failures with which node --test ends. Its TAP is read by tap.
var nodeTest = scan.Reader{
	Cues: []string{"✖"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "✖ %s (%d.%dms)", "✖ %s (%dms)", "✖ %s")
		place, placed := form.Parse(s.Line(n-1), "test at %s:%d:%d")
		if !ok || !placed {
			return false
		}
		end := s.Indented(n)
		found := scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: inFile(place[0], f[0]), Tier: scan.Certain}
		switch reason := strings.Trim(s.Bare(n+1), "'"); {
		case reason == nodeCancelled && s.Last().Kind == scan.Test:
			return s.Skip(end)
		case reason == nodeFileFailed:
			found.Focus = reason
			// The file's process died, and what it printed stands above its first verdict.
			if verdict := s.Back(n, scan.MaxBlock, line); verdict != 0 {
				from := max(s.Back(verdict, 4*scan.ContextLines, "✔ %s", "✖ %s", "▶ %s")+1, s.Earliest(verdict, 4*scan.ContextLines))
				if from < verdict {
					found.Line, found.End, found.Focus = from, verdict, outputCause(s, from, verdict-1)
				}
			}
		case end == n+1:
			found.Focus = reason
		default:
			found.Focus = s.Text(n+1, end)
		}
		s.Add(found)
		return s.Skip(end)
	},
}

// What node --test says where the cause lies elsewhere.
const (
	nodeFileFailed = "test failed"
	nodeCancelled  = "test did not finish before its parent and was cancelled"
)

// inFile returns a test's name after its file. Of a path that starts at the root, only the last folder is the project's for certain.
func inFile(file, name string) string {
	file = strings.TrimPrefix(strings.ReplaceAll(strings.TrimPrefix(file, "file://"), `\`, "/"), "./")
	if path.IsAbs(file) || strings.Contains(file, ":/") {
		file = path.Join(path.Base(path.Dir(file)), path.Base(file))
	}
	if file == "" || strings.HasSuffix(name, path.Base(file)) {
		return cmp.Or(file, name)
	}
	return file + " > " + name
}
