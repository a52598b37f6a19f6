package config

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/internal/httpclient"
)

// Server sets up the web server of serve.
type Server struct {
	// Listen is the address to listen on, as host:port.
	Listen string `yaml:"listen"`
	// URL is the address under which people open the page, with no path.
	URL string `yaml:"url"`
	// PublicRead lets anyone who can reach the server read the page and the API, but change nothing.
	PublicRead bool `yaml:"public_read"`
	// OIDC logs people in with an OpenID Connect provider.
	OIDC *OIDC `yaml:"oidc"`
	// TrustedProxy takes the user's name from a proxy that has logged them in.
	TrustedProxy *TrustedProxy `yaml:"trusted_proxy"`
	// APITokens let scripts call the API.
	APITokens []APIToken `yaml:"api_tokens"`
}

// OIDC names an OpenID Connect provider, and those of its users who may log in.
type OIDC struct {
	// Issuer is the provider's address, exactly as its tokens give it.
	Issuer           string `yaml:"issuer"`
	ClientID         string `yaml:"client_id"`
	ClientSecretEnv  string `yaml:"client_secret_env"`
	ClientSecretFile string `yaml:"client_secret_file"`
	// CAFile holds certificates to trust beside the system's.
	CAFile string `yaml:"ca_file"`
	// Scopes are asked for beside openid, email and profile.
	Scopes []string `yaml:"scopes"`
	// Users may log in: each is a verified email address, or a subject.
	Users []string `yaml:"users"`
	// Domains admit everyone with a verified email address there.
	Domains []string `yaml:"domains"`
	// Groups admit their members.
	Groups []string `yaml:"groups"`
	// GroupsClaim names the ID token's claim that lists the groups.
	GroupsClaim string `yaml:"groups_claim"`
}

// A TrustedProxy logs people in before their requests reach the server.
type TrustedProxy struct {
	// Header holds the user's name.
	Header string `yaml:"header"`
	// From lists the proxy's addresses or CIDR ranges. From any other, the header means nothing.
	From []string `yaml:"from"`

	ranges []netip.Prefix
}

// An APIToken is a script's login.
type APIToken struct {
	// Name is recorded as the author of the script's decisions.
	Name      string `yaml:"name"`
	TokenEnv  string `yaml:"token_env"`
	TokenFile string `yaml:"token_file"`
	// ReadOnly lets the token change nothing.
	ReadOnly bool `yaml:"read_only"`
}

// ClientSecret returns where the client's secret is kept.
func (o *OIDC) ClientSecret() Secret {
	return Secret{Key: "client_secret", Env: o.ClientSecretEnv, File: o.ClientSecretFile}
}

// Token returns where the token is kept.
func (t APIToken) Token() Secret { return Secret{Key: "token", Env: t.TokenEnv, File: t.TokenFile} }

// Has reports whether an address is one of the proxy's.
func (p *TrustedProxy) Has(addr netip.Addr) bool {
	return slices.ContainsFunc(p.ranges, func(r netip.Prefix) bool { return r.Contains(addr.Unmap().WithZone("")) })
}

// Secrets returns the secrets that only the server needs.
func (s *Server) Secrets() []Secret {
	var secrets []Secret
	if s.OIDC != nil {
		secrets = append(secrets, s.OIDC.ClientSecret())
	}
	for _, t := range s.APITokens {
		secrets = append(secrets, t.Token())
	}
	return secrets
}

func (s *Server) check(dir string) []problem {
	var problems []problem
	below := func(section string, found []problem) {
		for _, p := range found {
			problems = append(problems, problem{join(section, p.key), p.text})
		}
	}
	s.Listen = cmp.Or(s.Listen, "127.0.0.1:8080")
	_, port, err := net.SplitHostPort(s.Listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		problems = append(problems, problem{"listen", `must be a host and port, such as 127.0.0.1:8080, or ":8080" for every interface`})
	}
	s.URL = strings.ToLower(strings.TrimSuffix(s.URL, "/"))
	if u, err := url.Parse(s.URL); s.URL != "" && (err != nil || !isWeb(u) || s.URL != u.Scheme+"://"+u.Host) {
		problems = append(problems, problem{"url", "must be a scheme and a host with no path, such as https://dejabug.example.com"})
	}
	if s.OIDC != nil {
		if s.URL == "" {
			problems = append(problems, problem{"oidc", "needs server.url, to which the provider sends people back"})
		}
		below("oidc", s.OIDC.check(dir))
	}
	if s.TrustedProxy != nil {
		below("trusted_proxy", s.TrustedProxy.check())
	}
	var names []string
	for i := range s.APITokens {
		t, section := &s.APITokens[i], index("api_tokens", i)
		if t.Name == "" {
			below(section, []problem{{"name", "is missing; it is recorded as the author of the script's decisions"}})
		}
		below(section, checkUnique(t.Name, names))
		below(section, checkOnePlace(t.Token()))
		t.TokenFile, names = fromDir(dir, t.TokenFile), append(names, t.Name)
	}
	return problems
}

func isWeb(u *url.URL) bool { return (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" }

// checkOnePlace checks a secret that must be given.
func checkOnePlace(s Secret) []problem {
	switch {
	case !s.Given():
		return []problem{{s.Key + "_env", "is missing; name the variable that holds the secret, or use " + s.Key + "_file"}}
	case s.Env != "" && s.File != "":
		return []problem{{s.Key + "_file", s.Key + "_env is set too; keep one of the two"}}
	}
	return nil
}

func (o *OIDC) check(dir string) []problem {
	problems := checkOnePlace(o.ClientSecret())
	if u, err := url.Parse(o.Issuer); err != nil || !isWeb(u) || u.Scheme != "https" && !httpclient.IsLoopback(u) {
		problems = append(problems, problem{"issuer", "must be the provider's https address, such as https://accounts.google.com"})
	}
	if o.ClientID == "" {
		problems = append(problems, problem{"client_id", "is missing; the provider gives one when you register dejabug"})
	}
	if len(o.Users)+len(o.Domains)+len(o.Groups) == 0 {
		problems = append(problems, problem{"", "needs users, domains or groups, or else anyone with an account at the provider could log in"})
	}
	for i, domain := range o.Domains {
		if domain == "" || strings.ContainsAny(domain, "@*/ ") {
			problems = append(problems, problem{index("domains", i), "must be a plain domain, such as example.com"})
		}
	}
	o.ClientSecretFile, o.CAFile = fromDir(dir, o.ClientSecretFile), fromDir(dir, o.CAFile)
	o.GroupsClaim = cmp.Or(o.GroupsClaim, "groups")
	return problems
}

var headerName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

func (p *TrustedProxy) check() []problem {
	var problems []problem
	if !headerName.MatchString(p.Header) {
		problems = append(problems, problem{"header", "must name the header that holds the user, such as X-Forwarded-User"})
	}
	if len(p.From) == 0 {
		problems = append(problems, problem{"from", "must list the proxy's addresses, such as [127.0.0.1] or [10.0.4.0/24]"})
	}
	for i, text := range p.From {
		prefix, err := netip.ParsePrefix(text)
		if addr, notOne := netip.ParseAddr(text); notOne == nil {
			prefix, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		switch {
		case err != nil:
			problems = append(problems, problem{index("from", i), "must be an IP address or a CIDR range, such as 10.0.4.0/24"})
		case prefix.Bits() == 0:
			problems = append(problems, problem{index("from", i), "covers every address, so anyone could name themselves; list only the proxy's"})
		default:
			p.ranges = append(p.ranges, prefix)
		}
	}
	return problems
}
