package format

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

// prefixShapes make up a prefix for each line: NAME is the same on all lines, and SECONDS grows.
var prefixShapes = []string{
	"[NAME] ", "[NAME]: ", "NAME    | ", "NAME.1 │ ", "@NAME/NAME:test: ", "packages/NAME test: ", "NAME:build: ", "[pod/NAME-7xk2p/main] ",
	"NAME-1  | ", "#7 SECONDS ", "SECONDS ", "[NAME SECONDS] ", "Step #2 - \"NAME\": ", "(NAME pid=412) ", "12>", "[NAME : NAME] ",
	"[task 2026-03-02T10:00:00.123Z] ", "Mar  2 10:00:00 ", "[1,0]<NAME>: ",
}

func inventPrefix(random *rand.Rand, shape string) func(n int) string {
	for strings.Contains(shape, "NAME") {
		name := make([]byte, 3+random.IntN(6))
		for i := range name {
			name[i] = "bdgjkmqvwxz"[random.IntN(11)]
		}
		shape = strings.Replace(shape, "NAME", string(name), 1)
	}
	return func(n int) string { return strings.ReplaceAll(shape, "SECONDS", fmt.Sprintf("%.3f", float64(n)*0.37)) }
}

// toolLogs returns the lines of each test log that is a tool's own output, and long enough to show a prefix.
func toolLogs(t *testing.T) map[string][]string {
	t.Helper()
	logs := map[string][]string{}
	files, _ := filepath.Glob("testdata/*.txtar")
	recorded, _ := filepath.Glob("testdata/*/*.txtar")
	for _, name := range slices.Concat(files, recorded) {
		ar, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		text := controls.Replace(string(ar.Files[0].Data))
		lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		if base := filepath.Base(name); len(lines) >= 3 && !strings.HasPrefix(base, "runner-") && !strings.HasPrefix(base, "prefix-") &&
			!strings.Contains(text, "\r") && !strings.Contains(text, "\x1b[1G") { // a line that is redrawn loses its prefix
			logs[name] = lines
		}
	}
	return logs
}

// causes returns all that the signatures of a log's failures are made from.
func causes(t *testing.T, lines []string) []string {
	t.Helper()
	result, err := Log(strings.NewReader(strings.Join(lines, "\n")+"\n"), keep)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, f := range result.Failures {
		all = append(all, fmt.Sprintf("%t %s [%s] %s\n%s", f.LastLines, f.Kind, f.Subject, f.Message, f.Focus))
	}
	return all
}

func prefixed(lines []string, prefix func(n int) string) []string {
	with := make([]string, len(lines))
	for n, line := range lines {
		with[n] = prefix(n) + line
	}
	return with
}

func TestPrefixedLogReadsAsTheBareOne(t *testing.T) {
	for name, lines := range toolLogs(t) {
		random, want := rand.New(rand.NewPCG(1, uint64(len(lines)))), causes(t, lines)
		for _, i := range random.Perm(len(prefixShapes))[:6] {
			with := prefixed(lines, inventPrefix(random, prefixShapes[i]))
			if outer := prefixShapes[random.IntN(len(prefixShapes))]; random.IntN(3) == 0 && outer != prefixShapes[i] {
				with = prefixed(with, inventPrefix(random, outer))
			}
			if diff := cmp.Diff(want, causes(t, with)); diff != "" {
				t.Errorf("%s as %q (-bare +prefixed):\n%s", name, with[0], diff)
			}
		}
	}
}

func TestPrefixOnOnePartOfALongLog(t *testing.T) {
	setUp := strings.Split(strings.Repeat("fetched one more package\n", 3000), "\n")
	for name, lines := range toolLogs(t) {
		if len(lines) < 8 {
			continue
		}
		random := rand.New(rand.NewPCG(2, uint64(len(lines))))
		with := prefixed(lines, inventPrefix(random, prefixShapes[random.IntN(len(prefixShapes))]))
		want, got := causes(t, slices.Concat(setUp, lines)), causes(t, slices.Concat(setUp, with))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s as %q (-bare +prefixed):\n%s", name, with[0], diff)
		}
	}
}

func TestInterleavedStreams(t *testing.T) {
	for name, lines := range toolLogs(t) {
		random := rand.New(rand.NewPCG(3, uint64(len(lines))))
		shape := prefixShapes[random.IntN(9)] // those that are a name
		own, other := inventPrefix(random, shape), inventPrefix(random, shape)
		var mixed []string
		for n, line := range lines {
			for random.IntN(4) == 0 {
				mixed = append(mixed, other(n)+"served one more request")
			}
			mixed = append(mixed, own(n)+line)
		}
		want, got := causes(t, lines), causes(t, mixed)
		if len(want) == 0 || strings.HasPrefix(want[0], "true") {
			continue // with no error in the log, nothing tells whose last lines count
		}
		if diff := cmp.Diff(want[:1], got[:min(len(got), 1)]); diff != "" {
			t.Errorf("%s as %q (-bare +interleaved):\n%s", name, mixed[0], diff)
		}
	}
}
