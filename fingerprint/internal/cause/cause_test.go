package cause_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	_ "github.com/dejabug/dejabug/fingerprint/internal/format" // registers the parsers
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
)

var blocks = []struct{ name, block, text, path string }{
	{"go test", `=== RUN   TestSync
    sync_test.go:20: starting with seed 7
    sync_test.go:31: upload: bucket is read-only
--- FAIL: TestSync (0.01s)`, "upload: bucket is read-only", "sync_test.go"},
	{"testify", "    cart_test.go:9: \n        \tError Trace:\t/src/cart_test.go:9\n        \tError:      \tReceived unexpected error:\n        \t            \tledger is sealed\n        \tTest:       \tTestCart",
		"ledger is sealed", "/src/cart_test.go"},
	{"gomega values", "[FAILED] Timed out after 30.001s.\nreplicas never became ready\nExpected\n    <int>: 1\nto equal\n    <int>: 3\nIn [It] at: /src/a_test.go:4",
		"replicas never became ready: Expected 1 to equal 3", ""},
	{"gomega error", "Unexpected error:\n    <*errors.errorString | 0xc000111>: \n    quota is used up\n    {\n        s: \"quota is used up\",\n    }\noccurred", "quota is used up", ""},
	{"go panic", `panic: price list is empty [recovered]
	panic: price list is empty

goroutine 7 [running]:
testing.tRunner.func1.2({0x1, 0x2})
	/usr/local/go/src/testing/testing.go:1631 +0x24a
panic({0x1?, 0x2?})
	/usr/local/go/src/runtime/panic.go:770 +0x132
example.com/shop/util.Must[...](...)
	/src/util/must.go:9
example.com/shop/billing.(*Book).Load.func1(0xc000)
	/src/billing/book.go:41 +0x1d
example.com/shop/billing.TestLoad(0xc000)
	/src/billing/book_test.go:12 +0x1d`, "panic: price list is empty\n\tat billing.Book.Load", "/src/billing/book.go"},
	{"go race", `WARNING: DATA RACE
Write at 0x00c0 by goroutine 8:
  example.com/shop/cart.Put()
      /src/cart/cart.go:12 +0x44

Previous read at 0x00c0 by goroutine 7:
  example.com/shop/cart.Get()
      /src/cart/cart.go:20 +0x44`, "data race in cart.Get and cart.Put", "/src/cart/cart.go"},
	{"jvm", `load(com.example.BookTest)  Time elapsed: 0.1 s  <<< ERROR!
java.lang.RuntimeException: could not start
	at com.example.App.start(App.java:10)
Caused by: java.net.BindException: Address already in use
	at java.base/sun.nio.ch.Net.bind0(Native Method)
	at com.example.Server.lambda$listen$0(Server.java:31)
	... 12 more`, "java.net.BindException: Address already in use\n\tat com.example.Server.listen", "Server.java"},
	{"generated class", "java.lang.IllegalStateException: no ledger\n\tat com.example.Book$$Proxy$$5ac0ffee17.load(Book.java:3)",
		"java.lang.IllegalStateException: no ledger\n\tat com.example.Book.load", "Book.java"},
	{"out of memory", "java.lang.RuntimeException: java.lang.OutOfMemoryError: Metaspace\n\tat com.example.App.start(App.java:10)", "java.lang.OutOfMemoryError: Metaspace", "App.java"},
	{"python", `Traceback (most recent call last):
  File "/src/shop/book.py", line 8, in load
    return json.loads(raw)
  File "/usr/lib/python3.12/json/__init__.py", line 346, in loads
    return _default_decoder.decode(s)
json.decoder.JSONDecodeError: Extra data: line 1 column 3
cleaning up`, "json.decoder.JSONDecodeError: Extra data: line 1 column 3\n\tat book.py:load", "/src/shop/book.py"},
	{"pytest", "    def test_total():\n>       assert total([]) == 1\nE       assert 0 == 1\nE        +  where 0 = total([])\n\ntests/test_cart.py:5: AssertionError", "assert total([]) == 1: assert 0 == 1", "tests/test_cart.py"},
	{"node", "TypeError: Cannot read properties of undefined (reading 'sku')\n    at wrap (/src/node_modules/x/i.js:1:2)\n    at Cart.add (/src/cart.js:4:9)\n    at node:internal/main:1:1",
		"TypeError: Cannot read properties of undefined (reading 'sku')\n\tat cart.js:Cart.add", "/src/cart.js"},
	{".NET", "System.InvalidOperationException : Sequence contains no elements\n  Stack Trace:\n   at System.Linq.Enumerable.First(IEnumerable`1 source)\n   at Shop.Cart.Top(Int32 n) in C:\\src\\Cart.cs:line 12",
		"System.InvalidOperationException : Sequence contains no elements\n\tat Shop.Cart.Top", "C:/src/Cart.cs"},
	{"ruby", "/src/lib/cart.rb:4:in `add': undefined method `sku' for nil (NoMethodError)\n\tfrom /src/bin/run.rb:2:in `<main>'",
		"NoMethodError: undefined method `sku' for nil\n\tat cart.rb:add", "/src/lib/cart.rb"},
	{"rust", "thread 'cart::adds' panicked at src/cart.rs:4:9:\nledger is sealed\nnote: run with `RUST_BACKTRACE=1` environment variable to display a backtrace",
		"ledger is sealed\n\tat cart.rs", "src/cart.rs"},
	{"sanitizer", "==12==ERROR: AddressSanitizer: heap-use-after-free on address 0x60 at pc 0x1\n    #0 0x4a in __asan_memcpy (/bin/a+0x4a)\n    #1 0x4b in cart_add /src/cart.c:9:3",
		"AddressSanitizer: heap-use-after-free\n\tat cart_add", "/src/cart.c"},
	{"compiler", "src/cart.c:4:2: fatal error: ledger.h: No such file or directory\n    4 | #include <ledger.h>\n      |  ^~~~\nmake: *** [cart.o] Error 1",
		"src/cart.c:4:2: fatal error: ledger.h: No such file or directory", "src/cart.c"},
	{"terse, in shared code", "fail [example.com/shop/e2e/client.go:17]: Mar  4 09:10:11.120: Forbidden", "Forbidden\n\tat client.go", "example.com/shop/e2e/client.go"},
	{"error before a bare exit", "ERROR: src/cart.ts:4:2 tag the argument with its name please\nError: Process exited with code: 2\n    at ChildProcess.emit (events.js:203:13)",
		"src/cart.ts:4:2 tag the argument with its name please", "src/cart.ts"},
	{"message on the next line", "src/shop/ledger/Cart.hs:4:1: error: [-Wunused-imports]\n    The import of Data.List is redundant",
		"src/shop/ledger/Cart.hs:4:1: error: [-Wunused-imports]: The import of Data.List is redundant", "src/shop/ledger/Cart.hs"},
	{"stack on one line", "System.IO.IOException : could not pay  ---- Shop.LedgerException : ledger is sealed  Stack Trace :     at Shop.Ledger.Open(String name, Int32 n)     at Shop.Cart.Pay()",
		"Shop.LedgerException : ledger is sealed\n\tat Shop.Ledger.Open", ""},
	{"heading", "Could not resolve the transaction:\n\n  nothing provides libledger", "Could not resolve the transaction: nothing provides libledger", ""},
	{"long heading", "Error: the books below could not be closed today:\n  sales is behind", "Error: the books below could not be closed today - sales is behind", ""},
	{"count", "2 errors in the ledger's pages\npage 4 is torn\npage 9 is blank", "2 errors in the ledger's pages - page 4 is torn\npage 9 is blank", ""},
	{"sides", "totals are off\nExpected: 12\nReceived: 10", "totals are off: Expected: 12, Received: 10", ""},
	{"diff", "Failed asserting that two carts are alike.\n--- Expected\n+++ Actual\n@@ @@\n 'sku' => 7,\n-'state' => 'paid',\n+'state' => 'open',",
		"Failed asserting that two carts are alike. -'state' => 'paid' +'state' => 'open'", ""},
	{"indented detail", "Your requirements could not be met.\n\n  Problem 1\n    - the root needs acme/ledger, which has no release", "Your requirements could not be met - the root needs acme/ledger, which has no release", ""},
	{"chain of reasons", "Error: could not sync\n\nCaused by:\n    0: opening the sales book\n    1: ledger is sealed", "Error: could not sync: opening the sales book: ledger is sealed", ""},
	{"marked reason", "Execution failed for task ':sign'.\n> the signing key is not set", "Execution failed for task ':sign': the signing key is not set", ""},
	{"labelled carets", "error: mismatched types\n --> src/cart.rs:2:9\n  |\n2 | let n: u32 = \"1\";\n  |        ---   ^^^ expected `u32`, found `&str`", "error: mismatched types: expected `u32`, found `&str`", "src/cart.rs"},
	{"underlined name", "Error: Undefined variable.\n  ╷\n1 │ a { color: $accent; }\n  │            ^^^^^^^", "Error: Undefined variable: $accent", ""},
	{"place above the check", "#\n# Fatal error in page.cc, line 7\n# Check failed: page->is_sealed().\n#", "Check failed: page->is_sealed().", ""},
	{"child process", "Error: Command failed: sign app.dmg\nsigning\nsign: the keychain is locked\n    at run (/src/shell.js:18:13)", "sign: the keychain is locked", "/src/shell.js"},
	{"suppressed", "java.lang.IllegalStateException: ledger is sealed\n\tat shop.Ledger.open(Ledger.java:4)\n\tSuppressed: java.io.IOException: no close\n\t\tat shop.Journal.close(Journal.java:9)\n\tCaused by: java.io.EOFException: cut short\n\t\t... 2 more",
		"java.lang.IllegalStateException: ledger is sealed\n\tat shop.Ledger.open", "Ledger.java"},
	{"cause after a suppressed one", "java.lang.RuntimeException: no start\n\tSuppressed: java.io.IOException: no close\n\t\tat shop.Journal.close(Journal.java:9)\nCaused by: java.io.EOFException: ledger is cut short\n\tat shop.Ledger.read(Ledger.java:4)",
		"java.io.EOFException: ledger is cut short\n\tat shop.Ledger.read", "Ledger.java"},
	{"node cause", "TypeError: fetch failed\n    at load (/src/cart.js:4:9) {\n  [cause]: Error: connect ECONNREFUSED 127.0.0.1:81\n      at TCPConnectWrap.afterConnect (node:net:1:2) {\n    errno: -111\n  }\n}",
		"Error: connect ECONNREFUSED 127.0.0.1:81\n\tat cart.js:load", "/src/cart.js"},
	{"exception group", `  + Exception Group Traceback (most recent call last):
  |   File "/src/sync.py", line 6, in main
  | ExceptionGroup: unhandled errors in a TaskGroup (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | ExceptionGroup: feeds (1 sub-exception)
    +-+---------------- 1 ----------------
      | Traceback (most recent call last):
      |   File "/src/feeds.py", line 2, in load
      |     return row["sku"]
      | KeyError: 'sku'
      +------------------------------------
    +---------------- 2 ----------------
    | ValueError: no rows
    +------------------------------------`, "KeyError: 'sku'\n\tat feeds.py:load", "/src/feeds.py"},
	{"message after a blank line", "Traceback (most recent call last):\n  File \"/src/book.py\", line 8, in load\n    raise SetupError(STALE)\nshop.SetupError: \n\nThe index is stale.",
		"shop.SetupError: The index is stale.\n\tat book.py:load", "/src/book.py"},
	{"klog record", `E0304 09:10:11.000123 17 book.go:8] "Sync failed" err="open \"sales\": ledger is sealed" attempt=2`, `Sync failed: open "sales": ledger is sealed`, ""},
	{"other log lines", "12:00:01 INFO retrying after error\n" + `{"level":"error","ts":1.5,"msg":"sync failed","error":"ledger is sealed"}`, "sync failed: ledger is sealed", ""},
}

