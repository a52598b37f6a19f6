package decode

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const text = "step one\nerror: café is closed\n"

var small = Limits{Unpacked: 1 << 20, Nesting: 2, Members: 3, Buffered: 4 << 10, Trusted: 1 << 20, Ratio: 1000}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func gzipped(data string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(io.WriteString(w, data))
	must(0, w.Close())
	return b.String()
}

func zipped(files ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i, data := range files {
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: fmt.Sprint(i), Method: uint16(i%2) * zip.Deflate})), data))
	}
	must(0, w.Close())
	return b.String()
}

func tarred(data string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	must(0, w.WriteHeader(&tar.Header{Name: "a", Size: int64(len(data))}))
	must(io.WriteString(w, data))
	must(0, w.Close())
	return b.String()
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy) string {
	return must(unicode.UTF16(order, mark).NewEncoder().String(text))
}

// all returns each text in r after its member's name, and the warnings.
func all(r io.Reader) (string, string, error) {
	var b strings.Builder
	warnings, err := Each(context.Background(), r, small, func(t Text) error {
		b.WriteString(t.Member)
		_, err := io.Copy(&b, t)
		return err
	})
	return b.String(), strings.Join(warnings, "; "), err
}

func TestEach(t *testing.T) {
	packed := gzipped(text)
	latin1, long := strings.Replace(text, "é", "\xe9", 1), strings.Repeat("数据库\n", 5000)
	for _, tt := range []struct{ name, file, want, warning string }{
		{"BOM", "\ufeff" + text, text, ""},
		{"Latin-1", latin1, latin1, "some bytes are not UTF-8 and were replaced; the file is probably in Latin-1 or another legacy encoding"},
		{"characters across reads", long, long, ""},
		{"CR", strings.ReplaceAll(text, "\n", "\r"), text, ""},
		{"UTF-16LE", utf16(unicode.LittleEndian, unicode.UseBOM), text, ""},
		{"UTF-16BE", utf16(unicode.BigEndian, unicode.UseBOM), text, ""},
		{"zstd", string(must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil)), text, ""},
		{"tar.gz", gzipped(tarred(text)), "a" + text, ""},
		{"zip", zipped(packed, text, "\x89PNG"), "0" + text + "1" + text, "1 binary files in the archive were skipped"},
		{"cut-off gzip", packed[:len(packed)-6], text, "gzip data is cut off; read the first 32 bytes"},
	} {
		for _, r := range []io.Reader{strings.NewReader(tt.file), iotest.OneByteReader(strings.NewReader(tt.file))} {
			if got, warning, err := all(r); got != tt.want || warning != tt.warning || err != nil {
				t.Errorf("%s from %T: got %q, warning %q, error %v", tt.name, r, got, warning, err)
			}
		}
	}
}

func TestBombsAreRefusedEarly(t *testing.T) {
	limits := DefaultLimits
	limits.Trusted = 4 << 20
	const whole = 32 << 20
	read := func(file string) (n int64, err error) {
		_, err = Each(context.Background(), strings.NewReader(file), limits, func(t Text) error {
			got, err := io.Copy(io.Discard, t)
			n += got
			return err
		})
		return n, err
	}
	run, line := strings.Repeat("a", whole), "level=info msg=\"waiting for the database to accept connections\"\n"
	for name, file := range map[string]string{
		"gzip":           gzipped(run),
		"gzip twice":     gzipped(gzipped(run)),
		"zstd":           string(must(zstd.NewWriter(nil)).EncodeAll([]byte(run), nil)),
		"zip":            zipped("", run),
		"skipped binary": gzipped(gzipped(tarred(strings.Repeat("\x00", whole)))),
	} {
		if n, err := read(file); !errors.Is(err, errLimit) || !strings.Contains(err.Error(), "over 1000 times its size") || n >= whole {
			t.Errorf("%s: read %d bytes, error %v", name, n, err)
		}
	}
	log := strings.Repeat(line, whole/len(line))
	for name, file := range map[string]string{"gzip": gzipped(log), "zip": zipped("", log)} {
		if n, err := read(file); n != int64(len(log)) || err != nil {
			t.Errorf("a log that repeats one line, in %s: read %d of %d bytes, error %v", name, n, len(log), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	huge := strings.Repeat("line\n", 1<<20)
	broken := errors.New("connection reset")
	file := func(data string) io.Reader { return strings.NewReader(data) }
	for _, tt := range []struct {
		r    io.Reader
		want string
	}{
		{file("\x7fELF\x02\x01"), "binary file (a program)"},
		{file(gzipped(strings.Repeat("\x00", 9000))), "binary file (control bytes)"},
		{file(utf16(unicode.LittleEndian, unicode.IgnoreBOM)), "UTF-16 without a byte-order mark"},
		{file(gzipped(utf16(unicode.BigEndian, unicode.IgnoreBOM))), "UTF-16 without a byte-order mark"},
		{file(must(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewEncoder().String(text))), "probably UTF-32"},
		{file(must(utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewEncoder().String(text))), "probably UTF-32"},
		{file(gzipped(huge)), "unpacks to more than 1 MiB"},
		{file(zipped("", huge)), "unpacks to more than 1 MiB"},
		{file(gzipped(gzipped(gzipped(text)))), "more than 2 layers"},
		{file(zipped("a", "b", "c", "d")), "more than 3 files"},
		{file(zipped(make([]string, 5000)...)), "more than 3 files"},
		{io.MultiReader(file(zipped(huge[:8000]))), "cannot be read from a stream"},
		{file(zipped(text)[:50]), "zip archive is cut off"},
		{io.MultiReader(file(gzipped(huge)[:300]), iotest.ErrReader(broken)), broken.Error()},
	} {
		if _, _, err := all(tt.r); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("got error %v, want %q", err, tt.want)
		}
	}
}

func FuzzEach(f *testing.F) {
	for _, file := range []string{text, gzipped(tarred(text)), zipped(text, text), utf16(unicode.BigEndian, unicode.UseBOM)} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if got, _, _ := all(strings.NewReader(file)); int64(len(got)) > 4*(small.Unpacked+int64(len(file))) {
			t.Errorf("%d bytes gave %d", len(file), len(got))
		}
	})
}

func TestUnpackingStopsWithItsContext(t *testing.T) {
	const size = 64 << 20
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var read int64
	packed := zstd.EncodeTo(nil, []byte(tarred(strings.Repeat("one line\n", size/9))))
	_, err := Each(ctx, bytes.NewReader(packed), DefaultLimits, func(text Text) (err error) {
		cancel()
		read, err = io.Copy(io.Discard, text)
		return err
	})
	if !errors.Is(err, context.Canceled) || read > size/100 {
		t.Errorf("read %d bytes, and then %v", read, err)
	}
}
