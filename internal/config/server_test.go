package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestServerMistakes(t *testing.T) {
	const client = `issuer: "https://id.example.com", client_id: a, client_secret_env: S`
	const public = `url: "https://bugs.example.com", `
	for server, want := range map[string]string{
		`url: "https://example.com/bugs"`:                                    "server.url: must be a scheme and a host with no path",
		`oidc: {users: [a], ` + client + `}`:                                 "needs server.url",
		public + `oidc: {` + client + `}`:                                    "needs users, domains or groups",
		public + `oidc: {domains: ["@example.com"], ` + client + `}`:         "must be a plain domain",
		public + `oidc: {issuer: "http://id.example.com"}`:                   "server.oidc.issuer: must be the provider's https address",
		`trusted_proxy: {header: X-User}`:                                    "must list the proxy's addresses",
		`trusted_proxy: {header: X-User, from: [0.0.0.0/0]}`:                 "covers every address",
		`trusted_proxy: {header: X-User, from: [proxy.example.com]}`:         "must be an IP address",
		`api_tokens: [{name: a}]`:                                            "token_env: is missing",
		`api_tokens: [{name: a, token_env: A}, {name: a, token_file: file}]`: "the same name",
	} {
		path := filepath.Join(t.TempDir(), "c.yaml")
		if err := os.WriteFile(path, []byte("server: {"+server+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadPartial(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", server, err, want)
		}
	}
}
