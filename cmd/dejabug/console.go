package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/internal/terminal"
)

// A console holds the streams of a command. Results go to out; progress and diagnostics go to err.
type console struct {
	in       io.Reader
	out, err *terminal.Printer
	// rawOut and rawErr are the same streams, for the output of another program.
	rawOut, rawErr io.Writer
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

// maxRows is how many rows a table shows without --all.
const maxRows = 25

// limitedTable prints up to maxRows of the rows, or all, and after a blank line says how many it left out.
func (con *console) limitedTable(columns []terminal.Column, rows [][]terminal.Span, all bool) {
	shown := rows
	if !all {
		shown = rows[:min(len(rows), maxRows)]
	}
	con.out.Table(columns, shown)
	con.out.Line()
	if more := len(rows) - len(shown); more > 0 {
		con.hintf("--all lists %d more.", more)
	}
}

func (con *console) heading(text string) {
	con.out.Line()
	con.out.Line(terminal.Bold.Of(text))
}

func (con *console) sourceProgress(source string, done, total int) {
	con.err.Progress("reading "+source, done, total)
}

// shellQuote quotes a path in a command that people will paste. The path may be untrusted.
func shellQuote(path string) string {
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
