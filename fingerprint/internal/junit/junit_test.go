package junit_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/fingerprint/internal/junit"
	"github.com/dejabug/dejabug/fingerprint/internal/redact"
)

func parse(t *testing.T, r io.Reader) junit.Report {
	t.Helper()
	report, err := junit.Parse(r, redact.New(nil, nil).String)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func summary(r junit.Report) []string {
	var lines []string
	for _, c := range r.Cases {
		lines = append(lines, fmt.Sprintf("%d-%d %s flaky=%v: %s", c.Line, c.EndLine, c.Subject(), c.Flaky, c.Text))
	}
	return append(lines, r.Warnings...)
}

var reports = []struct {
	name, xml string
	passed    bool
	want      []string
}{
	{"passing", `<testsuite><testcase name="a"/><testcase name="b"><skipped/></testcase></testsuite>`, true, nil},
	{"entities and CDATA", "<testsuites>\n<testsuite><testcase classname='shop.Cart' name=\"a &lt; b\">\n<failure message=\"x &amp; y\"><![CDATA[x & y &lt;\n]]>at &#x3c;z></failure></testcase></testsuite></testsuites>",
		false, []string{"2-4 shop.Cart.a < b flaky=false: x & y &lt;\nat <z>"}},
	{"message alone", `<testsuite><testcase name="a"><error type="KeyError" message="sku"/></testcase></testsuite>`, false, []string{"1-1 a flaky=false: KeyError: sku"}},
	{"empty failure beside an error", `<testsuite><testcase name="a"><failure/><error message="no button"/></testcase></testsuite>`,
		false, []string{"1-1 a flaky=false: no button"}},
	{"reruns", `<testsuite><testcase name="a"><failure>first</failure><rerunFailure><stackTrace>second</stackTrace></rerunFailure></testcase></testsuite>`,
		false, []string{"1-1 a flaky=false: first"}},
	{"marked flaky", `<testsuite><testcase name="a"><flakyFailure><stackTrace>too slow</stackTrace><system-out>x</system-out></flakyFailure></testcase></testsuite>`,
		true, []string{"1-1 a flaky=true: too slow"}},
	{"failed and passed", `<testsuites><testsuite name="s"><testcase name="a"><failure>slow</failure></testcase><testcase name="a"/><testcase name="b"/></testsuite>` +
		`<testsuite name="t"><testcase name="b"><failure>slow</failure></testcase></testsuite></testsuites>`, false, []string{"1-1 a flaky=true: slow", "1-1 b flaky=false: slow"}},
	{"suite's own error", `<testsuite name="outer"><testsuite name="inner"><error message="no class"/></testsuite></testsuite>`, false, []string{"1-1 inner flaky=false: no class"}},
	{"suite's output", `<testsuite><testcase name="a"><error message="exited with error code 1"/></testcase><system-out>disk is full</system-out></testsuite>`,
		false, []string{"1-1 a flaky=false: exited with error code 1\ndisk is full"}},
	{"parent of a subtest", `<testsuite><testcase classname="x/y" name="TestA"><failure message="Failed"/></testcase><testcase classname="x/y" name="TestA/b"><failure message="Failed">sealed</failure></testcase></testsuite>`,
		false, []string{"1-1 x/y.TestA/b flaky=false: sealed"}},
	{"unescaped markup", `<testsuite><testcase name="a" time="<1>"><failure>at Cart.<init> & co</failure></testcase></testsuite>`, false, []string{"1-1 a flaky=false: at Cart.<init> & co"}},
	{"declared entities stay", `<!DOCTYPE t [<!ENTITY e SYSTEM "other.txt">]><testsuite><testcase name="a"><failure>saw &e;</failure></testcase></testsuite>`,
		false, []string{"1-1 a flaky=false: saw &e;"}},
	{"colours, forbidden bytes and a cut", "<testsuite><testcase name=\"a\"><failure>&#27;[31mred&#27;[0m</failure></testcase><testcase name=\"b\"><failure>\x1b[31mr\x00ed</failure></testcase>" +
		"<testcase name=\"c\"><failure message=\"red\" ty", false,
		[]string{"1-1 a flaky=false: red", "1-1 b flaky=false: red", "1-1 c flaky=false: red", "the JUnit report is cut off at line 1; the tests before that were read"}},
	{"cut before any failure", `<testsuite><testcase name="a"/><testc`, false, []string{"the JUnit report is cut off at line 1; the tests before that were read"}},
	{"counts without cases", `<testsuite failures="2"><testcase name="a"/></testsuite>`, false, []string{"the JUnit report counts failed tests but lists none"}},
}

func TestParse(t *testing.T) {
	for _, r := range reports {
		t.Run(r.name, func(t *testing.T) {
			if !junit.Sniff([]byte(r.xml)) {
				t.Error("not taken for a report")
			}
			for _, in := range []io.Reader{strings.NewReader(r.xml), iotest.OneByteReader(strings.NewReader(r.xml))} {
				got := parse(t, in)
				if diff := cmp.Diff(r.want, summary(got)); diff != "" || got.Passed != r.passed {
					t.Errorf("passed = %v; (-want +got):\n%s", got.Passed, diff)
				}
			}
		})
	}
}

func TestSniff(t *testing.T) {
	for head, want := range map[string]bool{
		"\ufeff\r\n<?xml version=\"1.0\"?>\n<!-- a > b -->\n<TestSuites>": true,
		"writing <testsuite> to disk":                                     false, "<html><body>testsuite": false, "<!-- <testsuite>": false, "": false,
	} {
		if got := junit.Sniff([]byte(head)); got != want {
			t.Errorf("Sniff(%q) = %v", head, got)
		}
	}
}

func TestEarliestTime(t *testing.T) {
	got := parse(t, strings.NewReader(`<testsuites><testsuite timestamp="2031-01-02T05:00:00"/><testsuite timestamp="2031-01-02T06:00:00.5+02:00"/></testsuites>`))
	if want := time.Date(2031, 1, 2, 4, 0, 0, 5e8, time.UTC); !got.Time.Equal(want) {
		t.Errorf("got %v, want %v", got.Time, want)
	}
}

func TestTooManyFailures(t *testing.T) {
	got := parse(t, strings.NewReader("<testsuite>"+strings.Repeat(`<testcase name="a"><failure>x</failure></testcase>`, 1200)+"</testsuite>"))
	if len(got.Cases) != 1000 || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "200 more") {
		t.Errorf("%d cases, warnings %q", len(got.Cases), got.Warnings)
	}
}

