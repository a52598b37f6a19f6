package fingerprint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/group"
)

const (
	relatedThreshold = 0.6
	maxRelated       = 3
)

// Related maps the ID of each anchor that has look-alikes to the IDs of up to
// three, the most alike first. They are for a person to judge: the same cause
// in another component, say, or two bugs that were filed apart.
func Related(anchors []Signature) map[string][]string {
	var g Grouper
	all := slices.DeleteFunc(g.entries(anchors), func(e *entry) bool { return e.Ignored })
	var index group.Index
	for _, e := range all {
		// A vague cause is like every other, unless they have a subject in common.
		if !e.Vague {
			e.features = g.vocabulary.Features("", e.text)
		}
		index.Add(e.features)
	}
	type match struct {
		id         string
		similarity float64
	}
	related := map[string][]string{}
	for _, e := range all {
		var matches []match
		for _, i := range index.Near(e.features) {
			if similarity, _ := group.Compare(e.text, all[i].text); similarity >= relatedThreshold && all[i].ID != e.ID {
				matches = append(matches, match{all[i].ID, similarity})
			}
		}
		slices.SortFunc(matches, func(a, b match) int {
			return cmp.Or(cmp.Compare(b.similarity, a.similarity), strings.Compare(a.id, b.id))
		})
		for _, m := range matches[:min(len(matches), maxRelated)] {
			related[e.ID] = append(related[e.ID], m.id)
		}
	}
	return related
}

// Likeness returns the share of their words and frames that two signatures'
// texts have in common, from 0 to 1. It does not say whether they are one bug,
// since a single word can tell two apart: [Group] does.
func Likeness(a, b Signature) float64 {
	if a.Text == b.Text {
		return 1
	}
	similarity, _ := group.Compare(group.Parse(a.Text), group.Parse(b.Text))
	return similarity
}
