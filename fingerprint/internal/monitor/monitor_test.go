package monitor_test

import (
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	_ "github.com/dejabug/dejabug/fingerprint/internal/format" // registers the parsers
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
	"github.com/dejabug/dejabug/fingerprint/internal/monitor"
	"github.com/dejabug/dejabug/fingerprint/internal/redact"
)

const stamp = "Mar 04 09:10:11.120 "

// Each entry holds forms of one event.
var events = []struct {
	subject, cause string
	forms          []string
}{
	{"clusteroperator/ledger Degraded", "Could not seal <n> books", []string{
		"E clusteroperator/ledger changed Degraded to True: SealFailed: Could not seal 3 books",
		"E clusteroperator/ledger changed Degraded to True: Could not seal 3 books",
		"E clusteroperator/ledger condition/Degraded status/True reason/SealFailed changed: Could not seal 4 books",
		"- 95ms  E clusteroperator/ledger condition/Degraded status/True reason/Could not seal 4 books",
		"- 1200s E clusteroperator/ledger condition/Degraded reason/SealFailed status/True Could not seal 2 books (exception: known)",
	}},
	{"clusteroperator/ledger Available=False", "BooksAvailable: none are open", []string{
		"E clusteroperator/ledger changed Available to False: Books_Closed::Pens_Dry: BooksAvailable: none are open",
		"- 3s    E clusteroperator/ledger condition/Available status/False reason/BooksAvailable: none are open",
	}},
	{"ns/e2e-shop pod/cart container/web", "exited with code 137", []string{
		"E ns/e2e-shop-41 pod/cart-6d9f7c5b8d-zxqvw node/a container/web container exited with code 137 (Error): ",
		`E namespace/e2e-shop-bcdfg node/b pod/cart-bcdfg uid/1 container/web cause/Error code/137 reason/ContainerExit ng\nE0304 09:10:11.000123 1 a.go:1] watch failed\n`,
		"E ns/e2e-shop-9 pod/cart-host-a.example.com node/host-a.example.com container/web reason/ContainerExit code/137 cause/Error",
	}},
	{"ns/shop pod/cart container/web", "exited with code 137 (OOMKilled)", []string{
		"E ns/shop pod/cart-0 node/a container/web init container exited with code 137 (OOMKilled): ",
		"E ns/shop pod/cart-1 node/a container/web reason/ContainerExit code/137 cause/OOMKilled",
	}},
	{"ns/shop pod/cart container/web", "ledger is sealed", []string{
		`E ns/shop pod/cart-0 container/web container exited with code 255 (Error): rror: x\nF0304 09:10:11.000123       1 main.go:9] ledger is sealed\nI0304 09:10:12.000123       1 a.go:1] bye\n`,
		`E ns/shop pod/cart-0 container/web reason/ContainerExit code/1 cause/Error time="2031-03-04T09:10:11Z" level=fatal msg="ledger is sealed"\n`,
	}},
	{"ns/shop pod/cart container/web", "panic: no books\n\tat cart.Open", []string{
		`E ns/shop pod/cart-0 container/web container exited with code 2 (Error): ng\npanic: no books\n\ngoroutine 1 [running]:\nexample.com/cart.Open(0x1)\n\t/src/cart.go:9 +0x26\n`,
	}},
	{"ns/shop pod/cart container/web", "ledger is sealed\nexited with code 1", []string{
		`E ns/shop pod/cart-0 container/web reason/ContainerExit code/1 cause/Error level=error msg="ledger is sealed"\nlevel=info msg="shutting down"\n`,
	}},
	{"ns/shop pod/cart container/web", "exited with code 2", []string{
		`E ns/shop pod/cart-0 container/web reason/ContainerExit code/2 cause/Error level=error msg="watch failed"\nlevel=info msg="reloaded"\n`,
		`E ns/shop pod/cart-0 container/web reason/ContainerExit code/2 cause/Error ng\nF0304 09:10:11.000123       1 main.go:9]\n`,
		`E ns/shop pod/cart-0 container/web reason/ContainerExit code/2 cause/Error ng\nE0304 09:10:11.000123       1 main.go:9]\n`,
	}},
	{"disruption/shop-api connection/new", "DisruptionBegan: stopped responding: EOF", []string{
		"- 1s    E disruption/shop-api connection/new reason/DisruptionBegan disruption/shop-api connection/new stopped responding: EOF",
		"- 1s    E connection/new disruption/shop-api reason/DisruptionBegan request-audit-id/9 connection/new disruption/shop-api stopped responding: EOF",
	}},
	{"node", "NotReady: kubelet went quiet", []string{"E node/a reason/NotReady kubelet went quiet", "E node/b reason/NotReady roles/worker kubelet went quiet"}},
	{"shop-api", "is not answering", []string{"- 9s    E shop-api shop-api is not answering"}},
}

func TestFormsOfOneEventAgree(t *testing.T) {
	for _, want := range events {
		for _, form := range want.forms {
			got, ok := monitor.Parse(stamp+form, strings.Clone)
			if !ok || !got.Error || !monitor.Is([]byte(stamp+form)) || got.Subject != want.subject || mask.String(got.Cause) != want.cause {
				t.Errorf("%s\n got %q: %q\nwant %q: %q", form, got.Subject, got.Cause, want.subject, want.cause)
			}
		}
	}
}

