package fingerprint_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/fingerprint/internal/cause"
)

func withRules(tb testing.TB, rules fingerprint.Rules) *fingerprint.Fingerprinter {
	tb.Helper()
	f, err := fingerprint.New(rules)
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

// failedTest returns the failure of a test that printed block.
func failedTest(subject, block string) fingerprint.Failure {
	c := cause.Of(block)
	return fingerprint.Failure{Kind: fingerprint.KindTest, Subject: subject, Message: c.Message, Cause: c.Text}
}

// signBlocks signs each block as the failure of a test of its own.
func signBlocks(f *fingerprint.Fingerprinter, blocks ...string) []fingerprint.Signature {
	sigs := make([]fingerprint.Signature, len(blocks))
	for i, block := range blocks {
		sigs[i] = f.Sign(failedTest(fmt.Sprintf("Test%c", 'A'+i%26), block))
	}
	return sigs
}

func countBugs(sigs []fingerprint.Signature) int {
	return len(slices.Compact(slices.Sorted(maps.Values(fingerprint.Group(sigs, nil)))))
}

func panicVia(caller string) string {
	return "panic: the price list could not be parsed\n\ngoroutine 1 [running]:\nexample.com/shop/util.Must(...)\n\t/src/util/must.go:9 +0x1\n" +
		"example.com/shop/" + caller + "()\n\t/src/x.go:4 +0x1\nmain.main()\n\t/src/main.go:4 +0x1"
}

var sameBug = map[string][]string{
	"addresses":     {"dial tcp 192.0.2.1:5432: connection refused", "dial tcp [2001:db8::7]:5432: connection refused"},
	"hosts":         {"lookup alpha.example.com: no such host", "lookup beta.example.org: no such host", "lookup db-7.example.com: no such host"},
	"folders":       {"open /home/ana/shop/prices.yaml: permission denied", "open /builds/x/prices.yaml: permission denied"},
	"counts":        {"import failed: 1 row rejected by the ledger", "import failed: 25 rows rejected by the ledger"},
	"names":         {"cluster shop-x7k2p9-blue did not get a load balancer before the deadline", "cluster cart-9ft3vu-large did not get a load balancer before the deadline"},
	"chatter":       {"INFO warming caches\nERROR the ledger rejected the closing balance\nINFO bye", "DEBUG pool is ready\nERROR the ledger rejected the closing balance"},
	"cut sooner":    {"the ledger rejected the clo...ing balance of the day", "the ledger rejected the late and wr...ing balance of the day"},
	"wrapped":       {"setup: the ledger rejected the closing balance", "the ledger rejected the closing balance"},
	"list in turns": {"checks failed: [disk is slow, queue is long, cache is cold]", "checks failed: [queue is long, cache is cold, disk is slow]"},
	"memory":        {"error: out of memory\nAllocation failed", "LLVM ERROR: out of memory\nStack dump:\n0. clang -c cart.cc"},
	"disk":          {"write /src/cart.o: no space left on device", "mkdir cache: No space left on device (os error 28)"},
	"advice":        {"the ledger is sealed. Please ask its owner to open it.", "the ledger is sealed. See the manual, chapter Sealing."},
	"proxies":       {"cannot cast shop.Owner$HibernateProxy$qWzKpLmT to Firm", "cannot cast shop.Owner$HibernateProxy$uJxoPAdc to Firm"},
	"long, phrases": {longStart + "reading the index of all open books: status 502", longStart + "reading the seal on some open books: status 502"},
	"long, network": {longStart + "connection refused", longStart + "i/o timeout", longStart + "unexpected EOF"},
	"long, names":   {longStart + "blue-east is degraded", longStart + "green-west is degraded"},
	"specific, frames": {
		"java.io.IOException: ledger page checksum disagrees with the journal's closing seal\n\tat shop.Ledger.open(Ledger.java:4)",
		"java.io.IOException: ledger page checksum disagrees with the journal's closing seal\n\tat shop.Report.print(Report.java:1)",
	},
	"missing class": {
		"java.lang.NoClassDefFoundError: shop/Codecs\n\tat shop.Ledger.open(Ledger.java:4)",
		"java.lang.NoClassDefFoundError: shop/Codecs\n\tat shop.Report.print(Report.java:1)",
	},
	"callers": {
		"java.io.IOException: ledger is sealed\n\tat shop.Ledger.open(Ledger.java:4)\n\tat shop.Cart.pay(Cart.java:1)",
		"java.io.IOException: ledger is sealed\n\tat shop.Ledger.open(Ledger.java:9)\n\tat shop.Report.print(Report.java:1)",
	},
}

const longStart = "reconciling the storefront failed while waiting for the nightly rollout of the new catalogue to reach every region: "

var otherBugs = map[string][]string{
	"one word":        {"failed to mount volume for the ledger", "failed to detach volume for the ledger"},
	"word, long":      {longStart + "pool master is degraded", longStart + "pool worker is degraded"},
	"word seen too":   {"could not read the ledger file: read past the end", "could not write the ledger file: read past the end"},
	"words added":     {"gave up on 3 machines of the cluster", "gave up on 3 control plane machines of the cluster"},
	"word at the end": {"SyntaxError: Unexpected token )", "SyntaxError: Unexpected token function"},
	"bare timeouts":   {"shop.TimeoutException: 30.seconds\n\tat shop.Loop.block(Loop.scala:4)", "shop.TimeoutException: 5.seconds\n\tat shop.Loop.block(Loop.scala:4)"},
	"after a cut":     {"2 carts were not filled\nca...rt: the ledger rejected the closing balance", "3 carts were not filled\nca...rt: no route leads to the warehouse"},
	"negation":        {longStart + "the pool is paused today", longStart + "the pool is not paused today"},
	"root cause":      {longStart + "connection refused", longStart + "certificate has expired"},
	"status":          {longStart + "status 403", longStart + "status 503"},
	"exit code":       {"the linker for the storefront died\nexit code 137 from ld", "the linker for the storefront died\nexit code 1 from ld"},
	"exception":       {"java.io.EOFException: the ledger ended before its last page", "java.util.zip.ZipException: the ledger ended before its last page"},
	"component":       {"timed out waiting for the condition on deployments/cart", "timed out waiting for the condition on pods/ledger-6d9f7c5b8d-zxqvw", "timed out waiting for the condition on pods/cart-6d9f7c5b8d-bcdfg"},
	"file":            {"open /etc/shop/prices.yaml: permission denied", "open /etc/shop/users.yaml: permission denied"},
	"module":          {"ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named 'toml'"},
	"service":         {"dial tcp 127.0.0.1:5432: connection refused", "dial tcp 127.0.0.1:6379: connection refused"},
	"missing file":    {longStart + "stat conf/prices.yaml: no such file or directory", longStart + "stat conf/users.yaml: no such file or directory"},
	"assertion, more": {"Assertion failed: left: 1, right: 2\nstacktrace of the running suite", "Assertion failed: left: 1, right: 2\nstacktrace of the running suite"},
	"short names":     {"rollout of blue-east is degraded", "rollout of green-west is degraded"},
	"children":        {"Error: Command failed: sh x\nsign: the keychain is locked\n    at run (/s/sh.js:1:1)", "Error: Command failed: sh x\ntar: the archive is torn\n    at run (/s/sh.js:1:1)"},
	"timeout, advice": {"Test timed out in 5000ms. If this is a long-running test, raise its limit.", "Test timed out in 5000ms. If this is a long-running test, raise its limit."},
	"shared helper":   {panicVia("billing.Load"), panicVia("auth.Refresh")},
	"vague in tests":  {"exit status 1", "exit status 1", "expected true, got false", "expected true, got false"},
}

func TestGroupJoinsOneCause(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	for name, blocks := range sameBug {
		if sigs := signBlocks(f, blocks...); countBugs(sigs) != 1 {
			t.Errorf("%s: split: %+v", name, sigs)
		}
	}
}

func TestGroupKeepsLookAlikesApart(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	for name, blocks := range otherBugs {
		if sigs := signBlocks(f, blocks...); countBugs(sigs) != len(blocks) {
			t.Errorf("%s: merged: %+v", name, sigs)
		}
	}
}

func TestVagueCausesOfUnnamedTestsStayApart(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	var sigs []fingerprint.Signature
	for _, text := range []string{
		"java.lang.AssertionError: expected:<1> but was:<0>\n\tat org.junit.Assert.fail(Assert.java:8)\n\tat shop.CartTest.pay(CartTest.java:4)",
		"java.lang.AssertionError: expected:<3> but was:<2>\n\tat org.junit.Assert.fail(Assert.java:8)\n\tat shop.TillTest.sum(TillTest.java:4)",
		"panic: test timed out after 3m0s\n\ngoroutine 9 [running]:\nFAIL\texample.com/cart\t180.1s",
		"panic: test timed out after 3m0s\n\ngoroutine 9 [running]:\nFAIL\texample.com/till\t180.1s",
	} {
		log, err := f.Read(strings.NewReader(text + "\n"))
		if err != nil || len(log.Failures) == 0 {
			t.Fatalf("%q gave %v, %v", text, log, err)
		}
		sigs = append(sigs, f.Sign(log.Failures[0]))
	}
	if countBugs(sigs) != len(sigs) {
		t.Errorf("merged: %+v", sigs)
	}
}

func TestNamesInBuildErrorsTellAtAnyLength(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	var sigs []fingerprint.Signature
	for _, name := range []string{"left-tax", "right-tax", "org.shop:ledger"} {
		sigs = append(sigs, f.Sign(fingerprint.Failure{Kind: fingerprint.KindBuild, Cause: longStart + longStart + "artifact " + name + " is unknown"}))
	}
	if got := countBugs(sigs); got != len(sigs) {
		t.Errorf("got %d bugs", got)
	}
}

// nearSignatures signs stretches of one sentence. They are near one another in many ways, which makes for ties.
func nearSignatures(f *fingerprint.Fingerprinter, rng *rand.Rand) []fingerprint.Signature {
	words := strings.Fields("ledger cart price rejected closing balance page region queue disk")
	var blocks []string
	for range 40 {
		blocks = append(blocks, strings.Join(words[rng.IntN(4):6+rng.IntN(5)], " ")+" at "+words[rng.IntN(3)]+".example.com")
	}
	return signBlocks(f, blocks...)
}

func TestAGrouperGivesWhatGroupDoes(t *testing.T) {
	f, rng := withRules(t, fingerprint.Rules{}), rand.New(rand.NewPCG(3, 4))
	var grouper fingerprint.Grouper
	for range 200 {
		sigs := nearSignatures(f, rng)
		// A stored signature keeps its ID when a new secret changes its text.
		sigs[0].Text = sigs[1].Text
		anchors := sigs[len(sigs)-rng.IntN(4):]
		for range 3 {
			some := sigs[rng.IntN(len(sigs)):]
			if diff := cmp.Diff(fingerprint.Group(some, anchors), grouper.Group(some, anchors)); diff != "" {
				t.Fatalf("(-afresh +kept):\n%s", diff)
			}
			if rng.IntN(2) == 0 {
				anchors = sigs[len(sigs)-rng.IntN(4):]
			}
		}
	}
}

func TestGroupIgnoresOrderAndRepeats(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		sigs := nearSignatures(f, rng)
		anchors := slices.Clone(sigs[:rng.IntN(4)])
		want, wantRelated := fingerprint.Group(sigs, anchors), fingerprint.Related(sigs)
		sigs = append(sigs, sigs[:rng.IntN(len(sigs))]...)
		rng.Shuffle(len(sigs), func(i, j int) { sigs[i], sigs[j] = sigs[j], sigs[i] })
		slices.Reverse(anchors)
		if diff := cmp.Diff(want, fingerprint.Group(sigs, anchors)) + cmp.Diff(wantRelated, fingerprint.Related(sigs)); diff != "" {
			t.Fatalf("(-first +shuffled):\n%s", diff)
		}
		for id, anchor := range want {
			if want[anchor] != anchor {
				t.Fatalf("%s joined %s, which is no anchor", id, anchor)
			}
		}
	}
}

