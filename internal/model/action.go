package model

import "time"

// An ActionType is a sort of write to a tracker.
type ActionType string

// The writes that the bot makes. Each is one change in the tracker.
const (
	Create     ActionType = "create"
	AddComment ActionType = "comment"
	Update     ActionType = "update"
	Reopen     ActionType = "reopen"
	Close      ActionType = "close"
)

// An Action is a write that we owe a tracker.
type Action struct {
	// Key is the same whenever the same write is planned.
	Key     string     `json:"key"`
	Type    ActionType `json:"type"`
	Bug     string     `json:"bug"`
	Title   string     `json:"title"`
	Tracker string     `json:"tracker"`
	// Issue is the ID of the issue to write to, empty for a create.
	Issue string `json:"issue,omitempty"`
	// Reason states the rule and the numbers behind the action.
	Reason string `json:"reason"`
	// At is the policy's clock.
	At time.Time `json:"at"`

	// Marker and Report make up the bot's part of the body, for a create or update.
	Marker *Marker `json:"marker,omitempty"`
	Report *Report `json:"report,omitempty"`
	// Placement adds to the tracker's own settings, for a create.
	Placement Placement `json:"placement,omitzero"`
	// Note is the text of a comment. On a reopen or close it is the comment
	// that follows as an action of its own.
	Note *Note `json:"note,omitempty"`
	// CloseAs and DuplicateOf, an issue's ID, are for a close.
	CloseAs     CloseReason `json:"close_as,omitempty"`
	DuplicateOf string      `json:"duplicate_of,omitempty"`
}

// A Placement says whose a new issue is.
type Placement struct {
	Labels    []string `json:"labels,omitempty"`
	Assignees []string `json:"assignees,omitempty"`
	Component string   `json:"component,omitempty"`
}

// A Note is a comment, free of any tracker's markup.
type Note struct {
	Receipt Receipt `json:"receipt"`
	// Paragraphs come first, then Items as a list, then Quote as a block of log text.
	Paragraphs []Line `json:"paragraphs"`
	Items      []Line `json:"items,omitempty"`
	Quote      string `json:"quote,omitempty"`
}

// A Line is running text.
type Line []Span

// A Span is a piece of a line. Whatever its text holds, it stays text.
type Span struct {
	Text string `json:"text"`
	// URL makes the span a link, if it is a web address or a local issue's path.
	URL string `json:"url,omitempty"`
	// Code sets the span in a fixed-width font.
	Code bool `json:"code,omitempty"`
	// Log marks text that comes from a log, which links-only mode leaves out.
	Log bool `json:"log,omitempty"`
}
