package format_test

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dejabug/dejabug/fingerprint"
)

// The archives in testdata's folders hold what real tools printed; scripts/tool-logs writes them. Each line of an archive's
// comment is "GROUP.N.log | SUBJECT | CAUSE". That log's first failure must have the subject, and a title that holds the cause.
// Two logs must be one bug if and only if they have one group. Logs with an even N are read as the step of a workflow.
func TestToolLogs(t *testing.T) {
	files, _ := filepath.Glob("testdata/*/*.txtar")
	if len(files) == 0 {
		t.Fatal("no archives in testdata's folders")
	}
	f, err := fingerprint.New(fingerprint.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			ar, err := txtar.ParseFile(file)
			if err != nil || len(ar.Files) == 0 {
				t.Fatalf("want an archive of logs (parse error: %v)", err)
			}
			wants := map[string][]string{}
			for line := range strings.Lines(string(ar.Comment)) {
				fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " | ", 3)
				wants[fields[0]] = fields[1:]
			}
			var names []string
			var sigs []fingerprint.Signature
			for _, file := range ar.Files {
				log, err := f.Read(strings.NewReader(asPrinted(file)))
				want := wants[file.Name]
				if err != nil || len(want) != 2 || len(log.Failures) == 0 {
					t.Errorf("%s: want a failure with %q, got %d (error: %v)", file.Name, want, len(log.Failures), err)
					continue
				}
				first := log.Failures[0]
				if first.Subject != want[0] {
					t.Errorf("%s: got subject %q, want %q", file.Name, first.Subject, want[0])
				}
				if title := f.Title(first); !strings.Contains(title, want[1]) {
					t.Errorf("%s: title %q lacks %q", file.Name, title, want[1])
				}
				names, sigs = append(names, file.Name), append(sigs, f.Sign(first))
			}
			checkGroups(t, names, sigs)
		})
	}
}

func asPrinted(file txtar.File) string {
	text := strings.NewReplacer("<CR>", "\r", "<ESC>", "\x1b").Replace(string(file.Data))
	if !strings.HasSuffix(file.Name, ".2.log") && !strings.HasSuffix(file.Name, ".4.log") {
		return text
	}
	var b strings.Builder
	for line := range strings.Lines("##[group]Run ./ci.sh\n./ci.sh\n##[endgroup]\n" + text +
		"##[error]Process completed with exit code 1.\nCleaning up orphan processes\n") {
		b.WriteString("2026-03-04T10:00:00.1234567Z " + line)
	}
	return b.String()
}

func checkGroups(t *testing.T, names []string, sigs []fingerprint.Signature) {
	t.Helper()
	bugs := fingerprint.Group(sigs, nil)
	for i, a := range sigs {
		for j, b := range sigs[:i] {
			groupA, _, _ := strings.Cut(names[i], ".")
			groupB, _, _ := strings.Cut(names[j], ".")
			if joined := bugs[a.ID] == bugs[b.ID]; joined != (groupA == groupB) {
				t.Errorf("%s and %s: got one bug %t, want %t\n%q\n%q", names[j], names[i], joined, !joined, b.Text, a.Text)
			}
		}
	}
}

// Logs get cut off and lose lines. Each failure must still lie within what is left.
func TestDamagedToolLogs(t *testing.T) {
	files, _ := filepath.Glob("testdata/*/*.txtar")
	f, err := fingerprint.New(fingerprint.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range files {
		ar, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range ar.Files {
			var lines []string
			for line := range strings.Lines(asPrinted(file)) {
				if random.IntN(8) == 0 {
					line = line[:random.IntN(len(line))] + "\n"
				}
				if random.IntN(8) > 0 {
					lines = append(lines, line)
				}
			}
			lines = lines[:min(len(lines), random.IntN(2*len(lines)+1))]
			log, err := f.Read(strings.NewReader(strings.Join(lines, "")))
			if err != nil {
				t.Fatalf("%s, %s: %v", name, file.Name, err)
			}
			for _, failure := range log.Failures {
				if failure.Line < 1 || failure.EndLine > len(lines) {
					t.Errorf("%s, %s: got lines %d to %d of %d", name, file.Name, failure.Line, failure.EndLine, len(lines))
				}
			}
		}
	}
}
