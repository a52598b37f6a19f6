package history

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"sync"

	"github.com/dejabug/dejabug/internal/model"
)

// An InTest is a signature as one test has it.
type InTest struct{ Signature, Test string }

// TestSignature is the signature of a pinned bug's failures in a test that was split off it.
// Trackers hold it, so it must never change.
func TestSignature(bug, test string) string {
	sum := sha256.Sum256([]byte("test\x00" + bug + "\x00" + test))
	return hex.EncodeToString(sum[:8])
}

// Subjects returns the tests or components that have had the signature.
func (s *Signature) Subjects() []string {
	return append(slices.Sorted(maps.Keys(s.subjects)), s.Example.Subject)
}

// HasOnly reports whether all of the signature's failures have this subject.
func (s *Signature) HasOnly(subject string) bool {
	return s.subjects == nil && s.Example.Subject == subject
}

// addSubject keeps those other than the example's, so that most signatures need no set.
func (s *Signature) addSubject(subject string) {
	if subject == s.Example.Subject {
		return
	}
	if s.subjects == nil {
		s.subjects = map[string]struct{}{}
	}
	s.subjects[subject] = struct{}{}
}

// A variant caches the last result of [History.WithTestsApart].
type variant struct {
	mu      sync.Mutex
	apart   map[InTest]string
	history *History
	// copied counts the runs that it has taken, in the order in which they were added.
	copied int
}

// WithTestsApart returns a history in which the failures of some tests have signatures of their own.
func (h *History) WithTestsApart(apart map[InTest]string) *History {
	if len(apart) == 0 {
		return h
	}
	v := &h.variant
	v.mu.Lock()
	defer v.mu.Unlock()
	if !maps.Equal(apart, v.apart) {
		v.apart, v.history, v.copied = apart, New(model.Facts{}, h.until, h.policy), 0
		v.history.Later = h.Later
	}
	for ; v.copied < len(h.added); v.copied++ {
		v.history.addCopy(h.added[v.copied], h, apart)
	}
	return v.history
}

func (h *History) addCopy(r *Run, from *History, apart map[InTest]string) {
	hits := make([]model.Hit, len(r.Hits))
	for i, hit := range r.Hits {
		hits[i] = *hit.Hit
		known := from.Signatures[hit.Signature].Known
		id, isApart := apart[InTest{hit.Signature, hit.Subject}]
		if isApart {
			hits[i].Signature, known.Signature.ID, known.Example.Signature = id, id, id
		}
		if h.Signatures[hits[i].Signature] == nil {
			// The example must not be of a test that has left.
			if _, left := apart[InTest{hit.Signature, known.Example.Subject}]; left || isApart {
				known.Example.Subject = hit.Subject
			}
			h.Signatures[hits[i].Signature] = &Signature{Known: known, OfTest: isApart}
		}
	}
	if copied := h.add(r.Run, hits, nil); r.Textless != nil {
		h.addTextless(copied)
	}
}
