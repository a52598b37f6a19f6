package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// rspec reads the errors that RSpec meets outside of its examples. The rest are in a [numberedList].
var rspec = scan.Reader{
	Cues: []string{"error occurred"},
	Read: func(s *scan.View, n int, line string) bool {
		if !form.Match(line, "An error occurred while loading %s", "An error occurred in a%s hook.") {
			return false
		}
		end := s.UntilMatch(n, "An error occurred %s", "No examples found.", "Finished in %s", "Run options: %s")
		return s.Add(scan.Finding{Line: n, End: end, Kind: scan.Build, Focus: s.Text(n+1, end), Tier: scan.Certain})
	},
}

// parseRSpec reads the message below the source that RSpec quotes after "Failure/Error:".
func parseRSpec(lines []cause.Line) (cause.Parts, bool) {
	at := cause.Index(lines, "Failure/Error:%s", "%d.%d) Failure/Error:%s")
	if at < 0 || form.Match(lines[at].Text, "Failure/Error: {%s,") { // the last is an Erlang term, from rebar3
		return cause.Parts{}, false
	}
	if root := cause.Index(lines, "# --- Caused by: ---"); root >= 0 && root+2 < len(lines) {
		kind, message := strings.TrimLeft(lines[root+1].Text, "# "), strings.TrimLeft(lines[root+2].Text, "# ")
		return cause.Parts{Lines: []string{kind + " " + message}, Frames: cause.Frames(lines[at:])}, true
	}
	body := before(lines[at+1:], func(l cause.Line) bool { return l.IsStack() || form.Match(l.Text, "# %w:%d%s") })
	if blank := cause.IndexFunc(body, func(s string) bool { return s == "" }); strings.HasSuffix(lines[at].Text, ":") && blank >= 0 {
		body = body[blank:] // the source took several lines
	}
	for len(body) > 0 && body[0].Text == "" {
		body = body[1:]
	}
	message := texts(before(body, func(l cause.Line) bool { return l.Text == "" }))
	if len(message) == 0 {
		return cause.Parts{}, false
	}
	_, source, _ := strings.Cut(lines[at].Text, "Failure/Error: ")
	if message = joinValues(message); strings.HasPrefix(source, "expect") {
		message[0] = withSource(source, message[0])
	}
	found := cause.Parts{Lines: message, Frames: cause.Frames(lines[at:])}
	found.Anywhere = strings.HasPrefix(message[0], "LoadError")
	return found, true
}
