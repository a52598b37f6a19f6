package present

import (
	"slices"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/reason"
)

// Clause words reasons as one clause of plain text, in lower case and with no full stop.
func Clause(reasons ...reason.Reason) string { return Text(clauses(reasons)) }

// Sentence words reasons as one sentence of plain text. It is empty if there are none.
func Sentence(reasons ...reason.Reason) string { return humanize.Sentence(Clause(reasons...)) }

// Sentences words each reason as a sentence of its own.
func Sentences(reasons []reason.Reason) (sentences []string) {
	for _, r := range reasons {
		sentences = append(sentences, Sentence(r))
	}
	return sentences
}

// StateReason says why a bug is in its state, with a link to its issue if it has one.
func StateReason(reasons []reason.Reason, issue *model.Tracked) model.Line {
	l := Line(clauses(reasons), ".")
	l[0].Text = humanize.Capitalize(l[0].Text)
	if issue != nil && !slices.Contains(l, IssueLink(issue)) {
		l = Line(l, " Its issue is ", IssueLink(issue), ".")
	}
	return l
}

func clauses(reasons []reason.Reason) (l model.Line) {
	for i, r := range reasons {
		if i > 0 {
			l = Line(l, "; ")
		}
		l = Line(l, clause(r))
	}
	return l
}