func TestOtherLines(t *testing.T) {
	for _, line := range []string{"", stamp, stamp + "INFO: waiting", "Mar  4 09:10:11.120: E x y", "2031-03-04 09:10:11 E x y"} {
		if _, ok := monitor.Parse(line, strings.Clone); ok || monitor.Is([]byte(line)) {
			t.Errorf("%q was taken for an event", line)
		}
	}
	if got, ok := monitor.Parse(stamp+"W node/a reason/Slow disk", strings.Clone); !ok || got.Error {
		t.Errorf("a warning gave %+v, %v", got, ok)
	}
}

func TestExcerptShowsTheCauseAndNoSecret(t *testing.T) {
	tail := strings.Repeat(`I0304 09:10:11.000123 1 a.go:1] tick\n`, 30) + `F0304 09:10:11.000123 1 a.go:1] bad login, password=` + `hunter22\n`
	got, _ := monitor.Parse(stamp+"E ns/a pod/b container/c reason/ContainerExit code/1 cause/Error "+tail, redact.New(nil, nil).String)
	lines := strings.Split(got.Excerpt, "\n")
	if len(lines) != 8 || !strings.HasSuffix(lines[0], "code/1 cause/Error") || !strings.HasSuffix(lines[7], "bad login, password=[redacted]") {
		t.Errorf("excerpt:\n%s", got.Excerpt)
	}
}

func TestSearchCutsRuns(t *testing.T) {
	search := monitor.Search{Redact: strings.Clone}
	for i, line := range []string{
		"Dec 31 23:50:00.000 E node/a x", "", "Jan 01 00:10:00.000 E node/a x", "... 2 lines not shown",
		"Jan 01 00:20:00.000 E node/a x",
		"Feb 28 23:50:00.000 E node/a x", "Mar 01 00:10:00.000 W node/a x", "Mar 01 00:11:00.000 E node/a x",
		"Feb 20 10:00:00.000 E node/a x",
	} {
		if !search.Add(i+1, line) {
			t.Fatalf("%q was refused", line)
		}
	}
	var got [][]int
	for _, run := range search.Runs {
		var lines []int
		for _, event := range run.Events {
			lines = append(lines, event.Line)
		}
		got = append(got, lines)
	}
	if diff := cmp.Diff([][]int{{1, 3}, {5}, {6, 8}, {9}}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if search.Add(10, "make: done") {
		t.Error("an ordinary line was taken")
	}
}

const intervals = `{"items": [
  {"level": "Info", "locator": "node/a", "message": "up", "from": "2031-03-04T09:00:00Z", "to": null},
  {"level": "Error", "from": "2031-03-04T09:10:00Z",
   "locator": {"type": "Container", "keys": {"container": "web", "namespace": "shop", "node": "a", "pod": "cart-0"}},
   "message": {"reason": "ContainerExit", "cause": "OOMKilled", "humanMessage": "", "annotations": {"code": "137"}}},
  {"level": "Error", "locator": "ns/shop pod/cart-1 container/web", "message": "reason/ContainerExit code/137 cause/OOMKilled", "from": null}
]}`

func TestIntervals(t *testing.T) {
	if !monitor.SniffIntervals([]byte(intervals)) || monitor.SniffIntervals([]byte(`{"items": [{"kind": "Pod"}]}`)) {
		t.Error("sniffed wrongly")
	}
	file, err := monitor.ParseIntervals(iotest.OneByteReader(strings.NewReader(intervals)), strings.Clone)
	if err != nil || len(file.Events) != 2 || len(file.Warnings) > 0 || file.First.Minute() != 0 || file.Last.Minute() != 10 {
		t.Fatalf("%+v, %v", file, err)
	}
	for i, lines := range [][2]int{{3, 5}, {6, 6}} {
		if e := file.Events[i]; e.Subject != "ns/shop pod/cart container/web" || e.Cause != "exited with code 137 (OOMKilled)" || lines != [2]int{e.Line, e.EndLine} {
			t.Errorf("%+v", e)
		}
	}
	for _, end := range []string{`{"level": "Err`, `{"message": "` + strings.Repeat("x", 20<<20) + `"}]}`} {
		file, err = monitor.ParseIntervals(strings.NewReader(strings.TrimSuffix(intervals, "]}")+","+end), strings.Clone)
		if err != nil || len(file.Events) != 2 || len(file.Warnings) != 1 {
			t.Errorf("a bad end gave %d events, %q, %v", len(file.Events), file.Warnings, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, event := range events {
		f.Add(stamp + event.forms[0])
	}
	f.Add(intervals)
	f.Fuzz(func(t *testing.T, text string) {
		monitor.Is([]byte(text))
		file, _ := monitor.ParseIntervals(strings.NewReader(text), strings.Clone)
		event, _ := monitor.Parse(text, strings.Clone)
		for _, e := range append(file.Events, event) {
			if e.Error && (e.Cause == "" || len(e.Cause) > 1600 || utf8.ValidString(text) && !utf8.ValidString(e.Subject+e.Cause+e.Excerpt)) {
				t.Fatalf("%+v", e)
			}
		}
	})
}
