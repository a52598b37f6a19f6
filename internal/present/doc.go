// Package present words what people read about bugs, from typed values.
//
// Each fact has one wording here, which the terminal, issues, slash commands
// and the page share. Callers choose and lay out the sentences, and never
// inspect them, so rewording one changes no behaviour.
package present