func TestOf(t *testing.T) {
	for _, b := range blocks {
		got := cause.Of(b.block)
		if got.Text != b.text || got.Path != b.path || !strings.HasPrefix(strings.ReplaceAll(b.text, "\n", " "), got.Message) {
			t.Errorf("%s:\n got %q in %q (%q)\nwant %q in %q", b.name, got.Text, got.Path, got.Message, b.text, b.path)
		}
	}
}

func TestVague(t *testing.T) {
	for text, want := range map[string]bool{
		"exit status 1": true, "Timed out after 30s": true, "expected true, got false": true, "context deadline exceeded": true,
		"timed out waiting for the condition": true, "java.lang.NullPointerException": true, "panic: test timed out after 10m0s": true,
		"org.opentest4j.AssertionFailedError: expected: <1> but was: <2>": true, "expected status 200, got 500": true,
		"java.lang.NullPointerException\n\tat shop.Cart.add": false, "connection refused": false, "ledger is sealed": false,
		"Timeout - Async callback was not invoked within the 5000 ms timeout specified by jest.setTimeout.": true,
		"Failed: DID NOT RAISE <class 'KeyError'>":                                                          true,
		"Segmentation fault (core dumped)":                                                                  true, "expect(received).toBeTruthy()": true, "error: out of memory": false, "测试失败": true,
		"无法连接到数据库服务器": false,
	} {
		if got := cause.Vague(mask.String(text)); got != want {
			t.Errorf("Vague(%q) = %v", text, got)
		}
	}
}

func FuzzOf(f *testing.F) {
	for _, b := range blocks {
		f.Add(b.block)
	}
	f.Fuzz(func(t *testing.T, block string) {
		got := cause.Of(block)
		if len(got.Text) > 1600 || strings.Contains(got.Message, "\n") || utf8.ValidString(block) && !utf8.ValidString(got.Text) {
			t.Fatalf("%q gave %q", block, got)
		}
		lines := strings.Split(block, "\n")
		if _, at, _ := cause.OfTail(lines); at >= len(lines) {
			t.Fatalf("line %d of %d", at, len(lines))
		}
	})
}
