package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/gate"
	"github.com/dejabug/dejabug/internal/gatereport"
	"github.com/dejabug/dejabug/internal/leaks"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
	"github.com/dejabug/dejabug/internal/terminal"
)

const (
	// exitNotExcused is the gate's status for files. For a command it is the command's own.
	exitNotExcused = 3
	// cancelledUploadTime is how long an upload may take after a signal. CI systems soon send SIGKILL.
	cancelledUploadTime = 5 * time.Second
)

// A gateCall is one use of the gate.
type gateCall struct {
	con            *console
	server, config string
	reports        []string
	upload, asJSON bool
	jsonFile       string
	timeout        time.Duration
	described      *uploadFlags
	paths, command []string

	records gateRecords
	f       *fingerprint.Fingerprinter
	// secrets are those in the job's environment.
	secrets  []string
	warnings []string
}

// A gatedRun is a run that has ended.
type gatedRun struct {
	gate.Run
	// contents holds its files, and what they say of it.
	contents       source.Contents
	result         model.Result
	started, ended time.Time
	// status is the gate's if the run is not excused.
	status int
	// unjudged says why there is no point in asking about the run.
	unjudged string
}

func gateCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate (--server URL | --config FILE) (PATH... | -- COMMAND...)",
		Short: "Let a run pass that failed only by quarantined causes",
		Long: `Judge one run: the output of a command, which passes through, or its files.
Each failure is known, new or unexplained.

The exit status is 0 if the run passed or every failure is quarantined.
Otherwise it is the command's own, or 3 for files; also when the server cannot
be asked. The token comes from DEJABUG_TOKEN; a server on loopback needs none.`,
		Example: `  dejabug gate --server https://dejabug.example.com --upload -- go test ./...
  dejabug gate --server https://dejabug.example.com --report 'out/**/*.xml' -- make test
  dejabug gate --config dejabug.yaml test.log reports/`,
	}
	g, flags := &gateCall{con: con}, cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&g.server, "server", "", "the `address` of dejabug serve")
	flags.StringVarP(&g.config, "config", "c", "", "a config `file` whose database is read, in place of a server")
	flags.StringArrayVar(&g.reports, "report", nil, "a `glob` for the run's test reports, with ** for any folders (repeatable)")
	flags.DurationVar(&g.timeout, "timeout", 30*time.Second, "how long the server may take to judge, with all retries")
	flags.BoolVar(&g.asJSON, "json", false, "print the result as JSON, on the last line of standard output")
	flags.StringVar(&g.jsonFile, "json-file", "", "write the result as JSON to this `file`")
	flags.BoolVar(&g.upload, "upload", false, "also send the run, as \"dejabug upload\" does; the flags below describe it")
	g.described = addUploadFlags(cmd)
	cmd.MarkFlagsOneRequired("server", "config")
	cmd.MarkFlagsMutuallyExclusive("server", "config")
	cmd.Args = func(cmd *cobra.Command, args []string) error { return g.takeArguments(args, cmd.ArgsLenAtDash()) }
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return g.run(cmd.Context()) }
	return cmd
}

func (g *gateCall) takeArguments(args []string, dash int) error {
	if g.paths = args; dash >= 0 {
		g.paths, g.command = args[:dash], args[dash:]
	}
	bad := slices.IndexFunc(g.reports, func(glob string) bool { return glob == "" || !doublestar.ValidatePathPattern(glob) })
	switch {
	case dash >= 0 && len(g.command) == 0:
		return usagef("name a command after --")
	case dash > 0:
		return usagef("give either paths or a command, but %s stands before --; quote the glob of a --report", g.paths[0])
	case len(args)+len(g.reports) == 0:
		return usagef("name the run's files, or a command after --")
	case bad >= 0:
		return usagef("--report %q is not a valid glob", g.reports[bad])
	case g.timeout <= 0:
		return usagef("--timeout must be above zero")
	case g.command != nil && g.described.given.Result != "":
		return usagef("--result is for files; a command's exit status is its result")
	}
	return nil
}

