package server

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func FuzzARedirectStaysOnThisServer(f *testing.F) {
	for _, seed := range []string{"/?q=a\\b", "//example.com", "/./\\example.com", "/a/..//example.com", "/\n/example.com", "/#/../\\example.com", "/#\t/x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		w := httptest.NewRecorder()
		http.Redirect(w, httptest.NewRequest(http.MethodPost, "/decide", nil), localPath(address), http.StatusSeeOther)
		asBrowsersRead := strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/").Replace(w.Header().Get("Location"))
		if !strings.HasPrefix(asBrowsersRead, "/") || strings.HasPrefix(asBrowsersRead, "//") {
			t.Errorf("%q leads to %q", address, asBrowsersRead)
		}
	})
}
