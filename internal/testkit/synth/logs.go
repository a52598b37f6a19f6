package synth

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A toolchain says how one kind of job prints. In its texts, $TEST, $MESSAGE and $PLACE stand for a fault's own.
type toolchain struct {
	name     string
	testName func(component, verb, object string) string
	// begin, passed and failed frame the log.
	begin, passed, failed string
	// blocks holds what each form of fault prints, and heading what comes before the first failed test.
	blocks  [looseError + 1]string
	heading string
	// unreachable holds two ways to say that the host in %s is down.
	unreachable [2]string
	// retries is set where the runner tries a failed test again, and retry is what it prints if that passes.
	retries bool
	retry   string
	// stamped logs start each line with the time, as GitHub Actions does.
	stamped bool
}

var toolchains = []*toolchain{{
	name:     "go",
	testName: func(c, v, o string) string { return "Test" + capital(c) + capital(v) + capital(o) },
	begin:    "go: downloading example.com/kit v1.{line}.0\nok  \texample.com/shop/util\t{dur}",
	passed:   "PASS\nok  \texample.com/shop/core\t{dur}",
	failed:   "FAIL\nFAIL\texample.com/shop/core\t{dur}\nmake: *** [Makefile:31: test] Error 1",
	blocks: [...]string{
		"=== RUN   $TEST\n    core_test.go:{line}: $MESSAGE\n--- FAIL: $TEST ({dur})",
		"panic: $MESSAGE\n\ngoroutine {n} [running]:\nexample.com/shop/core.$PLACE(0xc000{n})\n\t/src/core/work.go:{line} +0x1d\n" +
			"created by example.com/shop/core.Start in goroutine 1\n\t/src/core/start.go:{line} +0x85",
		"# example.com/shop/core\ncore/work.go:{line}:9: undefined: $MESSAGE",
		`level=error msg="$MESSAGE"`,
	},
	unreachable: [2]string{"dial tcp: lookup %s on {ip}: no such host", `Get "https://%s/v2/": dial tcp {ip}: connect: connection refused`},
	retries:     true,
	retry:       "=== RUN   $TEST\n--- PASS: $TEST ({dur})",
}, {
	name:     "pytest",
	testName: func(c, v, o string) string { return "test_" + c + "_" + v + "_" + o },
	begin:    "============================= test session starts ==============================\nplatform linux -- Python 3.12.3, pytest-8.2.0\ncollected 200 items",
	passed:   "============================= 200 passed in {dur} =============================",
	failed:   "======================== 1 failed, 199 passed in {dur} ========================\n##[error]Process completed with exit code 1.",
	heading:  "=================================== FAILURES ===================================",
	blocks: [...]string{
		"____________________ $TEST ____________________\n\n    def $TEST(client):\n>       check(client)\nE       AssertionError: $MESSAGE\n\ntests/test_core.py:{line}: AssertionError",
		"Traceback (most recent call last):\n  File \"/src/shop/work.py\", line {line}, in $PLACE\n    step()\nRuntimeError: $MESSAGE",
		"shop/work.py:{line}: error: Name \"$MESSAGE\" is not defined  [name-defined]",
		"ERROR shop.runtime: $MESSAGE",
	},
	unreachable: [2]string{"cannot resolve %s: [Errno -2] Name or service not known", "HTTPSConnectionPool(host='%s', port=443): [Errno 111] Connection refused"},
	stamped:     true,
}, {
	name:     "jest",
	testName: func(c, v, o string) string { return capital(c) + " › can " + v + " a " + o },
	begin:    "> shop@2.4.0 test\n> jest --ci\n\nPASS src/util.test.ts ({secs} s)",
	passed:   "Test Suites: 12 passed, 12 total\nTests:       200 passed, 200 total\nTime:        {secs} s",
	failed:   "Test Suites: 1 failed, 11 passed, 12 total\nTests:       1 failed, 199 passed, 200 total\nTime:        {secs} s\n\x1b[31;1mERROR: Job failed: exit code 1\x1b[0m",
	heading:  "FAIL src/core.test.ts ({secs} s)",
	blocks: [...]string{
		"  \x1b[1m● $TEST\x1b[22m\n\n    $MESSAGE\n\n      at Object.<anonymous> (src/core.test.ts:{line}:11)\n",
		"Error: $MESSAGE\n    at $PLACE (/src/work.js:{line}:7)\n    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)\n",
		"src/work.ts({line},5): error TS2304: Cannot find name '$MESSAGE'.",
		"[error] $MESSAGE",
	},
	unreachable: [2]string{"getaddrinfo ENOTFOUND %s", "request to https://%s/ failed, reason: connect ECONNREFUSED {ip}"},
}, {
	name:     "maven",
	testName: func(c, v, o string) string { return "com.example." + capital(c) + "Test." + v + capital(o) },
	begin:    "[INFO] Scanning for projects...\n[INFO] Building shop 3.1.{line}\n[INFO]  T E S T S",
	passed:   "[INFO] Tests run: 200, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS\n[INFO] Total time:  {secs} s",
	failed:   "[INFO] BUILD FAILURE\n[INFO] Total time:  {secs} s\nFinished: FAILURE",
	blocks: [...]string{
		"[ERROR] $TEST -- Time elapsed: {secs} s <<< FAILURE!\njava.lang.AssertionError: $MESSAGE\n\tat org.junit.Assert.fail(Assert.java:89)\n\tat $TEST(CoreTest.java:{line})\n",
		"Exception in thread \"main\" java.lang.IllegalStateException: $MESSAGE\n\tat com.example.Work.$PLACE(Work.java:{line})\n\tat com.example.Main.main(Main.java:{line})",
		"[ERROR] /src/main/java/com/example/Work.java:[{line},17] variable $MESSAGE might not have been initialized",
		"ERROR [main] c.e.Runtime - $MESSAGE",
	},
	unreachable: [2]string{"java.net.UnknownHostException: %s", "Connect to %s:443 failed: Connection refused"},
}, {
	name:     "cargo",
	testName: func(c, v, o string) string { return c + "::tests::" + v + "_" + o },
	begin:    "   Compiling shop v0.9.{line} (/src)\n    Finished `test` profile in {dur}\n\nrunning 200 tests",
	passed:   "test result: ok. 200 passed; 0 failed; 0 ignored; finished in {dur}",
	failed:   "test result: FAILED. 199 passed; 1 failed; 0 ignored; finished in {dur}\n##[error]Process completed with exit code 101.",
	heading:  "test $TEST ... FAILED\n\nfailures:\n",
	blocks: [...]string{
		"---- $TEST stdout ----\nthread '$TEST' panicked at src/core.rs:{line}:9:\n$MESSAGE\n",
		"thread 'main' panicked at src/$PLACE.rs:{line}:5:\n$MESSAGE\nnote: run with `RUST_BACKTRACE=1` environment variable to display a backtrace",
		"error[E0425]: cannot find value `$MESSAGE` in this scope\n  --> src/work.rs:{line}:13\n",
		"ERROR shop::runtime: $MESSAGE",
	},
	unreachable: [2]string{"dns error for %s: failed to lookup address information", "tcp connect error for %s: Connection refused (os error 111)"},
	stamped:     true,
}}

