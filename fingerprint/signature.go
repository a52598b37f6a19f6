package fingerprint

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/mask"
)

// Sign returns the failure's signature.
func (f *Fingerprinter) Sign(failure Failure) Signature {
	text := cmp.Or(failure.Cause, failure.Message)
	sig := Signature{Kind: failure.Kind, Text: mask.Apply(text, f.volatile(text))}
	sig.Text = strings.ToValidUTF8(sig.Text[:min(len(sig.Text), 1024)], "")
	sig.Vague = len(strings.Fields(sig.Text)) < 4
	if sig.Vague || sig.Kind == KindEvent {
		sig.Subject = mask.Apply(failure.Subject, f.volatile(failure.Subject))
	}
	sig.ID = digest(sig.Subject, sig.Text)
	return sig
}
