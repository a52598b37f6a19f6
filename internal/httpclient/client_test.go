package httpclient

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func serve(t *testing.T, h http.HandlerFunc) string {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return s.URL
}

// send returns the reply's status and body.
func send(t *testing.T, c Config, method, url string) (int, string, error) {
	t.Helper()
	client, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	req, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(""))
	resp, err := client.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(body), err
}

func echo(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, r.Header.Get("Authorization")+r.Header.Get("Private-Token")+r.Referer())
}

func redirecting(w http.ResponseWriter, r *http.Request) {
	status := map[string]int{"/301": 301, "/302": 302, "/303": 303, "/307": 307}[r.URL.Path]
	if status == 0 {
		echo(w, r)
		return
	}
	http.Redirect(w, r, r.URL.Query().Get("to"), status)
}

func TestCredentialStaysAtItsOrigin(t *testing.T) {
	home, other := serve(t, redirecting), serve(t, echo)
	for want, credential := range map[string]Credential{
		"Bearer tok": {Token: "tok"}, "Basic dTp0b2s=": {Token: "tok", User: "u"}, "tok": {Token: "tok", Header: "PRIVATE-TOKEN"}, "": {},
	} {
		for url, want := range map[string]string{home: want, home + "/302?to=/": want, other: "", home + "/302?to=" + other: ""} {
			if _, got, err := send(t, Config{BaseURL: home + "/api", Credential: credential}, http.MethodGet, url); got != want || err != nil {
				t.Errorf("%s got %q (%v), want %q", url, got, err, want)
			}
		}
	}
}

func TestSameOrigin(t *testing.T) {
	base, _ := ParseBase("https://example.com/api")
	for raw, want := range map[string]bool{"https://EXAMPLE.com:443": true, "http://example.com:443": false, "https://example.com:444": false, "https://a.example.com": false} {
		if u, _ := ParseBase(raw); SameOrigin(base, u) != want {
			t.Errorf("%s: want %v", raw, want)
		}
	}
}

func TestRedirectOfAWrite(t *testing.T) {
	home, other := serve(t, redirecting), serve(t, echo)
	for path, want := range map[string]int{"/301?to=/": 301, "/302?to=/": 302, "/303?to=/": 303, "/307?to=/": 200, "/307?to=" + other: 307} {
		if got, _, err := send(t, Config{BaseURL: home}, http.MethodPatch, home+path); got != want || err != nil {
			t.Errorf("%s: got %d (%v), want %d", path, got, err, want)
		}
	}
}

func TestWriteIsNeverResent(t *testing.T) {
	var writes atomic.Int32
	home := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			writes.Add(1)
			panic(http.ErrAbortHandler)
		}
	})
	client, _ := New(Config{BaseURL: home})
	// net/http resends only on a connection that it has used before.
	if _, err := client.Get(home); err != nil {
		t.Fatal(err)
	}
	req, _ := http.NewRequest(http.MethodPost, home+"?sig=hush", strings.NewReader("x"))
	req.Header.Set("Idempotency-Key", "k")
	_, err := client.Do(req)
	if err == nil || errors.Is(err, ErrNotSent) || writes.Load() != 1 || strings.Contains(Scrub(err).Error(), "hush") {
		t.Errorf("got %v after %d writes", Scrub(err), writes.Load())
	}
}

func TestQuietServerTimesOut(t *testing.T) {
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	})
	for _, path := range []string{"/header", "/body"} {
		if _, _, err := send(t, Config{BaseURL: home, Timeout: 100 * time.Millisecond}, http.MethodGet, home+path); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestCAFile(t *testing.T) {
	s := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	defer s.Close()
	if _, _, err := send(t, Config{BaseURL: s.URL}, http.MethodPost, s.URL); !errors.Is(err, ErrNotSent) {
		t.Errorf("without the CA: got %v, want ErrNotSent", err)
	}
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, _, err := send(t, Config{BaseURL: s.URL, CAFile: file}, http.MethodPost, s.URL); err != nil {
		t.Error(err)
	}
}

func TestProxy(t *testing.T) {
	home := serve(t, echo)
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	if _, got, err := send(t, Config{BaseURL: home, Proxy: proxy}, http.MethodGet, home+"/x"); got != home+"/x" {
		t.Errorf("got %q (%v)", got, err)
	}
}

func TestBadConfig(t *testing.T) {
	const base = "https://example.com"
	for want, c := range map[string]Config{
		"not a web address": {BaseURL: "example.com/hush"},
		"holds a login":     {BaseURL: "https://u:hush@example.com"},
		"proxy":             {BaseURL: base, Proxy: "u:hush@proxy"},
		"no PEM":            {BaseURL: base, CAFile: "client.go"},
		"line break":        {BaseURL: base, Credential: Credential{Token: "hush\nhush"}},
		"private key":       {BaseURL: base, Credential: Credential{App: &App{PrivateKey: "hush"}}},
	} {
		if _, err := New(c); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want an error with %q and no secret", err, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	const none = -1
	for value, want := range map[string]time.Duration{
		"90": 90 * time.Second, " 0 ": 0, "1.5": 1500 * time.Millisecond, "1e300": 24 * time.Hour,
		"Fri, 02 Jan 2026 03:05:05 GMT": time.Minute, "Thu, 01 Jan 2026 00:00:00 GMT": 0,
		"": none, "-5": none, "NaN": none, "soon": none,
	} {
		if at, ok := RetryAfter(http.Header{"Retry-After": {value}}, now); ok != (want != none) || (ok && at.Sub(now) != want) {
			t.Errorf("%q: got %v, %v; want %v", value, at, ok, want)
		}
	}
}
