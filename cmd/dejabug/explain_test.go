package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExplainURL(t *testing.T) {
	jenkins := http.NewServeMux()
	jenkins.HandleFunc("/job/nightly/7/api/json", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"number": 7, "result": "FAILURE", "timestamp": 1767323045000, "duration": 1000}`)
	})
	jenkins.HandleFunc("/job/nightly/7/consoleText", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "--- FAIL: TestSave (0.02s)\n    save_test.go:7: the journal is locked\nFAIL\n")
	})
	server := httptest.NewServer(jenkins)
	defer server.Close()

	for path, want := range map[string]struct {
		status int
		text   string
	}{
		"/job/nightly/7/": {exitDone, "1. TestSave: "},
		"/job/nightly/8/": {exitFailed, "error: "},
		"/about":          {exitUsage, "not the page of"},
	} {
		var out bytes.Buffer
		address := strings.Replace(server.URL, "//", "//me:hunter2@", 1) + path
		status := run(t.Context(), []string{"explain", address}, nil, &out, &out)
		if status != want.status || !strings.Contains(out.String(), want.text) || strings.Contains(out.String(), "hunter2") {
			t.Errorf("%s: exit status %d, want %d with %q and no password:\n%s", path, status, want.status, want.text, &out)
		}
	}
}

func TestExplainBinaryFile(t *testing.T) {
	var out, errs bytes.Buffer
	in := bytes.NewReader(bytes.Repeat([]byte{0x7f, 'E', 'L', 'F', 2, 1, 0, 0, 0, 0x90, 3}, 400))
	status := run(t.Context(), []string{"explain", "-", "--json"}, in, &out, &errs)
	if status != exitDone || out.String() != `{"failures":[]}`+"\n" || !strings.HasPrefix(errs.String(), "warning: standard input: ") {
		t.Errorf("exit status %d with %q and %q", status, &out, &errs)
	}
}

func TestControlCodesStayOffTheTerminal(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a\x1b[2J.log")
	if err := os.WriteFile(path, []byte("ERROR: the disk \x1b]0;title\a is \u009b2J full\n"), 0o600); err != nil {
		t.Skipf("this system has no such file names: %v", err)
	}
	for _, args := range [][]string{{"explain", path}, {"scan", path}, {"diff", path, path}, {"explain", path + "x"}} {
		var out bytes.Buffer
		run(t.Context(), args, nil, &out, &out)
		if !strings.Contains(out.String(), "[2J.log") || strings.ContainsAny(out.String(), "\x1b\a\u009b") {
			t.Errorf("%s printed %q", args[0], &out)
		}
	}
}
