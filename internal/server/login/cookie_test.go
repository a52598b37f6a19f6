package login

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dejabug/dejabug/internal/config"
)

func TestASessionCannotBeEditedAndExpires(t *testing.T) {
	t.Setenv("CLIENT_SECRET", rand.Text())
	synctest.Test(t, func(t *testing.T) {
		o := &OIDC{config: &config.OIDC{ClientSecretEnv: "CLIENT_SECRET"}, base: "https://bugs.example.com"}
		w := httptest.NewRecorder()
		if err := o.setCookie(w, sessionCookie, "ann"); err != nil {
			t.Fatal(err)
		}
		c := w.Result().Cookies()[0]
		if c.Name != "__Host-dejabug_session" || !c.Secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode {
			t.Errorf("the cookie is %s", c)
		}
		user := func(value string) string {
			r := httptest.NewRequest(http.MethodGet, "/", nil)
			r.AddCookie(&http.Cookie{Name: c.Name, Value: value})
			return o.user(r)
		}
		for i := range c.Value {
			edited := []byte(c.Value)
			edited[i] ^= 1
			if user(string(edited)) != "" || user(c.Value[:i]) != "" {
				t.Fatalf("the cookie holds when it is changed or cut at byte %d", i)
			}
		}
		time.Sleep(12*time.Hour - time.Second)
		if got := user(c.Value); got != "ann" {
			t.Errorf("before its end, the session is that of %q", got)
		}
		time.Sleep(time.Second)
		if user(c.Value) != "" {
			t.Error("the session outlives its end")
		}
	})
}
