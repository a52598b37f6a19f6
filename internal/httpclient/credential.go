package httpclient

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/golang-jwt/jwt/v4"
)

// A Credential is a login. The zero value is anonymous.
type Credential struct {
	// Token goes as a bearer token, unless User or Header is set.
	Token string
	// User makes Token the password of a basic login.
	User string
	// Header names a header, such as PRIVATE-TOKEN, that carries Token as it is.
	Header string
	// App logs in as a GitHub App's installation, in place of Token.
	App *App
	// Sign, if set, adds a credential of some other kind, in place of Token.
	Sign func(*http.Request) error
}

// An App is a GitHub App's installation.
type App struct {
	ID, InstallationID int64
	// PrivateKey is the App's RSA key in PEM form.
	PrivateKey string
}

// A signer adds a credential to a request.
type signer func(*http.Request) error

func (c Credential) signer(base *url.URL, next http.RoundTripper) (signer, error) {
	if c.Sign != nil {
		return c.Sign, nil
	}
	if c.App != nil {
		return c.App.signer(base, next)
	}
	if strings.ContainsFunc(c.Token, unicode.IsControl) {
		return nil, errors.New("the token has a line break or control character in it; store the token alone")
	}
	return func(req *http.Request) error {
		switch {
		case c.Token == "":
		case c.Header != "":
			req.Header.Set(c.Header, c.Token)
		case c.User != "":
			req.SetBasicAuth(c.User, c.Token)
		default:
			req.Header.Set("Authorization", "Bearer "+c.Token)
		}
		return nil
	}, nil
}

func (a App) signer(base *url.URL, next http.RoundTripper) (signer, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(a.PrivateKey))
	if err != nil {
		return nil, errors.New("the App's private key is not an RSA key in PEM form; use the .pem file that GitHub gave you")
	}
	installation := ghinstallation.NewFromAppsTransport(ghinstallation.NewAppsTransportFromPrivateKey(next, a.ID, key), a.InstallationID)
	installation.BaseURL = strings.TrimRight(base.String(), "/")
	tokenFor := func(req *http.Request) (string, error) {
		if req.URL.Path != strings.TrimRight(base.Path, "/")+"/app" {
			return installation.Token(req.Context())
		}
		// Only the App itself may ask its name. The minute allows for clocks that differ.
		now := time.Now()
		return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
			Issuer:   strconv.FormatInt(a.ID, 10),
			IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(2 * time.Minute)),
		}).SignedString(key)
	}
	return func(req *http.Request) error {
		token, err := tokenFor(req)
		if err != nil {
			if refused, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && refused.Response != nil {
				_ = refused.Response.Body.Close()
			}
			return fmt.Errorf("log in as GitHub App %d: %w", a.ID, err)
		}
		req.Header.Set("Authorization", "Bearer "+token)
		return nil
	}, nil
}

// An authorizer signs the requests that go to base. It works on a copy, so the
// client's redirect logic never sees the credential.
type authorizer struct {
	base *url.URL
	sign signer
	next http.RoundTripper
}

func (a *authorizer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if agent := req.Header.Get("User-Agent"); agent == "" {
		req.Header.Set("User-Agent", "dejabug")
	}
	// net/http resends any request that has one of these.
	req.Header.Del("Idempotency-Key")
	req.Header.Del("X-Idempotency-Key")
	if SameOrigin(req.URL, a.base) {
		if err := a.sign(req); err != nil {
			if req.Body != nil {
				_ = req.Body.Close()
			}
			return nil, notSentError{err}
		}
	}
	return a.next.RoundTrip(req)
}
