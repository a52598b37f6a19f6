package fingerprint_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dejabug/dejabug/fingerprint"
)

// signedByVersion holds, for each version of the algorithm, a digest of the
// signatures of the pinned failures. Add a line; never change one.
var signedByVersion = map[string]string{
	"1": "cc19c10941322401",
	"2": "f5ef9e8da814abd7",
}

// shapes holds one of each thing that masking knows, and some that it must keep.
const shapes = `sync failed at 2031-04-05T06:07:08Z after 1m3s: GET https://db-7.example.com:8443/v1/x?a=1 from 192.0.2.7:80 gave 503 Service Unavailable ` +
	`for cart-6d9f7c5b8d-zxqvw (3f2b8c1e-9d4a-4b6f-8e21-7c5d0a9b1f34, 9fceb02, v1.2.3, 4 MiB, 17 rows) in /home/ana/a.go:12, tenant=acme, exit status 2, E0308`

// pinned holds a failure of each form that has its own way to a cause.
var pinned = []string{
	shapes,
	panicVia("billing.Load"),
	"exit status 1",
	"    cart_test.go:20: starting\n    cart_test.go:31: ledger is sealed",
	"Timed out after 3.0s.\nreplicas never became ready\nExpected\n    <int>: 1\nto equal\n    <int>: 3",
	"cart_test.go:9:\n\tError Trace:\tcart_test.go:9\n\tError:\tShould be true\n\tMessages:\tledger is open",
	"java.lang.RuntimeException: no start\n\tat shop.App.start(App.java:1)\nCaused by: java.io.IOException: ledger is sealed\n\tat shop.Ledger.open(Ledger.java:4)",
	"Traceback (most recent call last):\n  File \"/src/book.py\", line 8, in load\n    return prices[sku]\nKeyError: 'sku'",
	"thread 'main' panicked at src/cart.rs:4:9:\nledger is sealed",
	"src/cart.c:4:2: error: unknown type name 'ledger'\n    4 | ledger l;",
	`level=error ts=2031-04-05T06:07:08Z msg="login failed" err="bad password=swordfish"`,
}

func TestSignaturesMoveOnlyWithTheVersion(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	sum := sha256.New()
	for _, sig := range signBlocks(f, pinned...) {
		sum.Write([]byte(sig.ID))
	}
	version, _, _ := strings.Cut(f.Version(), "-")
	if got := fmt.Sprintf("%.8x", sum.Sum(nil)); got != signedByVersion[version] {
		t.Errorf("signatures moved within version %s: raise the constant algorithm, and enter %s for it in signedByVersion", version, got)
	}
}

func TestIDsAndDataDoNotSplitButStatusesDo(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	rng := rand.New(rand.NewPCG(5, 6))
	ids := map[string]bool{}
	sign := func(text string) {
		ids[f.Sign(fingerprint.Failure{Kind: fingerprint.KindError, Message: text}).ID] = true
	}
	for i := range 50 {
		tenant := []string{wordFor(i), fmt.Sprint(rng.Int32()), fmt.Sprintf("t-%x", rng.Int32())}[i%3]
		sign(fmt.Sprintf("sync failed tenant=%s req=%08x-1111-4222-8333-%012x took=%dms", tenant, rng.Uint32(), rng.Uint32(), rng.IntN(9000)))
	}
	if len(ids) != 1 {
		t.Errorf("50 lines gave %d signatures", len(ids))
	}
	sign("sync failed tenant=a status=403")
	sign("sync failed tenant=a status=503")
	if len(ids) != 3 {
		t.Errorf("two statuses gave %d signatures", len(ids)-1)
	}
}

func TestOneTestUnderTwoSpellings(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	id := func(subject string) string { return f.Sign(failedTest(subject, "expected true")).ID }
	for a, b := range map[string]string{"pay(shop.CartTest)": "shop.CartTest.pay", "shop/test_cart.py::test_pay": "shop.test_cart.test_pay", "cart › pays": "cart pays"} {
		if id(a) != id(b) {
			t.Errorf("%q and %q differ", a, b)
		}
	}
	if id("sync 3f2b8c1e-9d4a-4b6f-8e21-7c5d0a9b1f34 in shop-x7k2p") != id("sync 4a2b8c1e-9d4a-4b6f-8e21-7c5d0a9b1f99 in shop-b2c4d") {
		t.Error("the ids in a test's name tell its runs apart")
	}
	if id("3 cart.spec.js:5:1 pays (4.3s)") != id("7 cart.spec.js:9:1 pays (660ms)") {
		t.Error("a test's number, line or duration tells its runs apart")
	}
	for a, b := range map[string]string{
		"TestPay/case_1": "TestPay/case_2", "backup/restore": "backup/restore-large", "decode_yuv420p": "decode_yuv444p",
		"test_issue_20311": "test_issue_20312", "test_upgrade[3.11.2]": "test_upgrade[3.12.0]", "waits 5s": "waits 10s",
	} {
		if id(a) == id(b) {
			t.Errorf("%q and %q share a vague signature", a, b)
		}
	}
}

