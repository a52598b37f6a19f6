package fingerprint

import "github.com/dejabug/dejabug/fingerprint/internal/group"

// Same reports whether two signatures differ in no more than hosts, paths and generated names.
// It is stricter than [Group], which also joins causes that open alike, or are long and alike as a whole.
func Same(a, b Signature) bool {
	if a.ID == b.ID {
		return true
	}
	all := new(Grouper).entries([]Signature{a, b})
	x, y := all[0], all[1]
	return x.key == y.key || x.isComparable() && y.isComparable() && x.scope == y.scope && group.Same(x.text, y.text)
}
