// Package httpclient makes the HTTP clients with which dejabug reaches
// trackers and CI systems.
//
// A client adds its credential hop by hop, and only for the origin that it was
// made for, so one client can safely follow a redirect to a storage host. It
// sends a write at most once, and never lets a redirect turn one into a GET.
package httpclient

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	defaultTimeout = 30 * time.Second
	maxRedirects   = 10
)

// A Config describes a client.
type Config struct {
	// BaseURL names the one scheme, host and port that get the credential.
	BaseURL    string
	Credential Credential
	// CAFile holds PEM certificates to trust beside the system's.
	CAFile string
	// Proxy overrides HTTPS_PROXY and the related variables.
	Proxy string
	// Timeout bounds the wait for a reply's header, and each wait for more of
	// its body. A long download that keeps moving is never cut. Zero means 30 s.
	Timeout time.Duration
}

// New returns a client. It reads CAFile, and makes no request.
//
// The client hands back the redirect itself when a write is answered with 301,
// 302 or 303, or is sent on to another origin.
func New(c Config) (*http.Client, error) {
	base, err := ParseBase(c.BaseURL)
	if err != nil {
		return nil, err
	}
	transport, err := newTransport(c)
	if err != nil {
		return nil, err
	}
	next := &idleTimeout{next: transport, timeout: cmp.Or(c.Timeout, defaultTimeout)}
	sign, err := c.Credential.signer(base, next)
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport:     &authorizer{base: base, sign: sign, next: next},
		CheckRedirect: checkRedirect,
	}, nil
}

// ParseBase parses a service's address. Its error does not repeat the address,
// which may hold a password.
func ParseBase(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https"):
		return nil, errors.New("the url is not a web address; write it like https://host.example.com")
	case u.User != nil:
		return nil, errors.New("the url holds a login; take it out, and use user and token_env")
	case u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("the url has a ? or # part; take it out")
	}
	return u, nil
}

// ParseProxy parses a proxy's address. Its error does not repeat the address.
func ParseProxy(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err == nil && u.Hostname() != "" {
		switch u.Scheme {
		case "http", "https", "socks5", "socks5h":
			return u, nil
		}
	}
	return nil, errors.New("the proxy is not an address; write it like http://proxy.example.com:3128")
}

func newTransport(c Config) (*http.Transport, error) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12},
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 8,
		// A write on a connection that the server has just dropped has an
		// unknown outcome, so let go of idle ones before servers tend to.
		IdleConnTimeout: 4 * time.Second,
	}
	if c.Proxy != "" {
		proxy, err := ParseProxy(c.Proxy)
		if err != nil {
			return nil, err
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	if c.CAFile != "" {
		pem, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		if !pool.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no PEM certificate", c.CAFile)
		}
		transport.TLSClientConfig.RootCAs = pool
	}
	return transport, nil
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	first := via[0]
	isWrite := first.Method != http.MethodGet && first.Method != http.MethodHead
	switch {
	case isWrite && (req.Method != first.Method || !SameOrigin(req.URL, first.URL)):
		return http.ErrUseLastResponse
	case len(via) >= maxRedirects:
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	// The address before may be pre-signed.
	req.Header.Del("Referer")
	return nil
}

// SameOrigin reports whether a and b have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// IsLoopback reports whether u names this machine.
func IsLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}

// Scrub takes the query, which may be a signature, out of the address that a
// client's error names.
func Scrub(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		address, _, _ := strings.Cut(failed.URL, "?")
		return &url.Error{Op: failed.Op, URL: address, Err: failed.Err}
	}
	return err
}
