// Package marker writes and reads the line by which dejabug knows its own
// issues and comments.
//
//	dejabug v1 issue instance=default bug=7f3a sigs=01ab,02cd alg=2 runs=k3x9a sum=9c1e
//	dejabug v1 comment instance=default key=news-41 bug=7f3a at=1767323045
//
// Stored lines must stay readable for ever. A key may be added within a
// version, since readers skip what they do not know; any other change needs a
// new version, which must keep "dejabug vN" and "instance=".
//
// Values are percent-encoded down to characters that mean nothing in an HTML
// comment or in Jira's markup. Times are Unix seconds.
//
// People edit the text around a marker, and may damage it. A value that cannot be
// read counts as absent.
package marker

import (
	"errors"
	"regexp"
	"strings"

	"github.com/dejabug/dejabug/internal/model"
)

const version = "v1"

// errNewer is the error for a line that a later release wrote.
var errNewer = errors.New("a newer dejabug wrote its marker")

var opening = regexp.MustCompile(`^dejabug[ \x{a0}]v\d+\b`)

// An Issue is what an issue's marker holds.
type Issue struct {
	model.Marker
	// Assigned holds the assignees that the bot set, to tell them from a person who took the issue.
	Assigned []string
	// Sum is a digest of the text written with the marker. Jira Cloud hands text
	// back reworded, so the text itself cannot be compared.
	Sum string
}

// Is reports whether line is a marker, of any kind, version or instance.
func Is(line string) bool { return opening.MatchString(line) }

// FormatIssue returns an issue's marker.
func FormatIssue(instance string, m Issue) string {
	w := begin("issue", instance)
	w.text("bug", m.Bug)
	w.list("sigs", m.Signatures)
	w.text("alg", m.Algorithm)
	w.text("follows", m.Follows)
	w.progress(m.Reported)
	w.text("shown", m.Shown)
	w.members("merged", m.Merged)
	w.members("apart", m.Apart)
	if m.Muted {
		w.text("muted", "1")
	}
	w.time("until", m.MutedUntil)
	w.quarantine(m.Quarantine)
	if m.AutoQuarantined {
		w.text("qauto", "1")
	}
	w.time("closed", m.LastClosed)
	w.text("why", m.Why)
	w.list("assigned", m.Assigned)
	w.text("sum", m.Sum)
	return w.String()
}

// ParseIssue reads an issue's marker. It returns false if line is not one, or
// is another instance's. Bug is empty if the line has lost its bug or its instance.
func ParseIssue(instance, line string) (Issue, bool, error) {
	r, ok, err := open("issue", instance, line)
	if !ok {
		return Issue{}, false, err
	}
	m := Issue{
		Marker: model.Marker{
			Member:     model.Member{Bug: r.text("bug"), Signatures: r.list("sigs")},
			Algorithm:  r.text("alg"),
			Follows:    r.text("follows"),
			Why:        r.text("why"),
			Reported:   r.progress(),
			Shown:      r.text("shown"),
			Merged:     r.members("merged"),
			Apart:      r.members("apart"),
			Muted:      r.text("muted") == "1",
			MutedUntil: r.time("until"),

			Quarantine:      r.quarantine(),
			AutoQuarantined: r.text("qauto") == "1",
			LastClosed:      r.time("closed"),
		},
		Assigned: r.list("assigned"),
		Sum:      r.text("sum"),
	}
	if r.text("instance") == "" {
		m.Bug = ""
	}
	return m, true, nil
}

// FormatBugRef returns one word that names a bug of this instance. It is written apart
// from the marker, so that an edit which deletes one seldom deletes the other.
func FormatBugRef(instance, bug string) string { return bugRefPrefix(instance) + escape(bug) }

// ParseBugRef returns the bug that a word names, or "".
func ParseBugRef(instance, word string) string {
	rest, ok := strings.CutPrefix(word, bugRefPrefix(instance))
	if values := split(rest); ok && len(values) == 1 {
		return values[0]
	}
	return ""
}

// bugRefPrefix relies on escape, which leaves no dot in the instance.
func bugRefPrefix(instance string) string { return "dejabug." + escape(instance) + "." }

// FormatReceipt returns a comment's marker.
func FormatReceipt(instance string, c model.Receipt) string {
	w := begin("comment", instance)
	w.text("key", c.Key)
	w.text("bug", c.Bug)
	w.time("at", c.At)
	w.progress(c.Reported)
	return w.String()
}

// ParseReceipt reads a comment's marker. It returns false if line is not one,
// or is another instance's.
func ParseReceipt(instance, line string) (model.Receipt, bool, error) {
	r, ok, err := open("comment", instance, line)
	if !ok {
		return model.Receipt{}, false, err
	}
	c := model.Receipt{Key: r.text("key"), Bug: r.text("bug"), At: r.time("at"), Reported: r.progress()}
	return c, true, nil
}
