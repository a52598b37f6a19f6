// Dejabug reads CI logs, recognises the same failure across runs, and keeps
// one issue for each real bug. Run "dejabug help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/service"
	"github.com/dejabug/dejabug/internal/terminal"
)

// The exit statuses.
const (
	exitDone   = 0 // also with warnings, or no failure found
	exitFailed = 1 // something could not be used; the rest was done
	exitUsage  = 2 // wrong usage or config
)

func main() {
	// There is memory to spare, and a cycle spends a tenth of its time on garbage collection.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(150)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop. The second one kills.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run carries out one command line and returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	con := &console{in: stdin, out: terminal.New(stdout), err: terminal.New(stderr), rawOut: stdout, rawErr: stderr}
	root := rootCommand(con)
	root.SetArgs(append([]string{}, args...)) // for nil, cobra would take os.Args

	// Whatever goes wrong before a command starts is wrong usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	con.err.EndProgress()
	if status, ok := errors.AsType[exitError](err); ok {
		return int(status)
	}
	if err == nil {
		err = con.out.Err()
	}
	if err == nil {
		return exitDone
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		if line = strings.TrimSpace(line); line != "" {
			con.err.Line(terminal.Red.Of("error: "), terminal.Plain.Of(line))
		}
	}

	_, badUsage := errors.AsType[usageError](err)
	_, badRequest := errors.AsType[service.MistakeError](err)
	_, badConfig := errors.AsType[*config.Error](err)
	if !started {
		con.err.Linef("Run %q for usage.", cmd.CommandPath()+" --help")
	}
	if !started || badUsage || badRequest || badConfig {
		return exitUsage
	}
	return exitFailed
}

// An exitError ends the program with a status, and has nothing more to say.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit status ", int(e)) }

// A usageError is a mistake on the command line, and gives exit status 2. So does a [*config.Error].
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