func (g *gateCall) run(ctx context.Context) error {
	// All that can be wrong with the usage shows before the command starts.
	if err := g.connect(); err != nil {
		return err
	}
	var run *gatedRun
	if g.command == nil {
		var err error
		if run, err = g.readFiles(ctx); err != nil {
			return err
		}
	} else {
		var release func()
		run, release = g.runCommand(ctx)
		defer release()
	}
	report := &gatereport.Report{Judgement: g.judge(ctx, run)}
	if !report.OK() {
		report.Status = run.status
	}
	// After the judgement, so that the run is not its own evidence.
	if g.upload {
		report.Upload = g.send(ctx, run, report.Judgement)
	}
	g.tell(report)
	return exitError(report.Status)
}

func (g *gateCall) warnf(format string, args ...any) {
	g.warnings = append(g.warnings, fmt.Sprintf(format, args...))
}

// judge asks nobody about a run that passed, so that a green job never waits for the server.
func (g *gateCall) judge(ctx context.Context, run *gatedRun) gate.Judgement {
	if run.Passed {
		return gate.Judgement{Result: gate.Passed, Reasons: []gate.Reason{}, Failures: []gate.Judged{}}
	}
	if run.unjudged != "" {
		return gatereport.Unjudged(run.Run, g.f, run.unjudged)
	}
	j, err := g.records.judge(ctx, run.Run)
	if ctx.Err() != nil {
		return gatereport.Unjudged(run.Run, g.f, "the gate was interrupted")
	} else if err != nil {
		return gatereport.Unjudged(run.Run, g.f, "the run could not be judged: "+err.Error())
	}
	return j
}

// send returns nil if the upload fails, which never changes the job's result.
func (g *gateCall) send(ctx context.Context, run *gatedRun, j gate.Judgement) *model.UploadReceipt {
	limit := model.MaxUploadTime
	if ctx.Err() != nil {
		ctx, limit = context.WithoutCancel(ctx), cancelledUploadTime
	} else if len(j.Reasons) > 0 && j.Reasons[0].Code == gatereport.NotJudged {
		limit = g.timeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took over %s", limit))
	defer cancel()

	u := g.described.describe(run.contents)
	u.Result, u.Excused = run.result, j.Result == gate.Excused
	if g.command != nil {
		u.Started, u.Finished = cmp.Or(g.described.given.Started, run.started), run.ended
		// The CI's variables name the job, in which another step may gate another command.
		if g.described.given.Run == "" {
			u.Shard += " " + source.Digest(g.command)
		}
	}
	files := make([]source.File, len(run.contents.Files))
	for i, file := range run.contents.Files {
		files[i] = withoutSecrets(file, g.secrets)
	}
	receipt, err := g.records.upload(ctx, u, files)
	if err != nil {
		g.warnf("the run was not uploaded: %v", cmp.Or(context.Cause(ctx), err))
		return nil
	}
	g.warnings, receipt.Warnings = append(g.warnings, receipt.Warnings...), []string{}
	return &receipt
}

// tell prints and writes the report. Nothing that goes wrong here changes the job's result.
func (g *gateCall) tell(report *gatereport.Report) {
	report.Warnings = orEmpty(g.warnings)
	report.Redact(func(text string) string { return leaks.Redact(g.f.Redact(text)) })
	warn := func(text string) { g.con.warnf("%s", gatereport.Inert(text)) }
	for _, warning := range report.Warnings {
		warn(warning)
	}
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" && report.Result != gate.Passed {
		if err := report.AppendSummary(path); err != nil {
			warn("the step summary was not written: " + err.Error())
		}
	}
	if g.jsonFile != "" {
		if err := os.WriteFile(g.jsonFile, report.JSON(), 0o644); err != nil {
			warn("--json-file was not written: " + err.Error())
		}
	}
	if report.Upload != nil && report.Upload.Stored {
		g.con.err.Line(terminal.Dim.Of(gatereport.Inert(receiptLine(*report.Upload))))
	}
	// The output of a command that passed is left as it is.
	if g.asJSON || g.command != nil && report.Result == gate.Passed {
		report.Print(g.con.err)
	} else {
		report.Print(g.con.out)
	}
	if g.asJSON {
		_, _ = g.con.out.Write(report.JSON())
	}
	if err := g.con.out.Err(); err != nil {
		warn("the result was not printed: " + err.Error())
	}
}
