package model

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
	// Code shows the span in a fixed-width font.
	Code bool `json:"code,omitempty"`
	// Log marks text that comes from a log, which links-only mode leaves out.
	Log bool `json:"log,omitempty"`
}
