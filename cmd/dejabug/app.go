package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/terminal"
)

const defaultConfig = "dejabug.yaml"

// An app is what each command gets. Results go to out; progress and diagnostics go to err.
type app struct {
	in       io.Reader
	out, err *terminal.Printer
}

func (a *app) warnf(format string, args ...any) {
	a.err.Line(terminal.Yellow.Of("warning: "), terminal.Plain.Of(fmt.Sprintf(format, args...)))
}

func (a *app) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.warnf("%s", warning)
	}
}

// hintf ends a result with what a person might do next.
func (a *app) hintf(format string, args ...any) {
	a.out.Wrap(terminal.Span{}, terminal.Dim.Of(fmt.Sprintf(format, args...)))
}

// A usageError is the user's slip, and gives exit status 2. So does a [*config.Error].
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// takes checks the number of arguments, and names them as the command's usage does. A negative most sets no limit.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		_, names, _ := strings.Cut(cmd.Use, " ")
		switch {
		case most == 0 && len(args) > 0:
			return usagef("%s takes no arguments", cmd.CommandPath())
		case len(args) < least, most >= 0 && len(args) > most:
			return usagef("%s takes %s, but got %s", cmd.CommandPath(), names, count(len(args), "argument"))
		}
		return nil
	}
}

// configFlag adds --config to cmd and its subcommands.
func configFlag(cmd *cobra.Command) *string {
	return yamlFlag(cmd, defaultConfig, "the config `file`")
}

// rulesFlag adds --config to a command that works without one.
func rulesFlag(cmd *cobra.Command) *string {
	return yamlFlag(cmd, "", "a config `file` whose rules apply")
}

func yamlFlag(cmd *cobra.Command, value, usage string) *string {
	path := cmd.PersistentFlags().StringP("config", "c", value, usage)
	_ = cmd.MarkPersistentFlagFilename("config", "yaml", "yml") // fails only if there is no such flag
	return path
}

// jsonFlag adds --json to cmd and its subcommands.
func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.PersistentFlags().Bool("json", false, "print the result as JSON")
}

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
	rules := cfg.Rules()
	for _, secret := range cfg.Secrets() {
		// Reading a log needs no secret, so one that is not at hand is no error.
		if value, err := secret.Read(); err == nil {
			rules.Secrets = append(rules.Secrets, value)
		}
	}
	f, err := fingerprint.New(rules)
	if err != nil {
		return nil, nil, usagef("%s: rules: %w", path, err)
	}
	return f, cfg, nil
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
