package remote

import (
	"cmp"
	"context"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/backend"
	"github.com/dejabug/dejabug/trackers/internal/content"
)

// An Entry is an issue with the text that the bot edits. A backend embeds it in its own type.
type Entry struct {
	model.Issue

	Body string
	// Block is the bot's part of Body, if the issue has a trusted marker.
	Block content.Block
}

func (e *Entry) entry() *Entry { return e }

type issue interface{ entry() *Entry }

// An API is the requests from which an [Editor] builds its writes. T is the backend's issue.
type API[T issue] interface {
	// Fetch reads an issue without its comments.
	Fetch(ctx context.Context, ref string) (T, error)
	// Posts reads an issue's comments, with the receipts of ours.
	Posts(ctx context.Context, issue T) ([]backend.Post, error)
	// SavePost adds a comment, or replaces it if it has an ID.
	SavePost(ctx context.Context, issue T, p backend.Post) error
	// SaveText replaces the title and body, each unless it is empty.
	SaveText(ctx context.Context, issue T, title, body string) (model.Issue, error)
}

// An Editor implements the methods of [backend.Backend] that change an existing issue's text.
type Editor[T issue] struct {
	api    API[T]
	format content.Format
}

// NewEditor returns an Editor for a backend to embed.
func NewEditor[T issue](api API[T], f content.Format) Editor[T] { return Editor[T]{api, f} }

// Thread reads an issue and its comments.
func (e Editor[T]) Thread(ctx context.Context, ref string) (issue T, posts []backend.Post, err error) {
	if issue, err = e.api.Fetch(ctx, ref); err == nil {
		posts, err = e.api.Posts(ctx, issue)
	}
	return issue, posts, err
}

// Update replaces the bot's block, unless it is up to date.
func (e Editor[T]) Update(ctx context.Context, a model.Action) (model.Issue, error) {
	issue, err := e.api.Fetch(ctx, a.Issue)
	if err != nil {
		return model.Issue{}, err
	}
	i := issue.entry()
	if i.Marker == nil {
		return model.Issue{}, backend.NotOurs()
	}
	body, err := backend.Revise(e.format, i.Body, a, nil)
	if err != nil || body == i.Body {
		return i.Issue, err
	}
	i.Marker = cmp.Or(a.Marker, i.Marker)
	return e.api.SaveText(ctx, issue, "", body)
}

// Comment adds a comment. Reading first finds a moved issue, which a write would not follow.
func (e Editor[T]) Comment(ctx context.Context, a model.Action) (model.Issue, error) {
	issue, err := e.api.Fetch(ctx, a.Issue)
	if err != nil {
		return model.Issue{}, err
	}
	return issue.entry().Issue, e.api.SavePost(ctx, issue, backend.Post{Text: e.format.Note(*a.Note)})
}

// EditComment replaces our comment that has the note's key, or adds one.
func (e Editor[T]) EditComment(ctx context.Context, a model.Action) (model.Issue, error) {
	issue, posts, err := e.Thread(ctx, a.Issue)
	if err != nil {
		return model.Issue{}, err
	}
	var p backend.Post
	if i := backend.FindPost(posts, a.Note); i >= 0 {
		p = posts[i]
	}
	if text := e.format.Note(*a.Note); text != p.Text {
		p.Text = text
		err = e.api.SavePost(ctx, issue, p)
	}
	return issue.entry().Issue, err
}

// Scrub saves each piece of our text that redact changes.
func (e Editor[T]) Scrub(ctx context.Context, id string, redact func(string) string) (changed bool, err error) {
	issue, posts, err := e.Thread(ctx, id)
	if err != nil {
		return false, err
	}
	i := issue.entry()
	if title, body := backend.ScrubIssue(e.format, i.Issue, i.Body, i.Block, redact); title != "" || body != "" {
		if _, err := e.api.SaveText(ctx, issue, title, body); err != nil {
			return false, err
		}
		changed = true
	}
	for _, p := range posts {
		if p.Receipt == nil {
			continue
		}
		if clean := e.format.Scrub(p.Text, redact); clean != p.Text {
			p.Text = clean
			if err := e.api.SavePost(ctx, issue, p); err != nil {
				return changed, err
			}
			changed = true
		}
	}
	return changed, nil
}
