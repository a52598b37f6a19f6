package trackers

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/trackers/internal/content"
)

// A post is a comment as a tracker stores it.
type post struct {
	id, author, text string
	created          time.Time
	// robot is set for an account that is no person's.
	robot bool
	// receipt is set if the comment is ours.
	receipt *Receipt
}

// readReceipts finds our comments. It asks trust only about those that claim to be.
func readReceipts(f content.Format, key string, posts []post, trust func(post) (bool, error)) error {
	for i, p := range posts {
		receipt, ok, damage := f.Receipt(p.text)
		if !ok && damage == nil {
			continue
		}
		switch trusted, err := trust(p); {
		case err != nil:
			return err
		case trusted && damage != nil:
			return tooNew("a comment on "+key, damage)
		case trusted:
			posts[i].receipt = &receipt
		}
	}
	return nil
}

// addPosts fills in what an issue's comments tell. A person is whoever writes
// without a marker, since the bot may borrow a person's account.
func addPosts(f content.Format, issue *Issue, posts []post) {
	for _, p := range posts {
		if p.receipt != nil {
			issue.Receipts = append(issue.Receipts, *p.receipt)
		} else if !p.robot && !f.Marked(p.text) {
			issue.Touched = later(issue.Touched, p.created)
		}
	}
}

// findPost returns the index of our first comment with n's key, or -1.
func findPost(posts []post, n *Note) int {
	return slices.IndexFunc(posts, func(p post) bool { return p.receipt != nil && p.receipt.Key == n.Receipt.Key })
}

// scrubPosts saves each comment of ours that redact changes.
func scrubPosts(f content.Format, posts []post, redact func(string) string, save func(post) error) (bool, error) {
	changed := false
	for _, p := range posts {
		if p.receipt == nil {
			continue
		}
		if clean := f.Scrub(p.text, redact); clean != p.text {
			p.text = clean
			if err := save(p); err != nil {
				return changed, err
			}
			changed = true
		}
	}
	return changed, nil
}

// mend deals with the damage to a trusted block, given the error from finding
// it. spare is the bug's id from outside the marker, if there is one.
func mend(b *content.Block, key, spare string, err error) error {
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

// standIn returns a marker for an issue of ours that has lost its own, or nil if
// the bug is not known. Only lists show it, so it serves where nothing else is
// known of the issue and never replaces a marker that was read whole.
func standIn(bug string, issue Issue) *Marker {
	if bug == "" {
		return nil
	}
	return &Marker{Member: Member{Bug: bug}, Reported: Progress{Floor: issue.Created.Truncate(time.Second)}}
}

// firstBug returns the first bug that one account's receipts name, or "".
func firstBug(posts []post, author string) string {
	for _, p := range posts {
		if p.receipt != nil && p.receipt.Bug != "" && p.author == author {
			return p.receipt.Bug
		}
	}
	return ""
}

// addBlock fills in what a trusted block tells.
func addBlock(issue *Issue, b content.Block) {
	issue.Marker, issue.Anchor = &b.Marker, b.Anchor
}

// taken reports whether anyone is assigned whom the bot did not assign.
func taken(assignees, byBot []string) bool {
	return slices.ContainsFunc(assignees, func(name string) bool { return !hasFold(byBot, name) })
}

func hasFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, s) })
}

// merged joins lists, without empty entries and without repeats in any case.
func merged(lists ...[]string) []string {
	var all []string
	for _, s := range slices.Concat(lists...) {
		if s != "" && !hasFold(all, s) {
			all = append(all, s)
		}
	}
	return all
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// version digests what a list shows of an issue. A time alone would miss the
// second of two changes within its precision.
func version(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:8])
}

// compose returns the title and body of a new issue.
func compose(f content.Format, a Action, assigned []string) (title, body string, err error) {
	if title, err = f.Headline(a); err != nil {
		return "", "", refuse(err.Error(), "correct title_template")
	}
	body, err = revise(f, "", a, assigned)
	return title, body, err
}

// revise returns body with the block that a asks for.
func revise(f content.Format, body string, a Action, assigned []string) (string, error) {
	body, err := f.Body(body, a.Marker, a.Report, assigned)
	if err != nil {
		return "", refuse(err.Error(), "shorten the issue's text, or correct body_template")
	}
	return body, nil
}

// replacePost saves n in place of our comment with its key, or as a new one.
func replacePost(f content.Format, posts []post, n *Note, save func(post) error) error {
	var p post
	if i := findPost(posts, n); i >= 0 {
		p = posts[i]
	}
	text := f.Note(*n)
	if p.text == text {
		return nil
	}
	p.text = text
	return save(p)
}

// scrubIssue returns the title and body that redact makes of an issue of ours,
// each empty if it stays as it is.
func scrubIssue(f content.Format, issue Issue, body string, b content.Block, redact func(string) string) (newTitle, newBody string) {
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
