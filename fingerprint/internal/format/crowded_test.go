package format

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// Only passing runs can tell which of several like errors is noise, so none may be lost before that.
func TestAnErrorAmongOthersStaysACandidate(t *testing.T) {
	const fault = "the ledger is out of balance"
	others := strings.Fields("traces plugins coverage licences metrics caches mirrors")
	for _, layout := range []string{"ERROR shop: %s", `level=error msg="%s"`} {
		for at := range len(others) + 1 {
			var log strings.Builder
			for i, name := range slices.Insert(slices.Clone(others), at, "") {
				message := "could not load the " + name
				if i == at {
					message = fault
				}
				fmt.Fprintf(&log, layout+"\nstep %d done in 2s\n", message, i)
			}
			result, err := Log(strings.NewReader(log.String()+"##[error]Process completed with exit code 1.\n"), keep)
			if err != nil || !slices.ContainsFunc(result.Failures, func(f scan.Finding) bool { return strings.Contains(f.Focus, fault) }) {
				t.Errorf("%s, at %d: not among %d candidates (error: %v)", layout, at, len(result.Failures), err)
			}
		}
	}
}
