package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/terminal"
)

func diffCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Say whether two runs fail alike, and where they differ",
		Long: `Say whether two runs fail alike: whether the likeliest cause of each is a bug
that the other has too. A and B are what explain takes.

The exit status is 0 whatever the answer; scripts read "alike" from --json.`,
		Example: `  dejabug diff monday.log tuesday.log
  dejabug diff runs/4711 runs/4712 --json | jq .alike`,
		Args: argCount(2, 2),
	}
	rules, asJSON := rulesFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f, inputs, err := con.readInputs(cmd.Context(), *rules, args...)
		if err != nil {
			return err
		}
		c := compare(f, inputs[0].Failures, inputs[1].Failures)
		if *asJSON {
			return con.out.JSON(c)
		}
		con.printComparison(f, inputs[0], inputs[1], c)
		return nil
	}
	return cmd
}

// A comparison holds one failure for each bug of two runs.
type comparison struct {
	Alike bool `json:"alike"`
	// Likeness compares the two likeliest causes, from 0 to 1.
	Likeness float64               `json:"likeness"`
	Both     []pair                `json:"both"`
	OnlyA    []fingerprint.Failure `json:"only_a"`
	OnlyB    []fingerprint.Failure `json:"only_b"`
}

type pair struct {
	A fingerprint.Failure `json:"a"`
	B fingerprint.Failure `json:"b"`
}

func compare(f *fingerprint.Fingerprinter, as, bs []fingerprint.Failure) comparison {
	var sigs []fingerprint.Signature
	for _, x := range distinct(slices.Concat(as, bs)) {
		sigs = append(sigs, f.Sign(x.Failure))
	}
	bugOf := fingerprint.Group(sigs, nil)
	// firsts returns the index of each bug's best-ranked failure.
	firsts := func(failures []fingerprint.Failure) map[string]int {
		at := map[string]int{}
		for i, x := range slices.Backward(failures) {
			at[bugOf[x.Signature]] = i
		}
		return at
	}
	inA, inB := firsts(as), firsts(bs)

	c := comparison{Both: []pair{}, OnlyA: []fingerprint.Failure{}, OnlyB: []fingerprint.Failure{}}
	for i, x := range as {
		bug := bugOf[x.Signature]
		switch j, shared := inB[bug]; {
		case inA[bug] != i:
		case shared:
			c.Both = append(c.Both, pair{x, bs[j]})
		default:
			c.OnlyA = append(c.OnlyA, x)
		}
	}
	for j, x := range bs {
		if _, shared := inA[bugOf[x.Signature]]; !shared && inB[bugOf[x.Signature]] == j {
			c.OnlyB = append(c.OnlyB, x)
		}
	}
	if len(as) > 0 && len(bs) > 0 {
		_, bHasIt := inB[bugOf[as[0].Signature]]
		_, aHasIt := inA[bugOf[bs[0].Signature]]
		c.Alike = aHasIt && bHasIt
		c.Likeness = fingerprint.Likeness(f.Sign(as[0]), f.Sign(bs[0]))
	}
	return c
}

func (con *console) printComparison(f *fingerprint.Fingerprinter, inA, inB *input, c comparison) {
	con.out.Line(terminal.Dim.Of("A  "), terminal.Plain.Of(inA.name))
	con.out.Line(terminal.Dim.Of("B  "), terminal.Plain.Of(inB.name))
	con.out.Line()
	switch {
	case len(inA.Failures)+len(inB.Failures) == 0:
		con.out.Line(terminal.Bold.Of("No failure found in either."))
		return
	case len(inB.Failures) == 0:
		con.out.Line(terminal.Bold.Of("Only A fails."))
	case len(inA.Failures) == 0:
		con.out.Line(terminal.Bold.Of("Only B fails."))
	case c.Alike:
		con.out.Line(terminal.Green.Of("They fail alike."))
		con.printCauses(f, c.Both[0])
	default:
		verdict := "They fail differently."
		if len(c.Both) > 0 {
			verdict = fmt.Sprintf("They fail differently, but share %s.", humanize.Count(len(c.Both), "bug"))
		}
		con.out.Line(terminal.Red.Of(verdict))
		con.printCauses(f, pair{inA.Failures[0], inB.Failures[0]})
	}

	var rows [][]terminal.Span
	add := func(where terminal.Span, lineA, lineB any, x fingerprint.Failure) {
		a, b := terminal.Dim.Of(fmt.Sprint(lineA)), terminal.Dim.Of(fmt.Sprint(lineB))
		rows = append(rows, []terminal.Span{where, a, b, terminal.Plain.Of(f.Title(x))})
	}
	for _, p := range c.Both {
		add(terminal.Green.Of("both"), p.A.Line, p.B.Line, p.A)
	}
	for _, x := range c.OnlyA {
		add(terminal.Yellow.Of("only A"), x.Line, "-", x)
	}
	for _, x := range c.OnlyB {
		add(terminal.Cyan.Of("only B"), "-", x.Line, x)
	}
	con.out.Line()
	con.out.Table([]terminal.Column{
		{Head: "IN"}, {Head: "LINE A", Right: true}, {Head: "LINE B", Right: true}, {Head: "FAILURE", Shrinks: true},
	}, rows)
}

// printCauses shows two causes, with the words marked that only one has.
func (con *console) printCauses(f *fingerprint.Fingerprinter, p pair) {
	words := func(x fingerprint.Failure) []string {
		if x.Subject == "" {
			return strings.Fields(x.Message)
		}
		return strings.Fields(x.Subject + ": " + x.Message)
	}
	show := func(label string, style terminal.Style, own, other []string) {
		var spans []terminal.Span
		for _, word := range own {
			span := style.Of(word + " ")
			if slices.Contains(other, word) {
				span.Style = terminal.Plain
			}
			spans = append(spans, span)
		}
		con.out.Wrap(terminal.Dim.Of(label), spans...)
	}
	wordsA, wordsB := words(p.A), words(p.B)
	con.out.Line()
	show("A  ", terminal.Yellow, wordsA, wordsB)
	show("B  ", terminal.Cyan, wordsB, wordsA)
	if sigA, sigB := f.Sign(p.A), f.Sign(p.B); sigA.ID == sigB.ID {
		con.hintf("   Both have the signature %s.", sigA.ID)
	} else {
		con.hintf("   Their signatures differ, with a likeness of %s.", humanize.Percent(fingerprint.Likeness(sigA, sigB)))
	}
}