func TestFiledBugsComeFirstAndStayApart(t *testing.T) {
	sigs := signBlocks(withRules(t, fingerprint.Rules{}), sameBug["hosts"]...)
	a, b, c := sigs[0].ID, sigs[1].ID, sigs[2].ID
	for i, anchor := range sigs {
		for id, got := range fingerprint.Group(sigs, sigs[i:i+1]) {
			if got != anchor.ID {
				t.Errorf("%s went to %s, not to the filed %s", id, got, anchor.ID)
			}
		}
	}
	if got := fingerprint.Group(sigs, sigs[:2]); got[a] != a || got[b] != b || got[c] == c {
		t.Errorf("with two filed bugs: %v", got)
	}
	if diff := cmp.Diff(map[string][]string{a: {b}, b: {a}}, fingerprint.Related(append(sigs[:2:2], signBlocks(withRules(t, fingerprint.Rules{}), longStart)...))); diff != "" {
		t.Errorf("Related (-want +got):\n%s", diff)
	}
}

func TestLikeness(t *testing.T) {
	sigs := signBlocks(withRules(t, fingerprint.Rules{}), longStart+"status 403", longStart+"status 503", "disk quota used up")
	same, near, far := fingerprint.Likeness(sigs[0], sigs[0]), fingerprint.Likeness(sigs[0], sigs[1]), fingerprint.Likeness(sigs[0], sigs[2])
	if same != 1 || near < 0.9 || near >= 1 || far != 0 || near != fingerprint.Likeness(sigs[1], sigs[0]) {
		t.Errorf("same %v, near %v, far %v", same, near, far)
	}
}

