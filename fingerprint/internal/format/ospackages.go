package format

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// osPackages reads why apt, dpkg, apk, dnf or rpmbuild stopped.
var osPackages = scan.Reader{
	Secondary: true,
	Cues: []string{"E: Unable", "E: Package", "E: Version", "E: There", "E: Failed", "E: Could", "E: The ", "unmet dep", "dpkg: ",
		"unable to select", "find a match", "Problem", "RPM build errors", "No match for"},
	Read: func(s *scan.View, n int, _ string) bool {
		switch text := s.Bare(n); {
		case form.Match(text, "E: Unable to correct problems%s", "E: Unable to satisfy %s", "Error: Unable to find a match%s") &&
			s.Last().Tier == scan.ToolError:
			return s.Skip(s.Indented(n))
		case form.Match(text, "E: Unable to %s", "E: Failed to fetch %s", "E: Package %s has no installation candidate",
			"E: Version %s was not found", "E: Could not get lock %s", "E: There were unauthenticated packages%s", "E: The repository %s"):
			return addToolMessage(s, n, n, text[len("E: "):])
		case form.Match(text, "Error: Unable to find a match: %s", "No match for argument: %s"):
			return s.AddToolError(n, n)
		case form.Match(text, "The following packages have unmet dependencies:", "dpkg: dependency problems prevent %s"):
			return addToolMessage(s, n, s.Indented(n), strings.TrimSuffix(s.Bare(n+1), "; however:"))
		case form.Match(text, "ERROR: unable to select packages:"):
			return addToolMessage(s, n, s.Indented(n), text[len("ERROR: "):]+" "+strings.TrimSuffix(s.Bare(n+1), ":"))
		case form.Match(text, "dpkg: error processing %s:"):
			switch why := s.Bare(n + 1); {
			case form.Match(why, "dependency problems %s"):
				return s.Skip(n + 1)
			case form.Match(why, "%s subprocess returned error %s") && !form.Match(s.Line(n-1), "Setting up %s"):
				start := s.Back(n, scan.ContextLines, "Setting up %s", "Preparing to %s")
				return addFailedCommand(s, n+1, max(start+1, s.Earliest(n, scan.ContextLines)), n-1)
			default:
				return addToolMessage(s, n, s.Indented(n), why)
			}
		case form.Match(text, "Problem: %s", "Problem %d: %s") && strings.HasPrefix(s.Bare(n+1), "- "):
			end := s.Indented(n)
			why := cmp.Or(s.Ahead(n, end-n, "- nothing provides %s"), n+1)
			message, _, _ := strings.Cut(strings.TrimPrefix(s.Bare(why), "- "), " from ")
			return addToolMessage(s, n, end, message)
		case text == "RPM build errors:":
			// Its list also holds warnings, and the exit status of a script whose own error stands above.
			end := s.Until(n, func(line string) bool { return form.Indent(line) == 0 && !strings.HasPrefix(line, "error: ") })
			if s.Ahead(n, end-n, "%sBad exit status from %s") != 0 || end == n {
				return s.Skip(end)
			}
			return s.AddToolErrorBlock(n, end, s.Text(n+1, end))
		}
		return false
	},
}
