package scan

// maxInterruption is how many lines of other streams may stand between two lines of a block.
const maxInterruption = 40

// A streamView numbers the lines around one as if no other stream's lines stood between those of its
// own, so that a block reads the same whatever ran beside it. The line itself keeps its number.
type streamView struct {
	name          string // "" while lines have their own numbers
	origin        int
	after, before []int // the numbers in the log of the lines on either side, as far as they were asked for
}

// follow numbers the lines as the stream of line n sees them, until it is called with 0.
func (l *Lines) follow(n int) {
	l.view = streamView{origin: n, after: l.view.after[:0], before: l.view.before[:0]}
	if n > 0 {
		l.view.name = l.inLog(n).stream
	}
}

// number returns the number in the log of line n.
func (l *Lines) number(n int) int {
	v := &l.view
	if v.name == "" || n == v.origin {
		return n
	}
	known, step := &v.after, 1
	if n < v.origin {
		known, step = &v.before, -1
	}
	distance := (n - v.origin) * step
	for len(*known) < min(distance, 2*MaxBlock) {
		last := v.origin
		if len(*known) > 0 {
			last = (*known)[len(*known)-1]
		}
		*known = append(*known, l.neighbour(last, step))
	}
	at := min(distance, len(*known))
	return (*known)[at-1] + (distance-at)*step
}

// neighbour returns the line beside line n, or beyond that if other streams only interrupt the followed one there.
func (l *Lines) neighbour(n, step int) int {
	if l.inLog(n).stream != l.view.name {
		return n + step
	}
	interrupted := false
	for i := n + step; (i-n)*step <= maxInterruption && i >= l.start; i += step {
		switch stream := l.inLog(i).stream; {
		case stream == l.view.name && interrupted:
			return i
		case stream == l.view.name:
			return n + step
		case stream != "":
			interrupted = true
		}
	}
	return n + step
}

// linesAfter counts the lines after line n, up to line last, but for those of other streams.
func (l *Lines) linesAfter(n, last int) int {
	count := last - n
	if own := l.inLog(n).stream; own != "" && count < endingLines {
		for i := n + 1; i <= last; i++ {
			if c := l.inLog(i); c.stream != own && c.stream != "" {
				count--
			}
		}
	}
	return count
}
