package backend

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/content"
)

// A Post is a comment as a tracker stores it.
type Post struct {
	ID, Author, Text string
	Created          time.Time
	// Bot is set if the author is not a person.
	Bot bool
	// Association is the author's relation to the project, where the server tells it.
	Association string
	// Receipt is set if the comment is ours.
	Receipt *model.Receipt
}

// ReadReceipts finds our comments. It asks trust only about those that claim to be.
func ReadReceipts(f content.Format, key string, posts []Post, trust func(Post) (bool, error)) error {
	for i, p := range posts {
		receipt, ok, damage := f.Receipt(p.Text)
		if !ok && damage == nil {
			continue
		}
		switch trusted, err := trust(p); {
		case err != nil:
			return err
		case trusted && damage != nil:
			return tooNew("a comment on "+key, damage)
		case trusted:
			posts[i].Receipt = &receipt
		}
	}
	return nil
}

// AddPosts fills in what an issue's comments tell. A person is whoever writes
// without a marker, since the bot may borrow a person's account.
func AddPosts(f content.Format, issue *model.Issue, posts []Post) {
	for _, p := range posts {
		if p.Receipt != nil {
			issue.Receipts = append(issue.Receipts, *p.Receipt)
		} else if !p.Bot && !f.Marked(p.Text) {
			issue.Touched = Later(issue.Touched, p.Created)
		}
	}
}

// FindPost returns the index of our first comment with n's key, or -1.
func FindPost(posts []Post, n *model.Note) int {
	return slices.IndexFunc(posts, func(p Post) bool { return p.Receipt != nil && p.Receipt.Key == n.Receipt.Key })
}

// RepairBlock restores the bug of a trusted block whose marker is damaged, or says why it cannot.
// err is the error from finding the block, and spare is the bug's id from outside the marker, if there is one.
func RepairBlock(b *content.Block, key, spare string, err error) error {
	if err != nil {
		return tooNew(key, err)
	}
	if b.Bug = cmp.Or(b.Bug, spare); b.Bug != "" {
		return nil
	}
	return &Error{
		Outcome: Unavailable,
		Message: "the marker in " + key + " has lost its bug or its instance, and to pass over the issue could file that bug again",
		Fix:     `edit its text: put "instance=NAME bug=ID" back in the line with "dejabug v1 issue", or delete that line`,
	}
}

// FallbackMarker returns a marker for an issue of ours that has lost its own, or nil if
// the bug is not known. Only lists show it, so it serves where nothing else is
// known of the issue and never replaces a marker that was read whole.
func FallbackMarker(bug string, issue model.Issue) *model.Marker {
	if bug == "" {
		return nil
	}
	return &model.Marker{Member: model.Member{Bug: bug}, Reported: model.Progress{Floor: issue.Created.Truncate(time.Second)}}
}

// FirstBug returns the first bug that one account's receipts name, or "".
func FirstBug(posts []Post, author string) string {
	for _, p := range posts {
		if p.Receipt != nil && p.Receipt.Bug != "" && p.Author == author {
			return p.Receipt.Bug
		}
	}
	return ""
}

// Claimed reports whether anyone is assigned whom the bot did not assign.
func Claimed(assignees, byBot []string) bool {
	return slices.ContainsFunc(assignees, func(name string) bool { return !HasFold(byBot, name) })
}

// HasFold reports whether list holds s, ignoring case.
func HasFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, s) })
}

// Union joins lists, without empty entries and without repeats in any case.
func Union(lists ...[]string) []string {
	var all []string
	for _, s := range slices.Concat(lists...) {
		if s != "" && !HasFold(all, s) {
			all = append(all, s)
		}
	}
	return all
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Version digests what a list shows of an issue. A time alone would miss the
// second of two changes within its precision.
func Version(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:8])
}

// Compose returns the title and body of a new issue.
func Compose(f content.Format, a model.Action, assigned []string) (title, body string, err error) {
	if title, err = f.Headline(a); err != nil {
		return "", "", Refuse(err.Error(), "correct title_template")
	}
	body, err = Revise(f, "", a, assigned)
	return title, body, err
}

// Revise returns body with the block that a asks for.
func Revise(f content.Format, body string, a model.Action, assigned []string) (string, error) {
	body, err := f.Body(body, a.Marker, a.Report, assigned)
	if err != nil {
		return "", Refuse(err.Error(), "shorten the issue's text, or correct body_template")
	}
	return body, nil
}

// ScrubIssue returns the title and body that redact makes of an issue of ours,
// each empty if it stays as it is.
func ScrubIssue(f content.Format, issue model.Issue, body string, b content.Block, redact func(string) string) (newTitle, newBody string) {
	if issue.Marker == nil {
		return "", ""
	}
	cleanTitle, cleanBody := f.ScrubIssue(issue.Title, body, b, redact)
	if cleanTitle != issue.Title {
		newTitle = cmp.Or(cleanTitle, "Bug "+issue.Marker.Bug)
	}
	if cleanBody != body {
		newBody = cleanBody
	}
	return newTitle, newBody
}