// wordFor returns a word of its own for each number.
func wordFor(n int) string {
	word := "ta"
	for ; n > 0; n /= 10 {
		word += []string{"ba", "de", "fi", "go", "hu", "ka", "le", "mi", "no", "pu"}[n%10]
	}
	return word
}

// manyBugs returns the signatures of bugs that differ in two common words, each met on several hosts.
func manyBugs(f *fingerprint.Fingerprinter, bugs, each int) []fingerprint.Signature {
	var sigs []fingerprint.Signature
	for i := range bugs * each {
		bug := i / each
		text := fmt.Sprintf("%sthe %s of the %s is stuck on %s.example.com", longStart, wordFor(bug%100), wordFor(100+bug/100), wordFor(i))
		sigs = append(sigs, f.Sign(fingerprint.Failure{Kind: fingerprint.KindError, Cause: text}))
	}
	return sigs
}

func TestGroupAmongManyBugs(t *testing.T) {
	f := withRules(t, fingerprint.Rules{})
	rng := rand.New(rand.NewPCG(3, 4))
	lines := make([]string, 200)
	for i := range lines {
		lines[i] = fmt.Sprintf("replica %d of the ledger lags behind by %d entries", i, rng.IntN(1000))
	}
	var shuffled []string
	for range 20 {
		rng.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		shuffled = append(shuffled, "sync failed:\n"+strings.Join(lines, "\n"))
	}
	if got := countBugs(append(signBlocks(f, shuffled...), manyBugs(f, 10_000, 2)...)); got != 10_001 {
		t.Errorf("got %d bugs, want 10001", got)
	}
}

func BenchmarkGroup(b *testing.B) {
	sigs := manyBugs(withRules(b, fingerprint.Rules{}), 5000, 10)
	for b.Loop() {
		fingerprint.Group(sigs, nil)
	}
}