func TestRules(t *testing.T) {
	for name, c := range map[string]struct {
		rules         fingerprint.Rules
		blocks        []string
		before, after int
	}{
		"mask":       {fingerprint.Rules{Mask: []string{`mount|detach`}}, otherBugs["one word"], 2, 1},
		"keep apart": {fingerprint.Rules{KeepApart: []string{`tenant=\w+`}}, []string{longStart + "tenant=a1", longStart + "tenant=b2", longStart + "3 tenant=b2"}, 1, 2},
		"bug":        {fingerprint.Rules{Bugs: []fingerprint.BugRule{{Name: "Flaky set-up", Pattern: `exit status|expected true`}}}, otherBugs["vague in tests"], 4, 1},
		"redact":     {fingerprint.Rules{Redact: []string{`yaml|toml`}}, otherBugs["module"], 2, 1},
	} {
		plain, ruled := withRules(t, fingerprint.Rules{}), withRules(t, c.rules)
		before, after := countBugs(signBlocks(plain, c.blocks...)), countBugs(signBlocks(ruled, c.blocks...))
		if before != c.before || after != c.after || plain.Version() == ruled.Version() {
			t.Errorf("%s: %d bugs in version %s, then %d in %s", name, before, plain.Version(), after, ruled.Version())
		}
	}
}

func TestIgnoreSparesOtherTests(t *testing.T) {
	sigs := signBlocks(withRules(t, fingerprint.Rules{Ignore: []string{`^TestA$`}}), "ledger is sealed", "ledger is sealed")
	if !sigs[0].Ignored || sigs[1].Ignored || countBugs(sigs) != 2 {
		t.Errorf("%+v", sigs)
	}
}

func TestVersionIgnoresSecretsAndOrder(t *testing.T) {
	a := withRules(t, fingerprint.Rules{Mask: []string{"a", "b"}, Secrets: []string{"sesame"}})
	b := withRules(t, fingerprint.Rules{Mask: []string{"b", "a"}})
	c := withRules(t, fingerprint.Rules{Ignore: []string{"a", "b"}})
	if a.Version() != b.Version() || a.Version() == c.Version() {
		t.Errorf("versions %s, %s and %s", a.Version(), b.Version(), c.Version())
	}
}

func TestBadRules(t *testing.T) {
	for want, rules := range map[string]fingerprint.Rules{
		`mask pattern "(": error parsing regexp`:           {Mask: []string{"("}},
		`ignore pattern "x*": it matches the empty string`: {Ignore: []string{"x*"}},
		`bug pattern "x": it needs a name`:                 {Bugs: []fingerprint.BugRule{{Pattern: "x"}}},
	} {
		if _, err := fingerprint.New(rules); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSecretsReachNeitherSignatureNorTitle(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	token := "gh" + "p_" + strings.Repeat("Zq", 18)
	// One of these lengths puts a token across each place where text is cut.
	for n := 0; n < 1200; n += 13 {
		text := strings.Repeat("word ", n/5) + "clone https://" + token + "@example.com/a failed with Authorization: token " + token
		failure := fingerprint.Failure{Kind: fingerprint.KindError, Subject: token, Message: text}
		if got := fmt.Sprint(f.Sign(failure), f.Title(failure)); strings.Contains(got, "Zq") {
			t.Fatal(got)
		}
	}
}

func FuzzSign(f *testing.F) {
	f.Add("ns/shop pod/cart container/web", shapes, panicVia("billing.Load"))
	f.Add("", longStart, longStart+"status 403")
	fp := withRules(f, fingerprint.Rules{Mask: []string{`blue\w*`}, KeepApart: []string{`:\d+`}})
	f.Fuzz(func(t *testing.T, subject, a, b string) {
		failure := fingerprint.Failure{Kind: fingerprint.KindTest, Subject: subject, Message: a}
		sigs := []fingerprint.Signature{fp.Sign(failure), fp.Sign(failedTest(subject, b))}
		if sig := sigs[0]; len(sig.ID) != 16 || len(sig.Text) > 1024 || !utf8.ValidString(sig.Text+sig.Subject+sig.Rule) {
			t.Fatalf("%+v", sig)
		}
		if title := fp.Title(failure); title == "" || utf8.RuneCountInString(title) > 120 || strings.ContainsAny(title, "\r\n") || !utf8.ValidString(title) {
			t.Fatalf("title %q", title)
		}
		if similarity := fingerprint.Likeness(sigs[0], sigs[1]); similarity < 0 || similarity > 1 || countBugs(sigs) == 0 {
			t.Fatalf("likeness %v", similarity)
		}
	})
}

func BenchmarkSign(b *testing.B) {
	f := withRules(b, fingerprint.Rules{})
	block := panicVia("billing.Load") + "\n" + shapes
	for b.Loop() {
		f.Sign(failedTest("TestPay", block))
	}
}
