package main

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/humanize"
)

const defaultConfig = "dejabug.yaml"

// argCount checks the number of arguments, and names them as the command's usage does. A negative maxArgs sets no limit.
func argCount(minArgs, maxArgs int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		_, names, _ := strings.Cut(cmd.Use, " ")
		switch {
		case maxArgs == 0 && len(args) > 0:
			return usagef("%s takes no arguments", cmd.CommandPath())
		case len(args) < minArgs, maxArgs >= 0 && len(args) > maxArgs:
			return usagef("%s takes %s, but got %s", cmd.CommandPath(), names, humanize.Count(len(args), "argument"))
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

// configArgument returns what a suggested command needs to use the same config.
func configArgument(path string) string {
	if path == defaultConfig {
		return ""
	}
	return " --config " + shellQuote(path)
}

// asOfFlag adds --as-of to cmd and its subcommands.
func asOfFlag(cmd *cobra.Command) *app.AsOf {
	asOf := new(app.AsOf)
	cmd.PersistentFlags().Var((*asOfValue)(asOf), "as-of",
		`set the policy's clock: an RFC 3339 time, a date, or "latest" for the newest run's`)
	return asOf
}

type asOfValue app.AsOf

func (*asOfValue) Type() string { return "time" }

func (v *asOfValue) String() string {
	switch {
	case v.Latest:
		return "latest"
	case v.Time.IsZero():
		return ""
	}
	return v.Time.Format(time.RFC3339)
}

func (v *asOfValue) Set(text string) error {
	if text == "latest" {
		*v = asOfValue{Latest: true}
		return nil
	}
	t, err := config.ParseTime(text)
	if err != nil {
		return errors.New(err.Error() + `, or "latest"`)
	}
	*v = asOfValue{Time: t}
	return nil
}
