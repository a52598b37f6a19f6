package triage

import (
	"fmt"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// Each comment's key begins with one of these. Trackers hold them, so they must never change.
const (
	newsKey     = "news"
	linkKey     = "link"
	quietKey    = "quiet"
	twinKey     = "twin"
	partedKey   = "parted"
	reopenKey   = "reopen"
	backKey     = "back"
	backportKey = "backport"
	heldKey     = "held"
)

var plannedKeys = []string{newsKey, linkKey, quietKey, twinKey, partedKey, reopenKey, backKey, backportKey, heldKey}

// A comment lists this many runs.
const listedRuns = 5

func text(format string, args ...any) model.Span {
	return model.Span{Text: fmt.Sprintf(format, args...)}
}

// note starts a comment whose key is unique to its sort and to what it is about.
func (p *Plan) note(b *bug, sort, about string, line ...model.Span) *model.Note {
	return &model.Note{
		Receipt:    model.Receipt{Key: sort + "-" + digest(about), Bug: b.id, At: p.in.Now.Truncate(time.Second).UTC()},
		Paragraphs: []model.Line{line},
	}
}

// listing adds the newest of some runs to a comment.
func listing(n *model.Note, hits []*hit) *model.Note {
	for _, h := range slices.Backward(hits[max(0, len(hits)-listedRuns):]) {
		line := model.Line{{Text: h.run.Name, URL: h.run.URL, Code: h.run.URL == ""}, text(", %s", date(h.run.Started))}
		if h.run.Job != "" {
			line = append(line, text(", "), model.Span{Text: h.run.Job, Code: true})
		}
		if h.run.Change != "" {
			line = append(line, text(", pull request "), model.Span{Text: h.run.Change, Code: true})
		} else if h.run.Branch != "" {
			line = append(line, text(" on "), model.Span{Text: h.run.Branch, Code: true})
		}
		n.Items = append(n.Items, line)
	}
	if more := len(hits) - listedRuns; more > 0 {
		n.Items = append(n.Items, model.Line{text("and %d more", more)})
	}
	return n
}

// announcing makes a comment record that all of the bug's runs so far are told of.
func announcing(n *model.Note, b *bug) *model.Note {
	n.Receipt.Reported = progress(b.seen)
	return n
}

func hashes(hits []*hit) string {
	all := make([]string, len(hits))
	for i, h := range hits {
		all[i] = h.run.hash
	}
	return digest(all...)
}

// total says how often the bug struck in the window.
func (p *Plan) total(b *bug) string {
	if share, runs, ok := p.rate(b.seen); ok {
		return fmt.Sprintf("%d of %s (%s)%s", len(b.seen), count(runs, "run"), percent(share), p.inWindow())
	}
	return count(len(b.seen), "run") + p.inWindow()
}

func (p *Plan) newsNote(b *bug, fresh []*hit) *model.Note {
	n := p.note(b, newsKey, hashes(fresh), text("Still failing: %s. That makes %s.", count(len(fresh), "new run"), p.total(b)))
	return announcing(listing(n, fresh), b)
}

// linkNote has the same key for every bug, so that a person's issue gets one comment whatever becomes of the bug's id.
func (p *Plan) linkNote(b *bug) *model.Note {
	n := p.note(b, linkKey, "", text("CI shows this failure too: "), model.Span{Text: p.title(b), Code: true, Log: true})
	n.Paragraphs = append(n.Paragraphs, model.Line{
		text("It hit %s. dejabug takes this issue to stand for bug ", p.total(b)), {Text: b.id, Code: true},
		text(", and will not edit it, close it or comment again."),
	})
	return listing(n, b.seen)
}

func (p *Plan) quietNote(b *bug, why string) *model.Note {
	n := p.note(b, quietKey, b.all[len(b.all)-1].run.hash, text("Closing: %s.", why))
	if p.policy.Reopen {
		n.Paragraphs = append(n.Paragraphs, model.Line{text("dejabug will say so if it comes back.")})
	}
	return n
}

func (p *Plan) twinNote(b *bug) *model.Note {
	return p.note(b, twinKey, b.issue.Tracker+" "+b.issue.ID,
		text("Closing as a duplicate: the same bug is tracked in "), model.Span{Text: b.issue.Key, URL: b.issue.URL}, text("."))
}

func (p *Plan) partedNote(b *bug) *model.Note {
	return p.note(b, partedKey, closeTime(b), text("Reopening: the decision that made this a duplicate was undone."))
}

func (p *Plan) reopenNote(b *bug, back []*hit) *model.Note {
	n := p.note(b, reopenKey, closeTime(b)+hashes(back),
		text("Reopening: it hit %s that started after this was closed on %s.", count(len(back), "run"), date(b.issue.ClosedAt)))
	return announcing(listing(n, back), b)
}

// backNote stands in for a reopen that is switched off or was refused. It
// leaves the runs unannounced, so that they still reopen the issue once that is possible.
func (p *Plan) backNote(b *bug, back []*hit) *model.Note {
	return listing(p.note(b, backKey, closeTime(b),
		text("This is failing again: it hit %s that started after the close. dejabug has not reopened the issue, and says this only once.",
			count(len(back), "run"))), back)
}

func (p *Plan) backportNote(b *bug, branch string, hits []*hit) *model.Note {
	return listing(p.note(b, backportKey, branch, text("This fails on "), model.Span{Text: branch, Code: true},
		text(", which is not known to have the fix. It may need a backport. The issue stays closed.")), hits)
}

func (p *Plan) heldNote(b *bug, why string) *model.Note {
	return p.note(b, heldKey, closeTime(b), text("The fix held: %s.", why))
}

func closeTime(b *bug) string { return fmt.Sprint(b.issue.ClosedAt.Unix()) }
