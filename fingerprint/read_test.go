package fingerprint_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dejabug/dejabug/fingerprint"
)

const goPanic = "panic: the ledger is closed\n\ngoroutine 1 [running]:\nexample.com/shop/billing.Load()\n\t/src/billing/load.go:22 +0x1d\n"

func newReader(t testing.TB) *fingerprint.Fingerprinter {
	t.Helper()
	f, err := fingerprint.New(fingerprint.Rules{Ignore: []string{"harmless"}})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func readFrom(t testing.TB, r io.Reader) fingerprint.Log {
	t.Helper()
	log, err := newReader(t).Read(r)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func readString(t testing.TB, text string) fingerprint.Log {
	t.Helper()
	return readFrom(t, strings.NewReader(text))
}

// toolLogs returns the readers' own test logs that no CI system wraps, by name.
func toolLogs(t testing.TB) map[string]string {
	t.Helper()
	files, _ := filepath.Glob("internal/format/testdata/*.txtar")
	logs := map[string]string{}
	for _, name := range files {
		ar, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if name = filepath.Base(name); !strings.HasPrefix(name, "runner-") {
			logs[name] = string(ar.Files[0].Data)
		}
	}
	if len(logs) == 0 {
		t.Fatal("no test logs")
	}
	return logs
}

func signaturesOf(failures []fingerprint.Failure) (ids []string) {
	for _, f := range failures {
		ids = append(ids, f.Signature)
	}
	return ids
}

func TestWrappedLogSignsAsBareOne(t *testing.T) {
	const stamp = "2026-03-02T10:00:00.1234567Z "
	wrappers := map[string]struct{ before, line, after string }{
		"colours and CRLF": {"", "\x1b[31m%s\x1b[0m\r\n", ""},
		"redraws":          {"", "12%%\r\x1b[K%s\n", ""},
		"Actions": {
			stamp + "##[group]Run make\n" + stamp + "echo 'fatal: no'\n" + stamp + "shell: bash\n" + stamp + "##[endgroup]\n", stamp + "%s\n",
			stamp + "##[error]Process completed with exit code 2.\n" + stamp + "Cleaning up orphan processes\n",
		},
		"Azure": {stamp + "##[section]Starting: Test\n", stamp + "%s\r\n", stamp + "##[error]Bash exited with code '1'.\n" + stamp + "##[section]Finishing: Test\n"},
		"GitLab": {
			"\x1b[0Ksection_start:1772445600:step_script\r\x1b[0KExecuting\n$ make\n", "2026-03-02T10:00:00.123456Z 01O %s\n",
			"section_end:1772445601:step_script\r\x1b[0K\nsection_start:1772445601:cleanup_file_variables\r\x1b[0KCleaning up\nERROR: Job failed: exit code 1\n",
		},
		"Jenkins":   {"[Pipeline] sh\n+ make\n", "[2026-03-02T10:00:00.123Z] %s\n", "[Pipeline] End of Pipeline\nERROR: script returned exit code 2\nFinished: FAILURE\n"},
		"Travis":    {"travis_time:start:1\r\x1b[0K$ make\r\n", "%s\r\n", "The command \"make\" exited with 2.\r\n\r\nDone. Your build exited with 1.\r\n"},
		"Buildkite": {"~~~ Running commands\n$ make\n", "\x1b_bk;t=1772445600000\a%s\r\n", "🚨 Error: The command exited with status 2\n"},
		"Prow":      {"", "10:00:00: %s\n", `{"component":"entrypoint","error":"wrapped process failed: exit status 2","level":"error"}` + "\n"},
	}
	for name, bare := range toolLogs(t) {
		want := signaturesOf(readString(t, bare).Failures)
		if len(want) == 0 {
			continue // a runner that says that the step failed knows more than the bare log does
		}
		for system, w := range wrappers {
			text := w.before
			for line := range strings.Lines(bare) {
				text += fmt.Sprintf(w.line, strings.TrimSuffix(line, "\n"))
			}
			failures := readString(t, text+w.after).Failures
			// Where the runner says that the step failed, its last lines may follow as one more candidate.
			if len(failures) == len(want)+1 && failures[len(want)].Guess {
				failures = failures[:len(want)]
			}
			if got := signaturesOf(failures); !slices.Equal(got, want) {
				t.Errorf("%s in %s: got %v, want %v", name, system, got, want)
			}
		}
	}
}

func TestNoiseSignsAsFailure(t *testing.T) {
	const output = "Started by timer\nfetching\nerror: the mirror refused the request\n  status: 503\n"
	failed, passed := readString(t, output+"Finished: FAILURE\n"), readString(t, output+"built\nFinished: SUCCESS\n")
	if !passed.Passed || len(passed.Failures) > 0 || len(passed.Noise) != 1 || !slices.Equal(signaturesOf(failed.Failures), signaturesOf(passed.Noise)) {
		t.Fatalf("failed: %+v\npassed: %+v", failed, passed)
	}
	if left := newReader(t).Discount(failed, passed).Failures; len(left) > 0 {
		t.Errorf("after the discount: %+v", left)
	}
}

func TestDiscountKeepsFailedTests(t *testing.T) {
	log := readString(t, "--- FAIL: TestDial (0.1s)\n    dial_test.go:8: connection reset by peer\n")
	if got := newReader(t).Discount(log, log).Failures; len(got) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestIgnoredFailureIsDropped(t *testing.T) {
	got := readString(t, "--- FAIL: TestA (0.1s)\n    a_test.go:8: harmless\n--- FAIL: TestB (0.1s)\n    b_test.go:8: no rows\n").Failures
	if len(got) != 1 || got[0].Subject != "TestB" {
		t.Errorf("got %+v", got)
	}
}

func TestLatin1GivesItsFailureAndAWarning(t *testing.T) {
	for _, text := range []string{
		"--- FAIL: TestMenu (0.1s)\n    menu_test.go:8: the caf\xe9 is closed\n",
		"<testsuite><testcase name='TestMenu'><failure>the caf\xe9 is closed</failure></testcase></testsuite>",
	} {
		log := readString(t, text)
		if len(log.Failures) != 1 || log.Failures[0].Message != "the caf\ufffd is closed" || !strings.Contains(fmt.Sprint(log.Warnings), "Latin-1") {
			t.Errorf("got %+v", log)
		}
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestPanicAfterHugeLine(t *testing.T) {
	line := io.LimitReader(&endless{text: strings.Repeat("x", 1<<16)}, 100<<20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	log := readFrom(t, io.MultiReader(line, strings.NewReader("\n"+goPanic)))
	runtime.ReadMemStats(&after)
	if len(log.Failures) != 1 || log.Failures[0].Kind != fingerprint.KindCrash || log.Failures[0].Line != 2 {
		t.Errorf("got %+v", log.Failures)
	}
	if want := []string{"cut the middle out of 1 line(s) of over 64 KiB, first at line 1"}; !slices.Equal(log.Warnings, want) {
		t.Errorf("warnings: %q", log.Warnings)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 50<<20 {
		t.Errorf("allocated %d bytes: the line was held", allocated)
	}
}

func TestFloodIsBoundedAndCounted(t *testing.T) {
	var text strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20 {
		fmt.Fprintf(&text, "--- FAIL: TestLong%d (0.1s)\n", i)
		for _, row := range random.Perm(200) {
			fmt.Fprintf(&text, "    table_test.go:8: row %d of the table differs from its copy\n", row)
		}
	}
	for i := range 10000 {
		fmt.Fprintf(&text, "--- FAIL: TestShort%d (0.1s)\n    a_test.go:8: no rows\n", i)
	}
	log := readString(t, text.String())
	if want := []string{"9020 more failures were left out: the limit is 1000 a file"}; len(log.Failures) != 1000 || !slices.Equal(log.Warnings, want) {
		t.Errorf("got %d failures, warnings %q", len(log.Failures), log.Warnings)
	}
	checkFields(t, log)
}

func TestNoCutExposesASecret(t *testing.T) {
	const secret = "Zq8Xw3Kp7Lm2Vb9Rt4Ys6Hd1Jf5Gn0Ca8Ue3"
	var logs []string
	for _, cut := range []int{1 << 10, 2 << 10, 4 << 10, 16 << 10} {
		for shift := 10; shift < 60; shift += 10 {
			pad := strings.Repeat("- ", 50<<10)
			token := " gh" + "p_" + secret + " "
			logs = append(logs, "error: no "+pad[:cut-shift]+token+pad+token+pad[:cut-shift]+"\n")
		}
	}
	key := "-----BEGIN RSA PRIVATE" + " KEY-----\n" + strings.Repeat(strings.ToLower(secret+secret[:28])+"\n", 30) + "-----END RSA PRIVATE" + " KEY-----\n"
	for _, text := range append(logs, key+"error: the key was refused\n") {
		log := readString(t, text)
		all := strings.ToLower(fmt.Sprint(log))
		if len(log.Failures) == 0 || strings.Contains(all, strings.ToLower(secret[:6])) || strings.Contains(all, strings.ToLower(secret[30:])) {
			t.Fatalf("got %.3000s", all)
		}
	}
}

const (
	consoleLog = "--- FAIL: TestAdd (0.1s)\n    cart_test.go:9: the cart is empty\n--- FAIL: TestAddMore (0.1s)\n    cart_test.go:19: the cart is full\n"
	addReport  = `<testsuite><testcase classname="shop/cart" name="TestAdd"><failure>cart_test.go:9: the cart is empty</failure></testcase></testsuite>`
)

func TestCombine(t *testing.T) {
	var got []string
	for _, p := range fingerprint.Combine([]fingerprint.Log{
		readString(t, "error: the mirror refused the request\n"), readString(t, consoleLog), readString(t, addReport), readString(t, consoleLog),
	}) {
		got = append(got, fmt.Sprint(p.Log, " ", p.Kind, " ", p.Line))
	}
	if diff := cmp.Diff([]string{"1 test 3", "2 test 1", "0 error 1"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestArchiveIsOneRun(t *testing.T) {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, member := range [][2]string{{"build.log", consoleLog}, {"junit.xml", addReport}, {"empty.log", ""}} {
		f, err := w.Create(member[0])
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(f, member[1])
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	log := readFrom(t, &file)
	if len(log.Failures) != 2 || log.Failures[0].Member != "build.log" || log.Failures[1].Member != "junit.xml" ||
		!slices.Equal(log.Warnings, []string{"empty.log: the file is empty"}) {
		t.Errorf("got %+v", log)
	}
}

func TestSavedSearchResults(t *testing.T) {
	const event = "Mar 02 10:00:2%d.001 E ns/shop pod/web-1 node/a container/web container exited with code 1 (Error): no config\r\n"
	results := fmt.Sprintf(event+event+"\r\n... 2 lines not shown\r\n"+event, 1, 2, 3)
	if log := readString(t, results); len(log.Runs) != 2 || len(log.Runs[0].Failures) != 2 || len(log.Failures) != 3 || log.Failures[2].Line != 5 {
		t.Errorf("saved results: %+v", log)
	}
	if log := readString(t, results+"done\n"); len(log.Runs) != 0 || len(log.Failures) != 3 {
		t.Errorf("an ordinary log: %+v", log)
	}
}

// checkFields checks what Failure promises of its text.
func checkFields(t *testing.T, log fingerprint.Log) {
	t.Helper()
	for _, f := range slices.Concat(log.Failures, log.Noise) {
		for _, text := range []string{f.Subject, f.Message, f.Excerpt, f.Cause, f.Path} {
			control := strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' })
			if control || !utf8.ValidString(text) || len(text) > 4<<10 {
				t.Fatalf("unfit text %q", text)
			}
		}
		if f.Line < 1 || f.EndLine < f.Line || f.Signature == "" {
			t.Fatalf("got %+v", f)
		}
	}
}

// Logs are cut off and spliced at any line, which a fuzzer of bytes is slow to try.
func TestSplicedLogs(t *testing.T) {
	var lines []string
	for _, log := range toolLogs(t) {
		lines = append(lines, log)
	}
	slices.Sort(lines)
	lines = strings.SplitAfter(strings.Join(lines, "")+"##[group]Run x\nThe command \"x\" exited with 1.\nFinished: FAILURE\nERROR: Job failed: x\n", "\n")
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var text string
		for range 4 {
			from := random.IntN(len(lines))
			text += strings.Join(lines[from:min(from+random.IntN(8), len(lines))], "")
		}
		checkFields(t, readString(t, text))
	}
}

func FuzzRead(f *testing.F) {
	for _, log := range toolLogs(f) {
		f.Add(log)
	}
	reader := newReader(f)
	f.Fuzz(func(t *testing.T, text string) {
		if log, err := reader.Read(strings.NewReader(text)); err == nil {
			checkFields(t, log)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	const size = 64 << 20
	output := strings.Repeat("2026-03-02T10:00:00.1234567Z compiled internal/cart/total.o in 12 ms\n", 49) + "2026-03-02T10:00:00.1234567Z error: cache miss\n"
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		readFrom(b, io.MultiReader(io.LimitReader(&endless{text: output}, size), strings.NewReader("\n"+goPanic)))
	}
}

func TestALogThatWasReadOnlyForItsFailuresHasAGap(t *testing.T) {
	const text = "=== RUN   TestCart\n    cart_test.go:9: the cart lost its coupon\n--- FAIL: TestCart (0.01s)\nFAIL\nFAIL\tshop\t0.1s\nFAIL\n"
	f := withRules(t, fingerprint.Rules{})
	whole, err := f.ReadContext(t.Context(), strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	quick, err := f.ReadFailures(t.Context(), strings.NewReader(text))
	if err != nil || len(quick.Failures) != 1 || !slices.Equal(quick.Failures, whole.Failures) {
		t.Fatalf("failures: %+v, %v; want %+v", quick.Failures, err, whole.Failures)
	}
	if gaps := f.Account([]fingerprint.Log{whole}, nil).Gaps; len(gaps) != 0 {
		t.Errorf("the whole log has the gaps %+v", gaps)
	}
	// Beside a log that is accounted for, it must not pass for one.
	if gaps := f.Account([]fingerprint.Log{whole, quick}, nil).Gaps; len(gaps) != 1 || gaps[0].Log != 1 {
		t.Errorf("gaps: %+v", gaps)
	}
}
