package login

import (
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// A cookieKind is a use of signed cookies. Each has its own key, so that none can be used as another.
type cookieKind struct {
	name string
	life time.Duration
}

var (
	sessionCookie = cookieKind{"dejabug_session", 12 * time.Hour}
	attemptCookie = cookieKind{"dejabug_login", 15 * time.Minute}
)

// An envelope is what a cookie's signature covers.
type envelope struct {
	Until time.Time
	Value any
}

// cookie is Lax, not Strict, so that a link from an issue, or the way back from the provider, carries it.
func (o *OIDC) cookie(kind cookieKind) *http.Cookie {
	c := &http.Cookie{Name: kind.name, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if c.Secure = strings.HasPrefix(o.base, "https:"); c.Secure {
		// The prefix stops a sibling domain from setting it.
		c.Name = "__Host-" + c.Name
	}
	return c
}

// sign binds a cookie to the client's secret and to the allow-list: a change to either ends every session.
func (o *OIDC) sign(kind cookieKind, body string) (string, error) {
	c := o.config
	secret, err := readSecret(c.ClientSecret())
	if err != nil {
		return "", err
	}
	use := fmt.Sprintf("%q %q %q %q %q %q %q %q", kind.name, o.base, c.Issuer, c.ClientID, c.Users, c.Domains, c.Groups, c.GroupsClaim)
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, use, sha256.Size)
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(body))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)), nil
}

func (o *OIDC) setCookie(w http.ResponseWriter, kind cookieKind, value any) error {
	data, err := json.Marshal(envelope{time.Now().Add(kind.life), value})
	if err != nil {
		return err
	}
	body := base64.RawURLEncoding.EncodeToString(data)
	signature, err := o.sign(kind, body)
	if err != nil {
		return err
	}
	c := o.cookie(kind)
	c.Value, c.MaxAge = body+"."+signature, int(kind.life.Seconds())
	http.SetCookie(w, c)
	return nil
}

// readCookie reports whether the request has a genuine cookie of this kind that has not expired.
func (o *OIDC) readCookie(r *http.Request, kind cookieKind, into any) bool {
	c, err := r.Cookie(o.cookie(kind).Name)
	if err != nil {
		return false
	}
	body, given, _ := strings.Cut(c.Value, ".")
	if want, err := o.sign(kind, body); err != nil || !hmac.Equal([]byte(given), []byte(want)) {
		return false
	}
	data, err := base64.RawURLEncoding.DecodeString(body)
	e := envelope{Value: into}
	return err == nil && json.Unmarshal(data, &e) == nil && time.Now().Before(e.Until)
}

func (o *OIDC) dropCookie(w http.ResponseWriter, kind cookieKind) {
	c := o.cookie(kind)
	c.MaxAge = -1
	http.SetCookie(w, c)
}
