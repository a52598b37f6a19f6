package lines

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

var (
	groups = [][]string{{"fail"}, {"error", " E "}, {"exception"}}
	finder = NewCues(groups)
)

func TestScanFindsWhatContainsFinds(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\n", "\n", " ", "x", "xyz", "FAIL", "fai", "l", "Error", "e", "excep", "tion"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 60).Draw(t, "pieces"), "")
		var want, got []string
		for i, line := range strings.Split(strings.ToLower(text), "\n") {
			var found Set
			for bit, group := range groups {
				if slices.ContainsFunc(group, func(cue string) bool { return strings.Contains(line, strings.ToLower(cue)) }) {
					found = found.With(bit)
				}
			}
			if found != (Set{}) {
				want = append(want, fmt.Sprint(i+1, found))
			}
		}
		w := Open()
		defer w.Close()
		err := w.Scan(strings.NewReader(text), finder, func() {}, func(n int, found Set) { got = append(got, fmt.Sprint(n, found)) })
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestNeighboursStayInTheWindow(t *testing.T) {
	const total, near = 400_000, 5000
	var text bytes.Buffer
	for n := 1; n <= total; n++ {
		fmt.Fprintf(&text, "fail %d\n", n)
	}
	w := Open()
	defer w.Close()
	visited := 0
	err := w.Scan(&text, finder, func() {}, func(n int, _ Set) {
		if visited++; n != visited {
			t.Fatalf("visit %d is at line %d", visited, n)
		}
		for _, i := range []int{max(n-near, 1), min(n+near, total)} {
			if n%101 == 0 && string(w.Raw(i)) != fmt.Sprint("fail ", i) {
				t.Fatalf("at line %d, line %d is %q", n, i, w.Raw(i))
			}
		}
	})
	if err != nil || visited != total {
		t.Fatalf("visited %d lines, error %v", visited, err)
	}
}

func TestLongLineKeepsItsEndsHoweverItArrives(t *testing.T) {
	for _, length := range []int{MaxLine + 1, MaxLine + 5000, 3 * size} {
		long := "<" + strings.Repeat("x", length-2) + ">"
		want := long[:MaxLine/4] + cutMark + long[length-MaxLine/4:]
		text := "a\n" + long + "\nb"
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			w := Open()
			err := w.Scan(r, finder, func() {}, func(int, Set) {})
			if err != nil || string(w.Raw(2)) != want || string(w.Raw(3)) != "b" || w.Cut != 1 || w.FirstCut != 2 {
				t.Errorf("length %d: kept %d bytes, cut %d from line %d, error %v", length, len(w.Raw(2)), w.Cut, w.FirstCut, err)
			}
			w.Close()
		}
	}
}

func BenchmarkCues(b *testing.B) {
	cues := NewCues([][]string{
		strings.Fields("error fail fatal panic exception cannot unable denied refused killed abort critical"),
		{"not found", "no such", "timed out", "Traceback", "DATA RACE", "not ok", "##[group", "exit code", "✗", "●"},
	})
	lines := strings.Repeat("2026-03-02T10:00:00.1234567Z compiled internal/cart/total.o in 12 ms\n", 49) + "error: cache miss\n"
	text := []byte("\n" + strings.Repeat(lines, 300) + strings.Repeat(" ", 2*slack))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		hits := 0
		cues.find(text, 1, len(text)-2*slack, func(int, Set) { hits++ })
		if hits != 300 {
			b.Fatalf("found %d cues, want 300", hits)
		}
	}
}
