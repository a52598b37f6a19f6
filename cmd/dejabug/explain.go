package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/terminal"
)

const (
	// maxInFull is how many failures explain shows with their reasons; maxInBrief more get a line each.
	maxInFull  = 3
	maxInBrief = 10
	// maxMasked bounds the list of what was masked.
	maxMasked = 8
)

func explainCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain FILE|FOLDER|URL",
		Short: "Say why one run failed",
		Long: `Say why one log, test report or run failed, the likeliest cause first. Each
failure comes with its excerpt, what was masked, and its signature.

FILE may be compressed with gzip, zstd or zip, and "-" is standard input. A FOLDER
holds the files of one run. A URL is a run's page in a CI system.`,
		Example: `  dejabug explain build.log
  go test ./... 2>&1 | dejabug explain -
  dejabug explain red.log --baseline green.log
  dejabug explain https://github.com/acme/widgets/actions/runs/123`,
		Args: argCount(1, 1),
	}
	rules, asJSON := rulesFlag(cmd), jsonFlag(cmd)
	baselines := cmd.Flags().StringArray("baseline", nil, "discount the errors that this passing `log` prints too (repeatable)")
	all := cmd.Flags().Bool("all", false, "show every failure in full")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f, inputs, err := con.readInputs(cmd.Context(), *rules, slices.Concat(args, *baselines)...)
		if err != nil {
			return err
		}
		in := inputs[0]
		discounted := discount(f, in, inputs[1:])
		if *asJSON {
			return con.out.JSON(explanationOf(f, in, discounted))
		}
		con.printExplanation(f, in, *all)
		if len(*baselines) > 0 {
			con.out.Line()
			con.hintf("Left out: %s that the baseline prints too.", humanize.Count(discounted, "error"))
		}
		return nil
	}
	return cmd
}

// discount returns how many failures the baselines took away. Others may come up in their place.
func discount(f *fingerprint.Fingerprinter, in *input, baselines []*input) int {
	before := slices.Clone(in.Failures)
	for _, baseline := range baselines {
		in.Log = f.Discount(in.Log, baseline.Log)
	}
	kept := map[string]bool{}
	for _, failure := range in.Failures {
		kept[failure.Signature] = true
	}
	return len(slices.DeleteFunc(before, func(x fingerprint.Failure) bool { return kept[x.Signature] }))
}

type explanation struct {
	Failures   []explainedFailure `json:"failures"`
	Passed     bool               `json:"passed,omitempty"`
	Discounted int                `json:"discounted,omitempty"`
}

type explainedFailure struct {
	fingerprint.Failure
	// File is set where the input has several.
	File string `json:"file,omitempty"`
	// Masked is the signature's text.
	Masked string `json:"masked"`
}

func explanationOf(f *fingerprint.Fingerprinter, in *input, discounted int) explanation {
	e := explanation{Failures: []explainedFailure{}, Passed: in.Passed, Discounted: discounted}
	for _, failure := range in.Failures {
		e.Failures = append(e.Failures, explainedFailure{failure, in.files[failure], f.Sign(failure).Text})
	}
	return e
}

func (con *console) printExplanation(f *fingerprint.Fingerprinter, in *input, all bool) {
	failures := distinct(in.Failures)
	summary := terminal.Plain.Of(humanize.Count(len(failures), "failure"))
	switch {
	case in.Passed && len(failures) == 0:
		summary = terminal.Green.Of("the run passed")
	case in.Passed:
		summary = terminal.Yellow.Of("the run passed, with " + humanize.Count(len(failures), "flaky failure"))
	case len(failures) == 0:
		summary.Text = "no failure found"
	case len(in.Runs) > 1:
		summary.Text += fmt.Sprintf(` in the saved results of %d runs; "dejabug scan" ranks them`, len(in.Runs))
	case len(failures) > 1:
		summary.Text += ", the likeliest cause first"
	}
	con.out.Line(terminal.Bold.Of(in.name+": "), summary)

	full := len(failures)
	if !all {
		full = min(full, maxInFull)
	}
	for i, x := range failures[:full] {
		con.out.Line()
		con.printFailure(f, in, i+1, x)
	}
	if full == len(failures) {
		return
	}
	var rows [][]terminal.Span
	for i, x := range failures[full:min(len(failures), full+maxInBrief)] {
		rows = append(rows, []terminal.Span{
			terminal.Plain.Of(strconv.Itoa(full + i + 1)), terminal.Red.Of(string(x.Kind)),
			terminal.Dim.Of(strconv.Itoa(x.Line)), terminal.Plain.Of(f.Title(x.Failure)),
		})
	}
	con.out.Line()
	con.out.Table([]terminal.Column{
		{Head: "#", Right: true}, {Head: "KIND"}, {Head: "LINE", Right: true}, {Head: "FAILURE", Shrinks: true},
	}, rows)
	con.out.Line()
	con.hintf("--all shows all %d in full.", len(failures))
}

