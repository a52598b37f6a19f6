package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dejabug": main})
}

// TestScripts runs each testdata/*.txtar against the program as a process of its own.
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// status N PROGRAM ARG... is exec that wants exit status N.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := 0
				err := ts.Exec(args[1], args[2:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					got, err = exit.ExitCode(), nil
				}
				ts.Check(err)
				if strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit status %d, want %s", got, args[0])
				}
			},
			// capture NAME PATTERN sets a variable to the pattern's first group in the last output.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				m := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
				if m == nil {
					ts.Fatalf("no match for %s", args[1])
					return
				}
				ts.Setenv(args[0], m[1])
			},
			// examples copies the example config and logs, as a fresh clone has them.
			"examples": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(os.CopyFS(ts.MkAbs("examples"), os.DirFS(filepath.Join(root, "examples"))))
				for _, name := range []string{"config.example.yaml", ".gitignore"} {
					ts.Check(os.WriteFile(ts.MkAbs(name), []byte(ts.ReadFile(filepath.Join(root, name))), 0o600))
				}
			},
		},
	})
}

func TestInterruptEndsABlockedRead(t *testing.T) {
	in, feed := io.Pipe()
	defer feed.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out, errs bytes.Buffer
	if got := run(ctx, []string{"explain", "-"}, in, &out, &errs); got != exitFailed || errs.String() != "error: interrupted\n" {
		t.Errorf("exit status %d with %q", got, &errs)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestLostOutputIsAnError(t *testing.T) {
	var errs bytes.Buffer
	if got := run(t.Context(), []string{"version"}, nil, fullDisk{}, &errs); got != exitFailed || !strings.Contains(errs.String(), "disk full") {
		t.Errorf("exit status %d with %q", got, &errs)
	}
}

func TestShellQuote(t *testing.T) {
	for path, want := range map[string]string{
		"logs/run-1.txt": "logs/run-1.txt",
		"my logs/a.txt":  "'my logs/a.txt'",
		"a$(b)'c":        `'a$(b)'\''c'`,
	} {
		if got := shellQuote(path); got != want {
			t.Errorf("shellQuote(%q) = %s, want %s", path, got, want)
		}
	}
}
