package identity

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// Title names the bug. It stays as it was when the bug was pinned. Where another
// bug's open issue has the same title, the start of the id tells the two apart.
func (b *Bug) Title() string {
	title := b.plainTitle()
	if b.Issue != nil && strings.HasSuffix(b.Issue.Title, b.titleSuffix()) ||
		b.Issue == nil && (b.titleTaken || b.set.openTitles()[title]) {
		return title + b.titleSuffix()
	}
	return title
}

func (b *Bug) titleSuffix() string { return " (" + b.ID[:min(len(b.ID), 6)] + ")" }

// ClaimTitle is for a bug that is about to be filed. Another with its title that is filed after it gets a suffix.
func (b *Bug) ClaimTitle(claimed map[string]bool) {
	b.titleTaken, claimed[b.plainTitle()] = claimed[b.plainTitle()], true
}

func (b *Bug) plainTitle() string {
	switch {
	case len(b.Pinned) > 0 && b.Pinned[0].example.Kind != "":
		return b.set.Title(b.Pinned[0].example, nil)
	case b.Anchor.Example.Kind != "":
		return b.set.Title(b.example(), nil)
	case b.Issue != nil:
		return b.Issue.Title
	}
	return "Bug " + b.ID
}

// example returns the failure that the bug's title is drawn from.
func (b *Bug) example() fingerprint.Failure {
	example := b.Anchor.Example
	if s := b.Anchor.Signature; s.Subject != "" || s.Rule != "" { // The subject is part of what identifies it, or may be.
		return example
	}
	if !slices.ContainsFunc(b.Signatures, func(s *history.Signature) bool { return !s.HasOnly(example.Subject) }) {
		return example
	}
	return withSubject(example, order.ByCount(b.Subjects(b.All)))
}

func (bugs *Bugs) titlesOfOpenIssues() map[string]bool {
	titles := map[string]bool{}
	for _, b := range bugs.List {
		if b.Issue != nil && IsOpen(b.Issue) {
			titles[b.Issue.Title], titles[b.plainTitle()] = true, true
		}
	}
	return titles
}

// Title names a failure that hits these subjects. Titles are expensive, so they are cached.
func (bugs *Bugs) Title(example fingerprint.Failure, subjects []string) string {
	return bugs.resolver.titles.Get(withSubject(example, subjects), bugs.resolver.f.Title)
}

// withSubject gives a bug's example the subject that its title should name, out of those it hits most often.
func withSubject(example fingerprint.Failure, subjects []string) fingerprint.Failure {
	// Among this many subjects, naming one would send the issue to the wrong people.
	const many = 4
	switch {
	case len(subjects) >= many:
		example.Subject = ""
	case len(subjects) > 0:
		example.Subject = subjects[0]
	}
	return example
}
