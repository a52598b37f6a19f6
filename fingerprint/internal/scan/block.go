package scan

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// Text joins the lines from..to.
func (l *Lines) Text(from, to int) string {
	if from == to {
		return l.Line(from)
	}
	return l.joined(from, to, func(line string) string { return line })
}

// Untagged joins the lines from..to, without their build tool's tags.
func (l *Lines) Untagged(from, to int) string { return l.joined(from, to, form.Untag) }

func (l *Lines) joined(from, to int, edit func(string) string) string {
	block := make([]string, 0, usualBlock)
	for n := from; n <= to; n++ {
		if c := l.cleaned(n); !c.hidden {
			block = append(block, edit(c.text))
		}
	}
	return Join(block)
}

// Join makes one text of a block, leaving out whole lines in the middle of a long one.
func Join(block []string) string {
	text := strings.Join(block, "\n")
	if len(text) > maxText {
		head := strings.LastIndexByte(text[:maxText*2/3], '\n')
		tail := len(text) - maxText/3
		if i := strings.IndexByte(text[tail:], '\n'); i >= 0 {
			tail += i
		} else {
			tail = len(text)
		}
		text = text[:max(head, 0)] + "\n…" + text[tail:]
	}
	return strings.Trim(text, "\n")
}

// Until returns the last line of the block that starts at line n: the last that
// is not blank before one for which stop holds, or that ends the step.
func (l *Lines) Until(n int, stop func(line string) bool) int {
	return l.UntilWithin(n, MaxBlock, stop)
}

// UntilWithin is Until, for a block with at most so many lines after line n.
func (l *Lines) UntilWithin(n, within int, stop func(line string) bool) int {
	end := n
	for i := n + 1; i <= n+within && l.Has(i); i++ {
		c := l.cleaned(i)
		if c.hidden && l.startsStep(i) || !c.hidden && (stop(c.text) || IsStepEnd(c.text)) {
			break
		}
		if c.text != "" {
			end = i
		}
	}
	return end
}

// UntilMatch is Until, for a block that ends before a line that matches one of the forms.
func (l *Lines) UntilMatch(n int, forms ...string) int {
	return l.Until(n, func(line string) bool { return form.Match(form.Trim(form.Untag(line)), forms...) })
}

// Paragraph returns the last line before the first blank one after line n.
func (l *Lines) Paragraph(n int) int {
	return l.Until(n, func(line string) bool { return form.Untag(line) == "" })
}

// Indented returns the last of the lines after line n that are indented further.
func (l *Lines) Indented(n int) int {
	depth := form.Indent(form.Untag(l.Line(n)))
	return l.Until(n, func(line string) bool {
		line = form.Untag(line)
		return line != "" && form.Indent(line) <= depth
	})
}

// Back returns the nearest of the within lines before line n, in the same step,
// that matches one of the forms, or 0.
func (l *Lines) Back(n, within int, forms ...string) int {
	for i := n - 1; i >= l.Earliest(n, within); i-- {
		if form.Match(l.Bare(i), forms...) {
			return i
		}
	}
	return 0
}

// Ahead returns the nearest of the within lines after line n that matches one of the forms, or 0.
func (l *Lines) Ahead(n, within int, forms ...string) int {
	for i := n + 1; i <= min(n+within, l.win.Last()); i++ {
		if form.Match(l.Bare(i), forms...) {
			return i
		}
	}
	return 0
}

// Next returns the first line after line n that is not blank, if it is near.
func (l *Lines) Next(n int) int {
	const near = 4
	for i := n + 1; i < n+near; i++ {
		if l.Bare(i) != "" {
			return i
		}
	}
	return n + near
}

// Continuation returns the last line of the message that starts at line n.
func (l *Lines) Continuation(n int) int {
	const maxLines = 15
	line := form.Untag(l.Line(n))
	depth, end := form.Indent(line), n
	if strings.HasSuffix(line, ":") && !IsStepEnd(l.Line(l.Next(n))) && l.Bare(l.Next(n)) != "" {
		end = l.Next(n)
	}
	for end-n < maxLines {
		more := form.Untag(l.Line(end + 1))
		if more == "" || form.Indent(more) <= depth && !form.Match(more, "Expected", "to %s") {
			break
		}
		end++
	}
	return end
}

// extendBack returns the first line with text from limit on that belongs to the same command as line n.
func (l *Lines) extendBack(n, limit int) int {
	first := n
	for i := n - 1; i >= max(limit, l.start, l.win.First()) && !IsCommand(l.Line(i)); i-- {
		if l.Line(i) != "" {
			first = i
		}
	}
	return first
}
