// Package decode turns a file as it was saved into the texts that it holds.
//
// It goes by content, never by name, to unpack gzip, zstd, bzip2, zip and tar.
// Text is UTF-8, or UTF-16 with a byte-order mark. Bytes that are not UTF-8 pass
// through with a warning, and whoever quotes them replaces them with U+FFFD.
package decode

import (
	"bytes"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/dejabug/dejabug/internal/charset"
)

// Limits bound the work that one file can cause.
type Limits struct {
	Unpacked int64 // bytes that one packed file may unpack to, all members together
	Nesting  int   // layers of compression and archive
	Members  int   // files in one file's archives
	Buffered int64 // bytes of a zip that cannot be read in place, and is held in memory
	// A file that has unpacked to more than Trusted bytes may not have grown more than Ratio times.
	Trusted, Ratio int64
}

// DefaultLimits are the limits that the manual states. Gzip shrinks a log that
// repeats one line some 300 times, and a run of one byte 1,030 times.
var DefaultLimits = Limits{Unpacked: 4 << 30, Nesting: 3, Members: 5000, Buffered: 64 << 20, Trusted: 512 << 20, Ratio: 1000}

// errLimit is wrapped by the error for a file that is over one of the [Limits].
var errLimit = errors.New("over a limit")

// errBinary is wrapped by the error for a file that is not text.
var errBinary = errors.New("binary file")

const (
	sniffSize = 8 << 10
	readSize  = 64 << 10
	// maxZstdWindow admits every level short of --ultra -21 and --long.
	maxZstdWindow = 32 << 20
)

// A Text is one decoded file.
type Text struct {
	// Member is the file's name within an archive, or empty.
	Member string
	// Head is the start of the text. It is valid until the first Read.
	Head []byte
	// Reader gives the whole text. Where packed data is cut off or damaged it
	// ends early without an error, and Each reports a warning.
	io.Reader
}

// Each calls visit for each text in r, and returns what it had to skip or
// cut. It fails if r is binary, unreadable or over a limit, if visit fails, or once ctx ends.
func Each(ctx context.Context, r io.Reader, limits Limits, visit func(Text) error) (warnings []string, err error) {
	w := &walker{ctx: ctx, limits: limits, visit: visit}
	err = w.walk(r, "", 0)
	if w.skipped > 0 {
		w.warn("", fmt.Sprintf("%d binary files in the archive were skipped", w.skipped))
	}
	return w.warnings, cmp.Or(ctx.Err(), err)
}

type walker struct {
	ctx      context.Context
	limits   Limits
	visit    func(Text) error
	warnings []string
	file     *source // the outermost layer
	zipSize  int64   // of a zip that is read in place, and so not through file
	unpacked int64
	members  int
	skipped  int
}

// NotUTF8 ends the only warning that does not mean that something was left unread.
const NotUTF8 = "some bytes are not UTF-8 and were replaced; the file is probably in Latin-1 or another legacy encoding"

func (w *walker) warn(member, text string) {
	if member != "" {
		text = member + ": " + text
	}
	w.warnings = append(w.warnings, text)
}

func (w *walker) walk(r io.Reader, member string, depth int) error {
	section := inPlace(r)
	src := &source{ctx: w.ctx, r: r}
	if depth == 0 {
		w.file = src
	}
	br := sniffers.get(src)
	defer sniffers.put(br)
	head, _ := br.Peek(sniffSize) // src keeps the error
	if src.err != nil {
		return src.err
	}
	format := packing(head)
	if format == "" {
		return w.text(br, member, depth)
	}
	if depth == w.limits.Nesting {
		return fmt.Errorf("%w: packed more than %d layers deep; unpack it first", errLimit, w.limits.Nesting)
	}
	switch format {
	case "zip":
		return w.zip(br, section, member, depth+1)
	case "tar":
		return w.tar(br, src, member, depth+1)
	}
	unpacked, err := decompress(format, br)
	if err != nil {
		return fmt.Errorf("damaged %s data: %w", format, err)
	}
	defer unpacked.Close()
	return w.unpack(unpacked, src, format, member, depth+1)
}

