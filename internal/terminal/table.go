package terminal

import (
	"strings"

	"github.com/rivo/uniseg"
)

const (
	gap = "  "
	// minColumnWidth is how far a column may shrink.
	minColumnWidth = 12
	// preferredColumnWidth is how far a column shrinks before the optional ones are dropped.
	preferredColumnWidth = 40
)

// A Column is one column of a table.
type Column struct {
	Head string
	// Right aligns the column as numbers are.
	Right bool
	// Shrinks lets the column's text be cut to fit the screen.
	Shrinks bool
	// MaxWidth, unless 0, is the width to which the column is cut first, if the table does not fit.
	MaxWidth int
	// Optional drops the column where the others need the room.
	Optional bool
}

// Table prints rows, each with a span for each column, fitted to the screen.
func (p *Printer) Table(columns []Column, rows [][]Span) {
	heads := make([]Span, len(columns))
	for i, c := range columns {
		heads[i] = Dim.Of(c.Head)
	}
	rows = append([][]Span{heads}, rows...)
	widths := p.fit(columns, rows)

	var out []byte
	for _, row := range rows {
		var line []Span
		for i, cell := range row {
			if widths[i] == 0 {
				continue
			}
			cell.Text = fitWidth(oneLine(cell.Text), widths[i])
			pad := Plain.Of(strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell.Text)))
			if columns[i].Right {
				cell, pad = pad, cell
			}
			line = append(line, cell, pad, Plain.Of(gap))
		}
		out = p.appendLine(out, line...)
	}
	p.emit(out)
}

// fit returns the width of each column, 0 for one that is dropped.
func (p *Printer) fit(columns []Column, rows [][]Span) []int {
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(oneLine(cell.Text)))
		}
	}
	excess := func() int {
		total := -len(gap)
		for _, width := range widths {
			if width > 0 {
				total += width + len(gap)
			}
		}
		return total - p.width
	}
	if excess() > 0 {
		spare := 0
		for i, c := range columns {
			if c.MaxWidth > 0 {
				widths[i] = min(widths[i], c.MaxWidth)
			}
			if c.Shrinks {
				spare += max(widths[i]-preferredColumnWidth, 0)
			}
		}
		for i, c := range columns {
			if c.Optional && excess() > spare {
				widths[i] = 0
			}
		}
	}
	// The widest column shrinks first.
	for range max(excess(), 0) {
		widest := -1
		for i, c := range columns {
			if c.Shrinks && widths[i] > minColumnWidth && (widest < 0 || widths[i] > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}
