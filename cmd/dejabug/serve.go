package main

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/bot"
)

func serveCommand(*console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run cycles on the schedule, with the triage page, webhooks and metrics",
		Long: `Run a cycle at once and then on the schedule, until stopped. It also serves the
triage page, the JSON API, webhooks for slash commands, probes and metrics on
server.listen. On SIGTERM it lets a write that is under way finish, and exits.`,
		Example: `  dejabug serve
  dejabug serve --config config.example.yaml --as-of latest
  dejabug serve --log-format json`,
		Args: argCount(0, 0),
	}
	path, asOf := configFlag(cmd), asOfFlag(cmd)
	format := cmd.Flags().String("log-format", "text", "write the log as `text` (key=value) or json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var handler slog.Handler
		switch *format {
		case "text":
			handler = slog.NewTextHandler(cmd.ErrOrStderr(), nil)
		case "json":
			handler = slog.NewJSONHandler(cmd.ErrOrStderr(), nil)
		default:
			return usagef("--log-format takes text or json, not %q", *format)
		}
		b, err := bot.Open(cmd.Context(), *path, bot.Options{AsOf: asOf.Time, AsOfLatest: asOf.Latest, Log: slog.New(handler)})
		if err != nil {
			return err
		}
		return errors.Join(b.Serve(cmd.Context()), b.Close())
	}
	return cmd
}
