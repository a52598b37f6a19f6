package main

import (
	"github.com/spf13/cobra"
)

// groups lists the commands under their headings, in the order of the help.
var groups = []struct {
	heading  string
	commands []newCommand
}{
	{"Read logs, with no set-up:", []newCommand{explainCommand, scanCommand, diffCommand}},
	{"Run the bot:", []newCommand{initCommand, checkCommand, backtestCommand, runCommand, serveCommand}},
	{"In a pipeline:", []newCommand{gateCommand, uploadCommand}},
	{"Triage:", []newCommand{bugsCommand, testsCommand, reportCommand}},
	{"Operate:", []newCommand{pauseCommand, resumeCommand, redactCommand, dbCommand, versionCommand}},
}

type newCommand func(*console) *cobra.Command

func rootCommand(con *console) *cobra.Command {
	root := &cobra.Command{
		Use: "dejabug",
		Long: `dejabug reads CI logs, recognises the same failure across runs, and keeps
one issue for each real bug.`,
		Example: `  dejabug explain build.log    # why did this run fail?
  dejabug scan logs/           # which bugs are in these runs?
  dejabug init                 # write a starter config
  dejabug run --dry-run        # what would be filed?`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(con.in)
	root.SetOut(con.out)
	root.SetErr(con.err)
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.heading, Title: group.heading})
		for _, build := range group.commands {
			cmd := build(con)
			cmd.GroupID = group.heading
			root.AddCommand(cmd)
		}
	}
	last := groups[len(groups)-1].heading
	root.SetHelpCommandGroupID(last)
	root.SetCompletionCommandGroupID(last)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if !cmd.Runnable() {
			rejectUnknown(cmd)
		}
	}
	return root
}

func init() { cobra.EnableCommandSorting = false }

// rejectUnknown makes a mistyped subcommand an error, where cobra prints the help and succeeds.
func rejectUnknown(parent *cobra.Command) {
	parent.SuggestionsMinimumDistance = 2
	parent.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if meant := cmd.SuggestionsFor(args[0]); len(meant) > 0 {
			return usagef("unknown command %q for %q; did you mean %q?", args[0], cmd.CommandPath(), meant[0])
		}
		return usagef("unknown command %q for %q", args[0], cmd.CommandPath())
	}
	parent.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}
