package scan

import (
	"bytes"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// hideKey overwrites the body of a private key that starts at line n. A block
// that starts within the key would not show the redactor what its lines are.
func (l *Lines) hideKey(n int) {
	if raw := l.win.Raw(n); !bytes.Contains(raw, []byte("-----BEGIN ")) || bytes.Contains(raw, []byte("-----END ")) {
		return
	}
	const headerLines, minBodyLine = 4, 40
	for i := n + 1; l.Has(i) && i-n < MaxBlock; i++ {
		raw := l.win.Raw(i)
		if bytes.Contains(raw, []byte("-----END ")) {
			return
		}
		// A short line is the last of the body if the key ends after it.
		last := bytes.Contains(l.win.Raw(i+1), []byte("-----END "))
		if !last && longestBase64(raw) < minBodyLine {
			if i-n > headerLines {
				return
			}
			continue
		}
		for j := range raw {
			raw[j] = ' '
		}
		l.cache[uint(i)%uint(len(l.cache))].n = 0
	}
}

func longestBase64(raw []byte) int {
	longest, run := 0, 0
	for _, b := range raw {
		if run++; !form.IsLetter(b) && !form.IsDigit(b) && b != '+' && b != '/' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
