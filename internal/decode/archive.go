package decode

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// directoryBytes is how much of a zip's directory is allowed for each member.
const directoryBytes = 1 << 10

// inPlace returns the rest of r for random access, or nil for a stream.
func inPlace(r io.Reader) *io.SectionReader {
	f, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, err := f.Seek(0, io.SeekEnd)
	if _, back := f.Seek(start, io.SeekStart); err != nil || back != nil {
		return nil
	}
	return io.NewSectionReader(f, start, end-start)
}

func (w *walker) zip(stream io.Reader, file *io.SectionReader, name string, depth int) error {
	if file == nil {
		var err error
		if file, err = w.buffer(stream); err != nil {
			return err
		}
	} else {
		w.zipSize = file.Size()
	}
	// archive/zip loads the whole directory, however long, before it can be counted.
	metered := &meter{r: file, left: int64(w.limits.Members)*directoryBytes + 128<<10, over: w.tooMany()}
	archive, err := zip.NewReader(metered, file.Size())
	if errors.Is(err, errLimit) {
		return err
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written, so no path is unsafe
		return fmt.Errorf("zip archive is cut off or damaged: %w", err)
	}
	metered.over = nil
	if w.members+len(archive.File) > w.limits.Members {
		return w.tooMany()
	}
	left := uint64(max(w.limits.Unpacked-w.unpacked, 0))
	for _, f := range archive.File {
		if f.UncompressedSize64 > left {
			return w.tooLarge()
		}
		left -= f.UncompressedSize64
	}
	for _, f := range archive.File {
		if f.FileInfo().IsDir() {
			continue
		}
		err := w.member(name, f.Name, func(member string) error {
			if f.Flags&1 != 0 {
				return errors.New("encrypted")
			}
			r, err := f.Open()
			if err != nil {
				return err
			}
			defer r.Close()
			return w.unpack(r, &source{}, "zip", member, depth)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) tar(r io.Reader, src *source, name string, depth int) error {
	archive := tar.NewReader(r)
	var total int64
	for {
		h, err := archive.Next()
		switch {
		case src.err != nil:
			return src.err
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			w.warn(name, fmt.Sprintf("tar archive is cut off or damaged (%v)", err))
			return nil
		case h.Size > w.limits.Unpacked-total:
			return w.tooLarge()
		}
		total += h.Size
		err = w.member(name, h.Name, func(member string) error {
			if h.Typeflag != tar.TypeReg {
				return nil
			}
			return w.unpack(archive, src, "tar", member, depth)
		})
		if err != nil {
			return err
		}
	}
}

// member reads one file of an archive. Only a limit stops the other files from being read.
func (w *walker) member(archive, name string, read func(member string) error) error {
	if w.members++; w.members > w.limits.Members {
		return w.tooMany()
	}
	// macOS adds a resource fork for each file that it packs.
	if strings.HasPrefix(path.Base(name), "._") {
		return nil
	}
	if archive != "" {
		name = archive + "/" + name
	}
	switch err := read(name); {
	case errors.Is(err, errLimit), w.ctx.Err() != nil:
		return cmp.Or(w.ctx.Err(), err)
	case errors.Is(err, errBinary):
		w.skipped++
	case err != nil:
		w.warn(name, "skipped: "+err.Error())
	}
	return nil
}

func (w *walker) tooMany() error {
	return fmt.Errorf("%w: more than %d files in the archive; unpack it first", errLimit, w.limits.Members)
}

// buffer holds a stream in memory, since a zip's directory is at its end.
func (w *walker) buffer(r io.Reader) (*io.SectionReader, error) {
	data, err := io.ReadAll(io.LimitReader(r, w.limits.Buffered+1))
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if int64(len(data)) > w.limits.Buffered {
		return nil, fmt.Errorf("%w: a zip of over %s cannot be read from a stream; save it as a file", errLimit, size(w.limits.Buffered))
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
}

// A meter fails with over, while that is set, once left bytes have been read.
type meter struct {
	r    io.ReaderAt
	left int64
	over error
}

func (m *meter) ReadAt(p []byte, off int64) (int, error) {
	if m.left -= int64(len(p)); m.left < 0 && m.over != nil {
		return 0, m.over
	}
	return m.r.ReadAt(p, off)
}
