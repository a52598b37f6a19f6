package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/terminal"
)

// A console is what each command gets. Results go to out; progress and diagnostics go to err.
type console struct {
	in       io.Reader
	out, err *terminal.Printer
}

func (con *console) warnf(format string, args ...any) {
	con.err.Line(terminal.Yellow.Of("warning: "), terminal.Plain.Of(fmt.Sprintf(format, args...)))
}

func (con *console) warnAll(warnings []string) {
	for _, warning := range warnings {
		con.warnf("%s", warning)
	}
}

// hintf ends a result with what a person might do next.
func (con *console) hintf(format string, args ...any) {
	con.out.Wrap(terminal.Span{}, terminal.Dim.Of(fmt.Sprintf(format, args...)))
}

// suggest offers a command, on one line so that it can be pasted.
func (con *console) suggest(purpose, args string) {
	con.out.Line(terminal.Dim.Of(purpose + ": dejabug " + args))
}

// mostRows is how many bugs a table shows without --all.
const mostRows = 25

func firstRows[T any](rows []T, all bool) []T {
	if all {
		return rows
	}
	return rows[:min(len(rows), mostRows)]
}

// A usageError is the user's slip, and gives exit status 2. So does a [*config.Error].
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// loadRules returns a fingerprinter that follows the config at path, and that
// config. With no path, both are the defaults.
func loadRules(path string) (*fingerprint.Fingerprinter, *config.Config, error) {
	cfg := new(config.Config)
	if path != "" {
		var err error
		if cfg, err = config.LoadPartial(path); err != nil {
			return nil, nil, err
		}
	}
	f, err := fingerprinterFor(cfg)
	return f, cfg, err
}

func fingerprinterFor(cfg *config.Config) (*fingerprint.Fingerprinter, error) {
	rules := cfg.Rules()
	for _, secret := range cfg.Secrets() {
		// Reading a log needs no secret, so one that is not at hand is no error.
		if value, err := secret.Read(); err == nil {
			rules.Secrets = append(rules.Secrets, value)
		}
	}
	f, err := fingerprint.New(rules)
	if err != nil {
		return nil, usagef("rules: %w", err)
	}
	return f, nil
}

// count returns "1 run" or "2 runs".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// shellWord quotes a path in a command that people will paste. Its name may be a stranger's.
func shellWord(path string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == filepath.Separator || strings.ContainsRune("/._-:+", r)
	}
	if strings.TrimFunc(path, plain) == "" {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// orEmpty makes JSON print [] rather than null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
