package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dejabug/dejabug/internal/charset"
)

const (
	maxFileSize = 4 << 20
	notUTF8     = "this line is not UTF-8, and may be Latin-1 or Windows-1252; save the file as UTF-8"
)

// Text copied from a web page has no-break spaces. A pattern that needs one can write \xa0.
var whitespace = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n", "\u00a0", " ")

// readText returns a file's text, with "\n" as its only line end.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	limited := &io.LimitedReader{R: f, N: maxFileSize + 1}
	data, err := io.ReadAll(charset.NewReader(limited))
	switch {
	case limited.N == 0:
		return "", fmt.Errorf("%s is over the limit of %d MiB", path, maxFileSize>>20)
	case bytes.IndexByte(data, 0) >= 0:
		return "", errors.New("the file has NUL bytes, as UTF-16 without a byte-order mark does; save it as UTF-8")
	}
	return whitespace.Replace(strings.TrimSuffix(string(data), "\x1a")), err
}
