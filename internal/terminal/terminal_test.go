package terminal

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rivo/uniseg"
	"pgregory.net/rapid"
)

func TestTextIsNeverObeyed(t *testing.T) {
	const hostile = "a\x1b]0;title\a\u009b2J\r\u202e\x7f\x9bz"
	var out bytes.Buffer
	p := New(&out)
	p.Line(Red.Of(hostile))
	p.Wrap(Dim.Of(hostile), Plain.Of(hostile))
	p.Quote("", Plain.Of(hostile))
	p.Table([]Column{{Head: hostile}}, [][]Span{{Plain.Of(hostile)}})
	if _, err := p.Write([]byte(hostile)); err != nil {
		t.Fatal(err)
	}
	if err := p.JSON(hostile); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); strings.ContainsAny(got, "\x1b\a\u009b\r\u202e\x7f") || bytes.IndexByte(out.Bytes(), 0x9b) >= 0 {
		t.Errorf("control codes got through: %q", got)
	}
}

func TestJSONKeepsItsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.String().Draw(t, "text")
		var out bytes.Buffer
		var got string
		if err := New(&out).JSON(want); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(out.Bytes(), &got); err != nil || got != want {
			t.Fatalf("got %q (%v), want %q", got, err, want)
		}
	})
}

func TestTable(t *testing.T) {
	columns := []Column{{Head: "N", Right: true}, {Head: "TITLE", Shrinks: true}, {Head: "AT", Optional: true}}
	rows := [][]Span{
		{Plain.Of("12"), Bold.Of("接続がタイムアウトしました while dialling the registry"), Plain.Of("a.log")},
		{Plain.Of("3"), Plain.Of("two\nlines"), Plain.Of("b.log")},
	}
	var out bytes.Buffer
	(&Printer{w: &out, width: 24}).Table(columns, rows)
	if want := " N  TITLE\n12  接続がタイムアウト…\n 3  two lines\n"; out.String() != want {
		t.Errorf("on a screen:\n%s\nwant:\n%s", &out, want)
	}
	out.Reset()
	New(&out).Table(columns, rows)
	if !strings.Contains(out.String(), "while dialling the registry  a.log\n") {
		t.Errorf("a pipe's table is cut or coloured:\n%s", &out)
	}
}

func TestColour(t *testing.T) {
	var out bytes.Buffer
	(&Printer{w: &out, width: 80, colour: true}).Line(Red.Of("no"), Plain.Of(" go"))
	if want := "\x1b[31mno\x1b[0m go\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestWrapFitsAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.StringMatching(`[ab 語]{0,60}`)).Draw(t, "texts")
		var spans []Span
		for _, text := range texts {
			spans = append(spans, Plain.Of(text))
		}
		var out bytes.Buffer
		(&Printer{w: &out, width: 30}).Wrap(Plain.Of("> "), spans...)
		for line := range strings.Lines(out.String()) {
			if uniseg.StringWidth(line) > 30 {
				t.Fatalf("too wide: %q", line)
			}
		}
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if got, want := squeeze(out.String()), squeeze(">"+strings.Join(texts, "")); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		p := &Printer{w: &out, width: 80, screen: true}
		p.Progress("reading", 1, 4)
		if out.Len() > 0 {
			t.Errorf("quick work showed %q", &out)
		}
		time.Sleep(time.Second)
		p.Progress("reading", 2, 4)
		p.Linef("warning")
		p.EndProgress()
		if want := "██████████░░░░░░░░░░ reading: 2 of 4" + eraseLine + "warning\n"; out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	})
}
