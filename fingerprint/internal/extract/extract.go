// Package extract finds what went wrong in the text of a log.
package extract

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// A Finding is a failure as the log printed it: not yet redacted or bounded.
type Finding struct {
	Line, End int
	Kind      string
	Subject   string
	Text      string
}

// Log returns the failed Go tests and panics in r, or else its last error line.
func Log(r io.Reader) ([]Finding, error) {
	var found, loose []Finding
	var recent []string
	open := false
	br := bufio.NewReader(r)
	for n := 1; ; n++ {
		line, err := br.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		line = strings.TrimRight(line, "\r\n")
		bare, lower := strings.TrimSpace(line), strings.ToLower(line)
		switch name, failed := strings.CutPrefix(bare, "--- FAIL: "); {
		case failed:
			name, _, _ = strings.Cut(name, " ")
			found, open = append(found, Finding{n - len(recent), n, "test", name, strings.Join(append(recent, line), "\n")}), true
		case strings.HasPrefix(line, "panic: "):
			found, open = append(found, Finding{n, n, "crash", "", line}), true
		case open && !strings.HasPrefix(line, "FAIL") && !strings.HasPrefix(line, "===") && n-found[len(found)-1].Line < 30:
			found[len(found)-1].Text += "\n" + line
			found[len(found)-1].End = n
		case strings.Contains(lower, "error") || strings.Contains(lower, "fatal"):
			loose = []Finding{{n, n, "error", "", line}}
		default:
			open = false
		}
		if recent = append(recent, line); !strings.HasPrefix(line, "    ") || open {
			recent = nil
		}
		if err != nil {
			break
		}
	}
	if len(found) == 0 {
		return loose, nil
	}
	return found, nil
}
