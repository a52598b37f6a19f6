package format

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

var ansibleFailures = []string{"fatal: [%s]: FAILED! => %s", "fatal: [%s]: UNREACHABLE! => %s", "failed: [%s] (item=%s"}

// ansible reads the tasks that failed in a playbook, but for those whose failure it ignored.
var ansible = scan.Reader{
	Secondary: true,
	Cues:      []string{"fatal: [", "failed: [", "Task failed: "},
	Read: func(s *scan.View, n int, line string) bool {
		if form.Match(line, "[ERROR]: Task failed: %s") { // the host's result follows, and says it again
			result := s.Ahead(n, 6*scan.ContextLines, ansibleFailures...)
			return result != 0 && s.Skip(result-1)
		}
		host, ok := form.Parse(line+" ", ansibleFailures...)
		if !ok {
			return false
		}
		end := s.Indented(n)
		if s.Line(end+1) == "}" {
			end++
		}
		if isSurvived(s, end, host[0]) {
			return s.Skip(end)
		}
		f := scan.Finding{Line: n, End: end, Kind: scan.Build, Tier: scan.ToolError}
		if task, ok := form.Parse(s.Line(s.Back(n, scan.MaxBlock, "TASK [%s] *%s", "RUNNING HANDLER [%s] *%s")), "%s [%s] *%s"); ok {
			f.Subject = task[1]
		}
		f.Focus = ansibleCause(s, n, end)
		return s.Add(f)
	},
}

// isSurvived reports whether the failure that ends at line n was ignored, or the recap counts none for its host.
func isSurvived(s *scan.View, n int, host string) bool {
	// A loop's failure is ignored after its last item.
	if s.Line(s.Ahead(n, scan.MaxBlock, "...ignoring", "fatal: [%s", "TASK [%s", "PLAY %s")) == "...ignoring" {
		return true
	}
	host, _, _ = strings.Cut(host, " -> ")
	for recap := range s.After(ansibleRecap, n) {
		if strings.HasPrefix(recap, host+" ") {
			return form.Match(recap, "%s unreachable=0 %sfailed=0 %s")
		}
	}
	return false
}

var ansibleRecap = &scan.Landmark{
	Cues:  []string{"unreachable="},
	Match: func(line string) bool { return form.Match(line, "%s: ok=%s") },
}

var resultField = regexp.MustCompile(`"(msg|stderr|stdout|module_stderr|reason)": ("(?:[^"\\]|\\.)*")`)

// ansibleCause returns the message in the result on lines from..to, or where that is only a verdict, what the command printed.
func ansibleCause(s *scan.View, from, to int) string {
	fields := map[string]string{}
	for _, m := range resultField.FindAllStringSubmatch(s.Text(from, to), -1) {
		var value string
		_ = json.Unmarshal([]byte(m[2]), &value) // one that was cut short stays empty
		fields[m[1]] = value
	}
	for n := from + 1; n <= to; n++ { // a result may be in YAML
		if f, ok := form.Parse(s.Bare(n), "%w: %s"); ok && !strings.HasPrefix(f[0], `"`) {
			fields[f[0]] = yamlBlock{s, map[string][2]int{f[0]: {n, s.Indented(n)}}}.value(f[0])
		}
	}
	message := strings.TrimPrefix(cmp.Or(fields["msg"], fields["reason"]), "Task failed: ")
	if message == "" || form.Match(message, "%snon-zero return code%s", "%sMODULE FAILURE%s", "%sdeserialization failed%s") {
		message = cmp.Or(fields["stderr"], fields["module_stderr"], fields["stdout"], message)
	}
	return message
}