// unpack walks packed data that src feeds, keeping what precedes any damage.
func (w *walker) unpack(r io.Reader, src *source, format, member string, depth int) error {
	d := &damageStop{r: r, src: src, w: w}
	if err := w.walk(d, member, depth); err != nil {
		return err
	}
	switch {
	case d.damage == nil:
	case errors.Is(d.damage, zstd.ErrWindowSizeExceeded), errors.Is(d.damage, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("%w: zstd data needs a window of over %s; unpack it first", errLimit, size(maxZstdWindow))
	case errors.Is(d.damage, io.ErrUnexpectedEOF):
		w.warn(member, fmt.Sprintf("%s data is cut off; read the first %d bytes", format, d.n))
	case d.n == 0:
		return fmt.Errorf("damaged %s data: %w", format, d.damage)
	default:
		w.warn(member, fmt.Sprintf("%s data is damaged (%v); read the first %d bytes", format, d.damage, d.n))
	}
	return nil
}

func (w *walker) text(file io.Reader, member string, depth int) error {
	raw := readers.get(file)
	defer readers.put(raw)
	check := &utf8Check{r: charset.NewReader(raw)}
	br := sniffers.get(check)
	defer sniffers.put(br)
	head, err := br.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := checkText(head); err != nil {
		return err
	}
	var r io.Reader = br
	if endsLinesWithCR(head) {
		r = crToLF{r}
	}
	if depth > 0 {
		r = &budget{r: r, w: w}
	}
	err = w.visit(Text{Member: member, Head: head, Reader: r})
	if check.invalid {
		w.warn(member, NotUTF8)
	}
	return err
}

// packing names the compression or archive format that head starts, if any.
func packing(head []byte) string {
	has := func(at int, magic string) bool {
		return len(head) >= at && bytes.HasPrefix(head[at:], []byte(magic))
	}
	switch {
	case has(0, "\x1f\x8b"):
		return "gzip"
	case has(0, "\x28\xb5\x2f\xfd"), has(1, "\x2a\x4d\x18") && head[0]&0xf0 == 0x50:
		return "zstd"
	case has(0, "BZh") && has(4, "1AY&SY"):
		return "bzip2"
	case has(0, "PK\x03\x04"), has(0, "PK\x05\x06"):
		return "zip"
	case has(257, "ustar\x00"), has(257, "ustar  \x00"):
		return "tar"
	}
	return ""
}

func decompress(format string, r io.Reader) (io.ReadCloser, error) {
	switch format {
	case "gzip":
		return gzip.NewReader(r)
	case "bzip2":
		return io.NopCloser(bzip2.NewReader(r)), nil
	}
	d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return d.IOReadCloser(), nil
}

// A source remembers a failure to read, so that it is not taken for damage to
// the data: a broken download is worth trying again, a broken file is not.
type source struct {
	ctx context.Context
	r   io.Reader
	n   int64
	err error
}

func (s *source) Read(p []byte) (int, error) {
	if s.err = cmp.Or(s.err, s.ctx.Err()); s.err != nil {
		return 0, s.err
	}
	n, err := s.r.Read(p)
	s.n += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

// A damageStop ends the stream where the packed data stops making sense.
type damageStop struct {
	r      io.Reader
	src    *source
	w      *walker
	n      int64
	damage error
}

func (d *damageStop) Read(p []byte) (int, error) {
	if d.damage != nil {
		return 0, io.EOF
	}
	n, err := d.r.Read(p)
	d.n += int64(n)
	switch {
	case d.w.isBomb(max(d.n, d.w.unpacked)): // what is skipped counts only in d.n
		return 0, d.w.bomb()
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case d.src.err != nil:
		return n, d.src.err
	}
	d.damage = err
	return n, io.EOF
}

// A budget charges what is read against the limit on unpacked bytes.
type budget struct {
	r io.Reader
	w *walker
}

func (b *budget) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.w.unpacked += int64(n); b.w.unpacked > b.w.limits.Unpacked {
		return 0, b.w.tooLarge()
	}
	return n, err
}

func (w *walker) tooLarge() error {
	return fmt.Errorf("%w: unpacks to more than %s; unpack it first", errLimit, size(w.limits.Unpacked))
}

// isBomb reports whether so many bytes are too many for what has been read of the file.
func (w *walker) isBomb(unpacked int64) bool {
	return unpacked > w.limits.Trusted && unpacked > w.limits.Ratio*max(w.file.n, w.zipSize)
}

func (w *walker) bomb() error {
	return fmt.Errorf("%w: unpacks to more than %s and over %d times its size; unpack it first", errLimit, size(w.limits.Trusted),
		w.limits.Ratio)
}

func size(n int64) string {
	switch {
	case n >= 1<<30:
		return fmt.Sprintf("%d GiB", n>>30)
	case n >= 1<<20:
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}
