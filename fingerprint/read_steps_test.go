package fingerprint_test

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/dejabug/dejabug/fingerprint"
)

func stepEnd(minute int) string {
	return fmt.Sprintf(`{"component":"entrypoint","error":"wrapped process failed: exit status 1","level":"error",`+
		`"msg":"Error executing test process","time":"2026-02-03T04:%02d:00Z"}`+"\nerror: failed to execute wrapped command: exit status 1\n", minute)
}

func failedCase(name, text string) string {
	return fmt.Sprintf("<testcase name=%q><failure message=\"\">%s</failure></testcase>\n", "Run multi-stage test "+name, html.EscapeString(text))
}

func stepCase(step, log string) string { return failedCase("e2e - e2e-"+step+" container test", log) }

func phaseCase(phase, step, text string) string {
	return failedCase(phase+" phase", `"e2e" pod "e2e-`+step+`" failed: `+text)
}

func TestOnlyTheFirstFailedStepCounts(t *testing.T) {
	const (
		install  = "Installing\nError: the quota of addresses is used up\n"
		gather   = "Gathering\nError: the cluster has no kubeconfig\n"
		observer = "Watching\nError: the watch was closed early\n"
		suite    = "--- FAIL: TestSeal (0.1s)\n    seal_test.go:9: the vault was left open\nFAIL\n"
		symptoms = `<testsuite><testcase name="operators are healthy"><failure>none answered in time</failure></testcase></testsuite>`
	)
	steps := stepCase("a-observer", observer+stepEnd(1)) + stepCase("gather", gather+stepEnd(30)) + stepCase("install", install+stepEnd(20))
	phases := phaseCase("post", "gather", "exited\n---\n"+gather) + phaseCase("pre", "install", "exited\n---\n"+install)
	for name, c := range map[string]struct {
		cases string
		files map[string]string
		want  string
		from  string
	}{
		"by the phases": {steps + phases, nil, "quota of addresses", "junit_operator.xml"},
		"by time":       {stepCase("gather", gather+stepEnd(30)) + stepCase("install", install+stepEnd(20)), nil, "quota", "junit_operator.xml"},
		"a pod that never ran": {stepCase("gather", gather+stepEnd(30)) + phaseCase("pre", "install", "pod pending for more than 1h0m0s"),
			nil, "pod pending", "junit_operator.xml"},
		"a quotation that starts within a line": {
			stepCase("install", "n the first try: permission denied\n"+strings.Repeat("part ", 400)+"\n"+install+stepEnd(20)),
			nil, "quota of addresses", "junit_operator.xml"},
		"Prow's folders": {steps + phases, map[string]string{
			"build-log.txt": gather, "artifacts/e2e/gather/build-log.txt": gather, "artifacts/e2e/gather/artifacts/junit.xml": symptoms,
			"artifacts/e2e/install/build-log.txt": install,
		}, "quota of addresses", "artifacts/e2e/install/build-log.txt"},
		"a test that the quotation lacks": {stepCase("suite", "make: *** [Makefile:5: e2e] Error 1\n"+stepEnd(9)),
			map[string]string{"suite-build-log.txt": suite, "gather-build-log.txt": gather}, "vault was left open", "suite-build-log.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			logs := []fingerprint.Log{readString(t, "<testsuite>\n"+c.cases+"</testsuite>")}
			logs[0].Name = "junit_operator.xml"
			for name, text := range c.files {
				logs = append(logs, readString(t, text))
				logs[len(logs)-1].Name = name
			}
			got := fingerprint.Combine(logs)
			if len(got) != 1 || !strings.Contains(got[0].Message, c.want) || logs[got[0].Log].Name != c.from {
				t.Errorf("got %+v, want only %q from %s", got, c.want, c.from)
			}
		})
	}
}
