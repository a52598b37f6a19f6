package decode

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// wideEncoding returns the UTF-16 or UTF-32 encoding that head is in, or nil.
func wideEncoding(head []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case bytes.IndexByte(head, 0) < 0:
		return nil
	}
	// With no mark: logs are largely ASCII, which has a zero in every other byte.
	var little, big int
	for i := 0; i+1 < len(head); i += 2 {
		if head[i] != 0 && head[i+1] == 0 {
			little++
		} else if head[i] == 0 && head[i+1] != 0 {
			big++
		}
	}
	switch units := len(head) / 2; {
	case little*3 > units && big*16 < little:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case big*3 > units && little*16 < big:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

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

// binaryKind says what head is if it is not text. A few control bytes are
// ordinary in a log; random data has one in every ten.
func binaryKind(head []byte) string {
	for _, m := range magics {
		if bytes.HasPrefix(head, []byte(m.magic)) {
			return m.what
		}
	}
	head = head[:min(len(head), 2<<10)]
	control := 0
	for _, b := range head {
		if b < ' ' && (b < '\a' || b > '\r') && b != 0x1b {
			control++
		}
	}
	if control > 2 && control*16 > len(head) {
		return "control bytes"
	}
	return ""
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

// Repair reads each byte of s that is not UTF-8 as Windows-1252, which
// contains Latin-1. Logs mix encodings, a tool at a time.
func Repair(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	s, _, _ = transform.String(repairer{}, s) // repairer refuses nothing
	return s
}

// Repaired is [Repair] for a stream.
func Repaired(r io.Reader) io.Reader {
	return transform.NewReader(r, repairer{})
}

type repairer struct{ transform.NopResetter }

func (repairer) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	for nSrc < len(src) {
		r, width := utf8.DecodeRune(src[nSrc:])
		if r == utf8.RuneError && width == 1 {
			if !atEOF && !utf8.FullRune(src[nSrc:]) {
				return nDst, nSrc, transform.ErrShortSrc
			}
			r = charmap.Windows1252.DecodeByte(src[nSrc])
		}
		if nDst+utf8.RuneLen(r) > len(dst) {
			return nDst, nSrc, transform.ErrShortDst
		}
		nDst += utf8.EncodeRune(dst[nDst:], r)
		nSrc += width
	}
	return nDst, nSrc, nil
}
