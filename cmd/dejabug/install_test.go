package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The installed binary must need nothing from the checkout.
func TestInstalled(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the binary")
	}
	bin, work := t.TempDir(), t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", ".")
	install.Env = append(os.Environ(), "GOBIN="+bin)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("go install: %v\n%s", err, out)
	}
	expect := func(want string, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "dejabug"), args...)
		cmd.Dir, cmd.Env = work, []string{}
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("dejabug %v: %v, want %q in:\n%s", args, err, want, out)
		}
	}

	expect("Wrote dejabug.yaml", "init")
	expect("0 new runs", "run")
	const log = "--- FAIL: TestSave (0.02s)\n    save_test.go:7: the journal is locked by another writer\nFAIL\n"
	for _, name := range []string{"a.log", "b.log", "c.log"} {
		if err := os.WriteFile(filepath.Join(work, "logs", name), []byte(log), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expect("1 bug in 3 runs", "scan", "logs")
	expect("3 new runs, 1 new issue", "run")
	if issues, _ := filepath.Glob(filepath.Join(work, "issues", "*.md")); len(issues) != 1 {
		t.Errorf("issues = %v, want one", issues)
	}
}