// Write puts each run's log and run.json in a folder of its own under dir, for a dir source to read.
func (w *World) Write(dir string) error {
	for _, r := range w.runs {
		meta := struct {
			Job      string    `json:"job"`
			Result   string    `json:"result"`
			Started  time.Time `json:"started"`
			Finished time.Time `json:"finished"`
			Branch   string    `json:"branch"`
			Commit   string    `json:"commit"`
			Change   string    `json:"change,omitempty"`
			URL      string    `json:"url"`
		}{r.job.name, "success", r.started, r.started.Add(r.took), "main", fmt.Sprintf("%07x", r.started.Unix()/3600*2654435761%(1<<28)), r.change, r.url()}
		if r.failed {
			meta.Result = "failure"
		}
		text, err := json.Marshal(meta)
		if err != nil {
			return err
		}
		folder := filepath.Join(dir, r.job.name, fmt.Sprint(r.number))
		if err := os.MkdirAll(folder, 0o750); err != nil {
			return err
		}
		files := map[string][]byte{"run.json": text, "build.log": w.log(r)}
		if r.job.staged && r.failed {
			files = map[string][]byte{"run.json": text, "suite-build-log.txt": files["build.log"]}
			files["junit_operator.xml"], files["gather-build-log.txt"] = stepReport(r.job.name, files["suite-build-log.txt"]), []byte(followOn)
		}
		for name, data := range files {
			if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// followOn is what the last step of a staged job prints after an earlier one failed.
const followOn = "Gathering results\ncp: cannot stat '/shared/results.tar': No such file or directory\n" +
	"error: failed to execute wrapped command: exit status 1\n"

// stepReport returns ci-operator's report, in which each failed step and its phase quote the end of the step's log.
func stepReport(test string, log []byte) []byte {
	const form = `<testcase name="Run multi-stage test %[1]s - %[1]s-%[2]s container test"><failure>%[4]s</failure></testcase>
<testcase name="Run multi-stage test %[3]s phase"><failure>"%[1]s" pod "%[1]s-%[2]s" failed: one or more containers exited
---
%[4]s---</failure></testcase>
`
	tail := html.EscapeString(strings.ReplaceAll(string(log[max(0, len(log)-2048):]), "\x1b", "\ufffd"))
	return fmt.Appendf(nil, "<testsuite>\n%s%s</testsuite>\n",
		fmt.Sprintf(form, test, "gather", "post", followOn), fmt.Sprintf(form, test, "suite", "test", tail))
}

func (r *run) url() string { return fmt.Sprintf("https://ci.example.com/%s/%d", r.job.name, r.number) }

func (w *World) log(r *run) []byte {
	var log []byte
	tools := r.job.tools
	lines := 0
	write := func(text string) {
		for line := range strings.SplitSeq(w.fill(text), "\n") {
			if tools.stamped {
				log = r.started.Add(time.Duration(lines)*time.Second/7).AppendFormat(log, "2006-01-02T15:04:05.0000000Z ")
			}
			log, lines = append(append(log, line...), '\n'), lines+1
		}
	}
	write("Runner {id} took job {uuid}\n" + tools.begin)
	for _, form := range []form{looseError, compileError, failedTest, crash} {
		heading := form == failedTest && tools.heading != ""
		for _, f := range r.faults {
			if f.form != form {
				continue
			}
			if heading {
				write(strings.ReplaceAll(tools.heading, "$TEST", f.test))
				heading = false
			}
			parts := strings.NewReplacer("$TEST", f.test, "$MESSAGE", f.message, "$PLACE", strings.Fields(f.message)[0]+"Step")
			write(parts.Replace(tools.blocks[form]))
			if form == looseError {
				write("step {line} done in {dur}")
			} else if !r.failed {
				write(parts.Replace(tools.retry))
			}
		}
	}
	switch {
	case !r.failed:
		write(tools.passed)
	case r.ranTests():
		write(tools.failed)
	default:
		write("##[error]Process completed with exit code 1.")
	}
	return log
}

func (r *run) ranTests() bool {
	for _, f := range r.faults {
		if f.form == failedTest {
			return true
		}
	}
	return false
}
