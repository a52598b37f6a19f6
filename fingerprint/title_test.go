package fingerprint_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/dejabug/dejabug/fingerprint"
)

func TestTitle(t *testing.T) {
	f := withRules(t, fingerprint.Rules{Bugs: []fingerprint.BugRule{{Name: "The mirror is down", Pattern: "mirror"}}})
	for name, c := range map[string]struct{ subject, block, want string }{
		"values":      {"TestSum", "expected 3, got 4", "TestSum: expected 3, got 4"},
		"status":      {"", "Error: upload was answered with 503, giving up", "upload was answered with 503, giving up"},
		"duration":    {"cart pays", "Error: Timeout of 2000ms exceeded. For async tests, call done.", "cart pays: Timeout of 2000ms exceeded"},
		"digits":      {"Codec:decode_yuv420p_v1.2.3_20310", "Failed", "Codec:decode_yuv420p_v1.2.3_20310 failed"},
		"folders":     {"", "open /home/ana/shop/prices.yaml: permission denied", "open prices.yaml: permission denied"},
		"time":        {"", "lease expired at 2031-04-05T06:07:08Z, giving up", "lease expired, giving up"},
		"times told":  {"TestDue", "want 2031-04-05, got 2031-04-06", "TestDue: want 2031-04-05, got 2031-04-06"},
		"id":          {"", "container 3f2b8c1e9d4a4b6f is gone (request id: 3f2b8c1e-9d4a-4b6f-8e21-7c5d0a9b1f34)", "container is gone"},
		"id needed":   {"", "cannot find 3f2b8c1e9d4a4b6f in the ledger", "cannot find … in the ledger"},
		"suffix":      {"", "pod cart-6d9f7c5b8d-zxqvw cannot decode yuv420p", "pod cart cannot decode yuv420p"},
		"frame":       {"shop.CartTest.pay", "java.lang.NullPointerException\n\tat com.example.shop.Cart.add(Cart.java:4)", "shop.CartTest.pay: NullPointerException in Cart.add"},
		"other words": {"", "Error: 数据库连接失败", "数据库连接失败"},
		"rule":        {"TestPull", "the mirror said no", "The mirror is down"},
		"nothing":     {"", "", "Unexplained failure"},
		"long chain": {
			"", "deploy: " + longStart + `Get "https://ledger.example.com/v1/books/sales/pages/7": dial tcp 192.0.2.1:443: connect: connection refused`,
			"deploy: reconciling the storefront failed while waiting for the nightly…: ledger.example.com: connection refused",
		},
		"long sides": {
			"TestNew", `expected: &cart.Order{Owner:"Ana Example", Currency:"EUR", Cents:1200, Tags:[]string(nil)}` + "\n" +
				`actual: &cart.Order{Owner:"Ana Example", Currency:"USD", Cents:1200, Tags:[]string(nil)}`,
			`TestNew: expected: …Currency:"EUR"…, actual: …Currency:"USD"…`,
		},
		"long sentence": {
			"[shop] Checkout when the basket holds goods from several warehouses and one is closed should never charge the card twice [Slow]",
			"the ledger rejected the closing balance of the day before",
			"Checkout when the basket… should never charge the card twice: the ledger rejected the closing balance of the day before",
		},
		"long own name": {
			"Checkout should never charge the card twice when the basket holds goods from several warehouses and one is closed",
			"the ledger rejected the closing balance of the day before",
			"should never charge the card twice when the basket holds…: the ledger rejected the closing balance of the day before",
		},
		"output's label":    {"", "Command Output: Error: the till has no drawer", "the till has no drawer"},
		"wrapped sentence":  {"", "Failed to load the prices.: the till has no drawer", "Failed to load the prices: the till has no drawer"},
		"label alone":       {"", "ERROR: Found leaks\nReports:", "Found leaks"},
		"query in brackets": {"", "cannot fetch [https://example.com/a?b=c&d=e] today", "cannot fetch [https://example.com/a] today"},
		"cut in brackets": {
			"", "the ledger rejected the accounts [" + strings.Repeat("petty cash ", 12) + "sales]",
			"the ledger rejected the accounts " + strings.Repeat("petty cash ", 7) + "petty…",
		},
		"import path": {
			"example.com/some-organisation/shop/internal/billing.TestClose/last_day", "the ledger rejected the closing balance of the day before",
			"billing.TestClose/last_day: the ledger rejected the closing balance of the day before",
		},
		"long name": {
			"com.example.shop.checkout.BasketWithSeveralWarehousesIntegrationTest.neverChargesTheCardTwiceWhenOneIsClosed",
			"the ledger rejected the closing balance of the day before",
			"neverChargesTheCardTwiceWhenOneIsClosed: the ledger rejected the closing balance of the day before",
		},
	} {
		if got := f.Title(failedTest(c.subject, c.block)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestTitleOfEvent(t *testing.T) {
	event := fingerprint.Failure{Kind: fingerprint.KindEvent, Subject: "ns/shop pod/cart-checkout container/web", Cause: "exited with code 137"}
	if got, want := withRules(t, fingerprint.Rules{}).Title(event), "cart-checkout/web: exited with code 137"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTitleOfAnyTextIsOneShortLine(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	rng := rand.New(rand.NewPCG(7, 8))
	pieces := strings.Split(shapes+" "+longStart, " ")
	pieces = append(pieces, "\n", "\n  ", "\n\n", ": ", ", ", ". ", " - ", "Expected: ", "got ", " == ", "Error: ", "Caused by: ", "^^^", "@@", "+", "[", "]",
		`"`, "数据库", "é", " › ", "::", "/tmp/a1/", "at shop.Cart.add(Cart.java:4)", strings.Repeat("veryLong", 20), "not found", "See ")
	text := func(n int) string {
		var b strings.Builder
		for range rng.IntN(n) {
			b.WriteString(pieces[len(pieces)-1-rng.IntN(1+rng.IntN(len(pieces)))] + " "[:rng.IntN(2)])
		}
		return b.String()
	}
	for range 1000 {
		failure := failedTest(text(20), text(60))
		failure.Kind = []fingerprint.Kind{fingerprint.KindTest, fingerprint.KindError, fingerprint.KindEvent}[rng.IntN(3)]
		got := f.Title(failure)
		if got == "" || utf8.RuneCountInString(got) > 120 || !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Fatalf("%+v gave %q", failure, got)
		}
	}
}
