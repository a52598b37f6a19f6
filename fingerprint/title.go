package fingerprint

import "strings"

// Title names the failure's subject and cause in one line.
func (f *Fingerprinter) Title(failure Failure) string {
	title := []rune(strings.TrimPrefix(failure.Subject+": "+failure.Message, ": "))
	return string(title[:min(len(title), 110)])
}
