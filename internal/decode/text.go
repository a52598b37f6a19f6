package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

var magics = []struct{ magic, what string }{
	{"\x7fELF", "a program"},
	{"\x89PNG", "an image"},
	{"\xff\xd8\xff", "an image"},
	{"%PDF-", "a PDF"},
	{"\xfd7zXZ\x00", "xz data; unpack it first"},
	{"7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it first"},
	{"\x04\x22\x4d\x18", "lz4 data; unpack it first"},
	{"SQLite format 3\x00", "a database"},
}

// checkText returns an error that says what head is, if it is not text.
func checkText(head []byte) error {
	for _, m := range magics {
		if bytes.HasPrefix(head, []byte(m.magic)) {
			return fmt.Errorf("%w (%s), not a log or report", errBinary, m.what)
		}
	}
	head = head[:min(len(head), 2<<10)]
	if !isBinary(head) {
		return nil
	}
	if rest := bytes.ReplaceAll(head, []byte{0}, nil); len(rest) > len(head)/8 && !isBinary(rest) {
		return errors.New("text full of zero bytes, probably UTF-32 or UTF-16 without a byte-order mark; save it as UTF-8")
	}
	return fmt.Errorf("%w (control bytes), not a log or report; if it is text in UTF-16 or UTF-32, save it as UTF-8", errBinary)
}

// isBinary allows for the few control bytes that are ordinary in a log. Random data has one in every ten.
func isBinary(head []byte) bool {
	control := 0
	for _, b := range head {
		if b < ' ' && (b < '\a' || b > '\r') && b != 0x1b {
			control++
		}
	}
	return control > 2 && control*16 > len(head)
}

// endsLinesWithCR reports whether a bare CR is this text's line end, as on
// classic Mac OS, and not a redraw: redraws all start alike.
func endsLinesWithCR(head []byte) bool {
	if bytes.IndexByte(head, '\n') >= 0 || bytes.IndexByte(head, '\r') < 0 {
		return false
	}
	return len(head) < sniffSize-utf8.UTFMax || bytes.Count(head, []byte("%"))*2 < bytes.Count(head, []byte("\r"))
}

type crToLF struct{ r io.Reader }

func (c crToLF) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	for i, b := range p[:n] {
		if b == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

// A utf8Check notes whether what is read through it is UTF-8.
type utf8Check struct {
	r       io.Reader
	invalid bool
}

func (c *utf8Check) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	// A read may begin or end in the middle of a character.
	c.invalid = c.invalid || !utf8.Valid(bytes.Trim(p[:n], string(utf8.RuneError)))
	return n, err
}
