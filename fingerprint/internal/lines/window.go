// Package lines streams a text of any size in flat memory, stopping only at
// lines that hold a cue, with the lines around them in memory.
package lines

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

const (
	// MaxLine is the length of the longest line that is kept whole. Of a longer
	// one, the first and last quarter of that are kept.
	MaxLine = 64 << 10
	// Reach is how many bytes before and after the current line are in the window.
	Reach = 384 << 10

	size     = 2 << 20
	readSize = 128 << 10 // small enough that lines are indexed while still in the cache
	cutMark  = " … "
)

// A Window holds the lines around the one being looked at. Lines count from 1.
type Window struct {
	// Cut is the number of lines that were longer than MaxLine, and FirstCut the first of them.
	Cut, FirstCut int

	buf     []byte  // a spare byte, whole lines, then the start of the next line
	starts  []int32 // the offset of each whole line, and of what follows the last
	first   int     // the number of the line at starts[0]
	next    int     // the index in starts of the first line that has not been searched
	lastCut int
	eof     bool
}

var pool = sync.Pool{New: func() any { return &Window{buf: make([]byte, 0, size+2*slack)} }}

// Open returns an empty window, to be closed after use.
func Open() *Window {
	w := pool.Get().(*Window)
	*w = Window{buf: append(w.buf[:0], '\n'), starts: append(w.starts[:0], 1), first: 1}
	return w
}

// Close gives up the window's memory.
func (w *Window) Close() { pool.Put(w) }

// First returns the number of the first line in the window.
func (w *Window) First() int { return w.first }

// Last returns the number of the last line in the window.
func (w *Window) Last() int { return w.first + len(w.starts) - 2 }

// Raw returns line n without its "\n", or nil if it is not in the window. The bytes
// may be changed in place, and are valid until the window moves.
func (w *Window) Raw(n int) []byte {
	i := n - w.first
	if i < 0 || i+1 >= len(w.starts) {
		return nil
	}
	return w.buf[w.starts[i] : w.starts[i+1]-1]
}

// Bytes returns all the lines in the window.
func (w *Window) Bytes() []byte { return w.buf[1:w.starts[len(w.starts)-1]] }

// Scan reads all of r. It calls moved each time that the window holds new
// lines, and then visit for each line with a cue. The last lines stay in the window.
func (w *Window) Scan(r io.Reader, cues *Cues, moved func(), visit func(n int, found Set)) error {
	for {
		if err := w.fill(r); err != nil {
			return err
		}
		moved()
		end := len(w.starts) - 1
		if !w.eof {
			for limit := w.starts[end] - Reach; w.starts[end] > limit; {
				end--
			}
		}
		w.search(cues, end, visit)
		if w.eof {
			return nil
		}
		w.slide()
	}
}

// search visits the lines with cues from w.next up to index end.
func (w *Window) search(cues *Cues, end int, visit func(n int, found Set)) {
	line, found := w.next, Set{}
	cues.find(w.buf[:cap(w.buf)], int(w.starts[w.next]), int(w.starts[end]), func(at int, group Set) {
		if at >= int(w.starts[line+1]) {
			if found != (Set{}) {
				visit(w.first+line, found)
			}
			for found = (Set{}); at >= int(w.starts[line+1]); {
				line++
			}
		}
		found[0], found[1] = found[0]|group[0], found[1]|group[1]
	})
	if found != (Set{}) {
		visit(w.first+line, found)
	}
	w.next = end
}

// slide drops the lines that are out of reach.
func (w *Window) slide() {
	keep := w.next
	for limit := w.starts[keep] - Reach; keep > 0 && w.starts[keep] > limit; {
		keep--
	}
	shift := w.starts[keep] - 1
	w.buf = w.buf[:1+copy(w.buf[1:], w.buf[w.starts[keep]:])]
	w.starts = w.starts[:copy(w.starts, w.starts[keep:])]
	for i := range w.starts {
		w.starts[i] -= shift
	}
	w.first += keep
	w.next -= keep
}

// fill reads until the window is full or the text ends.
func (w *Window) fill(r io.Reader) error {
	for len(w.buf)+readSize <= size {
		from := len(w.buf)
		n, err := r.Read(w.buf[from : from+readSize])
		w.buf = w.buf[:from+n]
		w.index(from)
		switch {
		case errors.Is(err, io.EOF):
			if from = len(w.buf); from > int(w.starts[len(w.starts)-1]) {
				w.buf = append(w.buf, '\n')
				w.index(from)
			}
			w.eof = true
			return nil
		case err != nil:
			return err
		}
	}
	return nil
}

// index records the lines that end in w.buf[from:], and shortens those that are too long.
func (w *Window) index(from int) {
	for {
		start := int(w.starts[len(w.starts)-1])
		i := bytes.IndexByte(w.buf[from:], '\n')
		if i < 0 {
			if len(w.buf)-start > MaxLine {
				w.shorten(start, len(w.buf))
			}
			return
		}
		end := from + i
		// A line that was shortened while it arrived is shortened again, so that
		// the result does not depend on how the reads fell.
		if end-start > MaxLine || w.lastCut == w.Last()+1 && end-start > MaxLine/2+len(cutMark) {
			end = w.shorten(start, end)
		}
		from = end + 1
		w.starts = append(w.starts, int32(from))
	}
}

// shorten takes the middle out of the line w.buf[start:end], and returns its new end.
func (w *Window) shorten(start, end int) int {
	if n := w.Last() + 1; n != w.lastCut {
		w.lastCut = n
		if w.Cut++; w.Cut == 1 {
			w.FirstCut = n
		}
	}
	const keep = MaxLine / 4
	at := start + keep + copy(w.buf[start+keep:], cutMark)
	w.buf = w.buf[:at+copy(w.buf[at:], w.buf[end-keep:])]
	return at + keep
}

// AtEnd reports whether the last line in the window is the last of the text.
func (w *Window) AtEnd() bool { return w.eof }
