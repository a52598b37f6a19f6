// Package charset turns a file's bytes into text. Every log, report, config and
// local issue is read through it.
package charset

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader reads UTF-8, or the UTF-16 that a byte-order mark announces, and
// drops the mark. It guesses nothing: other bytes pass through as they are.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
