// Package login authenticates requests to the page or the API.
//
// It keeps no state. A session is a signed cookie whose key every replica
// derives from the same config, and secrets are read when they are needed, so
// that a rotated one takes effect at once.
package login

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/sanitize"
)

// minSecretLength is the length below which a token or a client secret could be guessed.
const minSecretLength = 16

// localUser is the name of whoever uses the page on the server's own machine.
const localUser = "local user"

// A Visitor is who made a request. The zero value may do nothing.
type Visitor struct {
	// Name is recorded with the visitor's decisions. It is empty for the public.
	Name               string
	MayRead, MayChange bool
	// UploadOnly is set for a pipeline's token, which may upload runs and ask the gate, and neither read nor change anything else.
	UploadOnly bool
	// Session is set for a visitor who can log out.
	Session bool
}

// A Guard applies a config's rules for login.
type Guard struct {
	config   *config.Server
	loopback bool
	// OIDC is nil unless the config names a provider.
	OIDC *OIDC
}

// New returns the guard of a server that listens on the given address. It makes no request.
func New(c *config.Server, listening net.Addr) (*Guard, error) {
	for _, secret := range c.Secrets() {
		if _, err := readSecret(secret); err != nil {
			return nil, fmt.Errorf("server: %w", err)
		}
	}
	addr, err := netip.ParseAddrPort(listening.String())
	g := &Guard{config: c, loopback: err == nil && addr.Addr().IsLoopback()}
	if c.OIDC != nil {
		if g.OIDC, err = newOIDC(c.OIDC, c.URL); err != nil {
			return nil, fmt.Errorf("server.oidc: %w", err)
		}
	}
	return g, nil
}

func readSecret(s config.Secret) (string, error) {
	value, err := s.Read()
	if err == nil && len(value) < minSecretLength {
		return "", fmt.Errorf("the %s in %s is shorter than %d characters; use a long random one", s.Key, s.Env+s.File, minSecretLength)
	}
	return value, err
}

// AdmitsNobody reports whether the config lets no person in.
func (g *Guard) AdmitsNobody() bool {
	return !g.loopback && g.OIDC == nil && g.config.TrustedProxy == nil && !g.config.PublicRead
}

// Visitor returns who made the request.
func (g *Guard) Visitor(r *http.Request) Visitor {
	// The proxy goes first, since it may pass on a bearer token of its own.
	if name := g.proxyUser(r); name != "" {
		return Visitor{Name: name, MayRead: true, MayChange: true}
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return g.tokenVisitor(strings.TrimSpace(token))
	}
	if g.OIDC != nil {
		if name := g.OIDC.user(r); name != "" {
			return Visitor{Name: name, MayRead: true, MayChange: true, Session: true}
		}
	}
	if g.loopback && loopbackHost(r.Host) && !g.forwarded(r.Header) {
		return Visitor{Name: localUser, MayRead: true, MayChange: true}
	}
	return Visitor{MayRead: g.config.PublicRead}
}

func (g *Guard) proxyUser(r *http.Request) string {
	proxy := g.config.TrustedProxy
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if proxy == nil || err != nil || !proxy.Has(peer.Addr()) {
		return ""
	}
	// Of two values, one is the client's own.
	if names := r.Header.Values(proxy.Header); len(names) == 1 {
		return cleanName(names[0])
	}
	return ""
}

func (g *Guard) tokenVisitor(given string) Visitor {
	sum := sha256.Sum256([]byte(given))
	for _, t := range g.config.APITokens {
		token, err := readSecret(t.Token())
		if want := sha256.Sum256([]byte(token)); err == nil && subtle.ConstantTimeCompare(sum[:], want[:]) == 1 {
			return Visitor{Name: t.Name, MayRead: !t.UploadOnly, MayChange: !t.ReadOnly && !t.UploadOnly, UploadOnly: t.UploadOnly}
		}
	}
	return Visitor{}
}

// loopbackHost keeps out a foreign site whose name was pointed at this machine.
func loopbackHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	addr, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && addr.IsLoopback()
}

// forwarded reports whether a proxy has handled the request, so that it may come from anywhere.
func (g *Guard) forwarded(h http.Header) bool {
	for name := range h {
		switch name = strings.ToLower(name); name {
		case "via", "x-real-ip", "x-client-ip", "true-client-ip", "cf-connecting-ip", "x-envoy-external-address":
			return true
		}
		if strings.Contains(name, "forwarded") || g.config.TrustedProxy != nil && strings.EqualFold(name, g.config.TrustedProxy.Header) {
			return true
		}
	}
	return false
}

// cleanName makes a name fit for the audit trail.
func cleanName(name string) string {
	const maxLength = 200
	return strings.TrimSpace(humanize.Truncate(sanitize.Line(name), maxLength))
}
