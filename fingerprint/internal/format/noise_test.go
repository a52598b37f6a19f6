package format

import (
	"slices"
	"strings"
	"testing"

	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// A failed run's error can give way to a passing run's only if both logs give it the same cause.
func TestPassingLogHasTheSameErrorsAsNoise(t *testing.T) {
	for name, lines := range toolLogs(t) {
		read := func(verdict string) scan.Result {
			result, err := Log(strings.NewReader(strings.Join(lines, "\n")+"\n"+verdict+"\n"), keep)
			if err != nil {
				t.Fatal(err)
			}
			return result
		}
		noise := read("Job succeeded").Noise
		for _, f := range read("ERROR: Job failed: exit code 1").Failures {
			// Last lines, which have no weight, are no error that a passing log could repeat.
			if f.Kind == scan.Test || f.Kind == scan.Crash || f.Event != nil || f.Tier == scan.Guess && f.Weight == 0 {
				continue
			}
			if !slices.ContainsFunc(noise, func(g scan.Finding) bool {
				return g.Kind == f.Kind && g.Subject == f.Subject && g.Cause(keep).Text == f.Cause(keep).Text
			}) {
				t.Errorf("%s: the noise lacks %s %q", name, f.Kind, f.Cause(keep).Text)
			}
		}
	}
}
