package mask_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dejabug/dejabug/fingerprint/internal/mask"
)

var volatile = map[string]string{
	"at 2031-04-05T06:07:08.123+02:00 and 2031/04/05 06:07:08":                 "at <time> and <time>",
	"Mar  3 09:10:11.120: gone since Tue, 04 Mar 2031 09:10:11 GMT":            "<time>: gone since <time>",
	"E0304 09:10:11.000123      17 store.go:88] lost":                          "<time>      <n> store.go:<n>] lost",
	"took 1h2m3.5s, 250µs and 30 seconds for 1.5 GiB":                          "took <duration>, <duration> and <duration> for <size>",
	"dial tcp 192.0.2.7:5432->[2001:db8::1]:443 via fe80::1":                   "dial tcp <host>:5432-><host> via <host>",
	"node ip-10-1-2-3.eu-north-1.compute.internal, db-7.example.com:5432":      "node <host>, <host>:5432",
	"GET https://registry.example.com/v2/x?after=abc&n=5 failed":               "GET https://registry.example.com/v2/x<query> failed",
	"3f2b8c1e-9d4a-4b6f-8e21-7c5d0a9b1f34 9fceb02 0xc000123abc Pool@5e9f2":     "<id> <id> <id> Pool@<id>",
	"pod cart-6d9f7c5b8d-zxqvw in shop-k3x9ab":                                 "pod cart-<id>-<id> in shop-<id>",
	"need v1.22 or 4.19.0-0.nightly-2031-01-02-030405, have lib-2.0.1.jar":     "need <version> or <version>, have lib-<version>.jar",
	"open /home/ana/src/app/conf.yaml, /tmp/TestX81/001 and /tmp/tmpab_cd.txt": "open <dir>/conf.yaml, <dir> and <dir>",
	`C:\Users\ana\app\Main.cs(12,7)`:                                           `<dir>\Main.cs(<n>,<n>)`,
	"error: 3 tests failed on worker12 after 1,024 tries":                      "error: <n> tests failed on worker<n> after <n> tries",
	`tenant=acme requestId="abc" {"trace_id":"qq"}`:                            `tenant=<id> requestId="<id>" {"trace_id":"<id>"}`,
	"cannot stat /tmp/tmp.Xy12/kubeconfig or /tmp/work/tmpabcde":               "cannot stat <dir>/kubeconfig or <dir>",
	"Owner$HibernateProxy$qWzKpLmT, Cart$MockitoMock$abcde and $Proxy12":       "Owner$HibernateProxy$<id>, Cart$MockitoMock$<id> and $Proxy<n>",
	"namespace ci-xinwhdr5 at cart.go:5432":                                    "namespace ci-<id> at cart.go:<n>",
	"could not rea...nnection closed":                                          "could not <cut> closed",
	"status.go:404: listed 17 items":                                           "status.go:<n>: listed <n> items",
}

func TestVolatilePartsAreMasked(t *testing.T) {
	for text, want := range volatile {
		if got := mask.String(text); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestIdentifyingPartsStay(t *testing.T) {
	for _, text := range []string{
		"exit status 137", "exited with code 2", "exit code: -1", "[Errno 111] Connection refused", "status=403",
		"503 Service Unavailable", "expected status 200, got 502", "exit code 0xc0000005", "error[E0308] TS2345 CS1002 ORA-00942",
		"sha256 utf8 x509 amd64 s390x log4j int64 oauth2client e2e-k8s", "Face::add std::vector", "GET /v1/users /dev/kvm",
		"kube-rbac-proxy", "answered with 503, giving up", "localhost:6379", "Outer$Inner", "XMLHttpRequest getURLForID",
	} {
		if got := mask.String(text); got != text {
			t.Errorf("%s\n got %s", text, got)
		}
	}
}

func TestStem(t *testing.T) {
	for name, want := range map[string]string{
		"cart-6d9f7c5b8d-zxqvw": "cart", "cart-6d9f7c5b8d-abcde": "cart", "agent-bcdfg": "agent", "agent-24567": "agent",
		"ledger-k8s-0": "ledger-k8s", "sweep-28617120-x7k2p": "sweep", "e2e-test-quota-9921": "e2e-test-quota",
		"probe-3f2b8c1e-9d4a-4b6f-8e21-7c5d0a9b1f34": "probe", "metrics-proxy": "metrics-proxy", "12345": "*",
	} {
		if got := mask.Stem(name); got != want {
			t.Errorf("Stem(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestUserRules(t *testing.T) {
	const text = "shard blue at 192.0.2.7:8443"
	spans := mask.FindWith(text, []*regexp.Regexp{regexp.MustCompile(`blue|green`)}, []*regexp.Regexp{regexp.MustCompile(`:8443`)})
	if got, want := mask.Apply(text, spans), "shard <masked> at <host>:8443"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzFind(f *testing.F) {
	for text := range volatile {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		at := 0
		for _, s := range mask.Find(text) {
			if s.Start < at || s.End <= s.Start || s.End > len(text) {
				t.Fatalf("span %v after offset %d of %d", s, at, len(text))
			}
			at = s.End
		}
		got := mask.String(text)
		if utf8.ValidString(text) && !utf8.ValidString(got) || strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Fatalf("masking broke a character or a line: %q", got)
		}
		mask.Stem(text)
	})
}

func BenchmarkFind(b *testing.B) {
	const text = `2031-04-05T06:07:08Z failed to sync pod shop/cart-6d9f7c5b8d-zxqvw: dial tcp 192.0.2.7:5432: connect: connection refused after 3 tries`
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		mask.Find(text)
	}
}
