package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/state"
)

func dbCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "db",
		Short: "Back up, restore or move the database",
		Long: `Back up, restore or move the database. A backup is a SQLite file, also of a
PostgreSQL database. None of these overwrites a database that holds anything.`,
		Args: argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	path := configFlag(cmd)
	// transfer gives a subcommand the body that copies between the configured database and another.
	transfer := func(sub *cobra.Command, done string, endpoints func(own state.Config, args []string) (from, to state.Config, err error)) {
		sub.RunE = func(sub *cobra.Command, args []string) error {
			c, err := config.Load(*path)
			if err != nil {
				return err
			}
			own, err := app.Database(c)
			if err != nil {
				return usagef("%v", err)
			}
			from, to, err := endpoints(own, args)
			if err != nil {
				return err
			}
			if err := state.Copy(sub.Context(), from, to); err != nil {
				return err
			}
			con.out.Linef("%s", done)
			return nil
		}
		cmd.AddCommand(sub)
	}

	transfer(&cobra.Command{
		Use: "backup FILE", Short: "Write the database to a new file, while the bot runs", Args: argCount(1, 1),
		Example: "  dejabug db backup monday.db",
	}, "The backup is written.", func(own state.Config, args []string) (from, to state.Config, err error) {
		if _, err := os.Lstat(args[0]); err == nil {
			return from, to, usagef("%s exists already; name a new file", args[0])
		}
		return own, state.Config{Path: args[0]}, nil
	})

	transfer(&cobra.Command{
		Use: "restore FILE", Short: "Fill a missing or empty database from a backup", Args: argCount(1, 1),
		Example: "  dejabug db restore monday.db",
	}, "The backup is restored. The next cycle reads what has happened since from the sources and trackers.",
		func(own state.Config, args []string) (from, to state.Config, err error) {
			return state.Config{Path: args[0]}, own, nil
		})

	url := config.Secret{Key: "--to-url"}
	copying := &cobra.Command{
		Use: "copy", Short: "Copy the database into an empty PostgreSQL one", Args: argCount(0, 0),
		Example: "  DEJABUG_DATABASE_URL=postgres://… dejabug db copy",
	}
	copying.Flags().StringVar(&url.Env, "to-url-env", "DEJABUG_DATABASE_URL", "the `variable` that holds the PostgreSQL URL")
	copying.Flags().StringVar(&url.File, "to-url-file", "", "a `file` that holds the PostgreSQL URL")
	transfer(copying, "The database is copied. To use the copy, replace state.path in the config with state.url_env or state.url_file.",
		func(own state.Config, _ []string) (from, to state.Config, err error) {
			if to.URL, err = url.Read(); err != nil || to.URL == "" {
				return from, to, usagef("no PostgreSQL URL: export %s, or name a readable file with --to-url-file", url.Env)
			}
			return own, to, nil
		})
	return cmd
}