func (con *console) printFailure(f *fingerprint.Fingerprinter, in *input, rank int, x distinctFailure) {
	const indent = "   "
	notes := []string{string(x.Kind), in.location(x.Failure)}
	if x.EndLine > x.Line {
		notes[1] += "-" + strconv.Itoa(x.EndLine)
	}
	if x.times > 1 {
		notes = append(notes, humanize.Count(x.times, "time"))
	}
	if x.Flaky {
		notes = append(notes, "passed when tried again")
	}
	heading := []terminal.Span{terminal.Red.Of(x.Message)}
	if x.Subject != "" {
		heading = append([]terminal.Span{terminal.Bold.Of(x.Subject + ": ")}, heading...)
	}
	con.out.Wrap(terminal.Bold.Of(fmt.Sprintf("%d. ", rank)), heading...)
	con.out.Line(terminal.Dim.Of(indent + strings.Join(notes, " · ")))
	con.out.Line()
	con.printExcerpt(indent, x.Excerpt)
	con.out.Line()

	sig := f.Sign(x.Failure)
	if masked := maskedParts(f, x.Failure, sig); len(masked) > 0 {
		con.out.Wrap(terminal.Dim.Of(indent+"masked     "), masked...)
	}
	text := strings.Join(strings.Fields(sig.Text), " ")
	if sig.Subject != "" {
		text = sig.Subject + ": " + text
	}
	con.out.Wrap(terminal.Dim.Of(indent+"signature  "), terminal.Cyan.Of(sig.ID), terminal.Plain.Of("  "+text))
	switch {
	case sig.Rule != "":
		con.out.Wrap(terminal.Dim.Of(indent+"rule       "), terminal.Plain.Of(sig.Rule))
	case sig.Vague:
		con.out.Wrap(terminal.Dim.Of(indent+"note       "),
			terminal.Plain.Of("The cause says little, so only the same words from the same subject match it."))
	}
}

func (con *console) printExcerpt(indent, excerpt string) {
	for line := range strings.Lines(excerpt) {
		con.out.Quote(indent, terminal.Plain.Of(strings.TrimRight(line, "\n")))
	}
}

// maskedParts lists what the signature leaves out of a failure, as "10.0.0.7 → <ip>".
func maskedParts(f *fingerprint.Fingerprinter, failure fingerprint.Failure, sig fingerprint.Signature) []terminal.Span {
	texts := []string{cmp.Or(failure.Cause, failure.Message)}
	if sig.Subject != "" {
		texts = append(texts, failure.Subject)
	}
	var spans []terminal.Span
	seen := map[string]bool{}
	for _, text := range texts {
		for _, v := range f.Volatile(text) {
			part := text[v.Start:v.End]
			if seen[part] || strings.TrimSpace(part) == "" {
				continue
			}
			if len(seen) == maxMasked {
				return append(spans, terminal.Dim.Of(", …"))
			}
			if len(seen) > 0 {
				spans = append(spans, terminal.Dim.Of(", "))
			}
			seen[part] = true
			spans = append(spans, terminal.Yellow.Of(part), terminal.Dim.Of(" → "+cmp.Or(v.As, "nothing")))
		}
	}
	return spans
}
