package fingerprint

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/mask"
	"github.com/dejabug/dejabug/fingerprint/internal/title"
)

// Title names the failure's subject and cause in one line of at most 110
// characters, without what varies from run to run. With no Subject it names the
// cause alone, and where a [BugRule] matches it is that rule's name.
func (f *Fingerprinter) Title(failure Failure) string {
	subject, text := f.identity(failure)
	if name, ok := f.bugName(subject, text); ok {
		return name
	}
	// An operator's Message has a reason in one printing and none in the next.
	message, _, _ := strings.Cut(text, "\n")
	if failure.Kind != KindEvent && failure.Message != "" {
		_, message = f.identity(Failure{Message: failure.Message})
	}
	subject, message = mask.Apply(subject, f.volatileInSubject(subject)), mask.Apply(message, f.volatile(message))
	return cmp.Or(title.Of(subject, message, text), "Unexplained failure")
}
