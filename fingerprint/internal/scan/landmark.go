package scan

import (
	"bytes"
	"iter"
	"slices"
)

// A Landmark is a kind of line that may stand far from a failure and still bear on it, such as a package's verdict.
// The lines of each kind are found once, however many failures ask for them.
type Landmark struct {
	// Cues are strings of which such a line holds one, as printed.
	Cues  []string
	Match func(line string) bool
}

// A landmarkIndex lists the lines of one kind in the window, and those that start a step.
type landmarkIndex struct {
	lines    []int
	searched int // the last line looked at
}

// After returns the landmarks that follow line n in its step and its stream, as far as the window reaches, the nearest first.
func (l *Lines) After(m *Landmark, n int) iter.Seq[string] {
	index := l.landmarks(m)
	at, _ := slices.BinarySearch(index, l.number(n)+1)
	return l.landmarkTexts(n, slices.All(index[at:]))
}

// Before is After for the landmarks before line n.
func (l *Lines) Before(m *Landmark, n int) iter.Seq[string] {
	index := l.landmarks(m)
	at, _ := slices.BinarySearch(index, l.number(n))
	return l.landmarkTexts(n, slices.Backward(index[:at]))
}

func (l *Lines) landmarkTexts(from int, numbers iter.Seq2[int, int]) iter.Seq[string] {
	stream := l.inLog(l.number(from)).stream
	return func(yield func(string) bool) {
		for _, n := range numbers {
			if holdsAny(l.win.Raw(n), stepStarts) {
				return
			}
			if c := l.inLog(n); (c.stream == stream || c.stream == "") && !yield(c.text) {
				return
			}
		}
	}
}

func (l *Lines) landmarks(m *Landmark) []int {
	if l.indexes == nil {
		l.indexes = map[*Landmark]landmarkIndex{}
	}
	index := l.indexes[m]
	gone, _ := slices.BinarySearch(index.lines, l.win.First())
	index.lines = index.lines[gone:]
	for n := max(index.searched+1, l.win.First()); n <= l.win.Last(); n++ {
		if raw := l.win.Raw(n); holdsAny(raw, stepStarts) || holdsAny(raw, m.Cues) && m.Match(l.inLog(n).text) {
			index.lines = append(index.lines, n)
		}
	}
	index.searched = l.win.Last()
	l.indexes[m] = index
	return index.lines
}

func holdsAny(raw []byte, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(raw, []byte(part)) })
}