func TestReadErrorKeepsWhatCameBefore(t *testing.T) {
	broken := errors.New("disk fell out")
	in := io.MultiReader(strings.NewReader(`<testsuite><testcase name="a"><failure>x</failure></testcase>`), iotest.ErrReader(broken))
	got, err := junit.Parse(in, strings.Clone)
	if !errors.Is(err, broken) || len(got.Cases) != 1 {
		t.Errorf("%d cases, error %v", len(got.Cases), err)
	}
}

// filler is an endless text without a line break.
type filler struct{}

func (filler) Read(b []byte) (int, error) {
	for n := copy(b, "a line of output & the next one, which goes on for a while "); n < len(b); n *= 2 {
		copy(b[n:], b[:n])
	}
	return len(b), nil
}

func TestHugeTextTakesNoMemory(t *testing.T) {
	in := io.MultiReader(strings.NewReader(`<testsuite><testcase name="a"><system-out><![CDATA[`), io.LimitReader(filler{}, 300<<20),
		strings.NewReader(`]]></system-out></testcase><testcase name="b"><failure>sealed</failure></testcase></testsuite>`))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := parse(t, in)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 || len(got.Cases) != 1 {
		t.Errorf("allocated %d bytes and found %d cases", allocated, len(got.Cases))
	}
}

func TestSecretAcrossTheCut(t *testing.T) {
	secret := strings.Repeat("Q7z", 12)
	for _, size := range []int{20 << 10, 200 << 10} {
		for shift := range 60 {
			// So dense that each cut falls within one.
			text := strings.Repeat("x", shift) + strings.Repeat(" gh"+"p_"+secret, size/41)
			got := parse(t, strings.NewReader(`<testsuite><testcase name="a"><failure>`+text+`</failure></testcase></testsuite>`))
			if left := got.Cases[0].Text; strings.ContainsAny(left, "Q7z") {
				t.Fatalf("size %d, shift %d: part of a secret is left", size, shift)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, r := range reports {
		f.Add(r.xml)
	}
	f.Fuzz(func(t *testing.T, xml string) {
		junit.Sniff([]byte(xml))
		for _, c := range parse(t, strings.NewReader(xml)).Cases {
			if c.Line < 1 || c.EndLine < c.Line || c.EndLine > strings.Count(xml, "\n")+1 || !utf8.ValidString(c.Text+c.Subject()) || strings.ContainsAny(c.Text, "\x00\x1b\r") {
				t.Fatalf("%+v", c)
			}
		}
	})
}
