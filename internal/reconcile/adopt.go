package reconcile

import (
	"context"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage"
)

const (
	// An issue that pastes a whole log is about its first few failures, not about every error in it.
	quotedFailures = 3
	// In a quote this short, each line may be a message that was cut out of its block.
	shortQuote = 5
)

// quotes holds the signatures that people's open issues quote.
type quotes struct {
	// issues holds the oldest first, and signatures what each of them quotes.
	issues     []model.Issue
	signatures [][]fingerprint.Signature
	// bugOf maps those signatures to bugs as plan sees them.
	plan  *triage.Plan
	bugOf map[string]string
}

// adopt links a bug that is about to be filed to a person's issue that quotes it, and reports whether there is one.
func (s *Session) adopt(ctx context.Context, t *target, plan *triage.Plan, bug string) (bool, error) {
	if !s.Policy.Adopt {
		return false, nil
	}
	if t.quoted == nil {
		issues, err := t.Tracker.Candidates(ctx)
		if err != nil {
			return false, s.failed(ctx, t, err)
		}
		slices.SortStableFunc(issues, func(a, b model.Issue) int { return a.Created.Compare(b.Created) })
		t.quoted = &quotes{issues: issues}
		for _, issue := range issues {
			t.quoted.signatures = append(t.quoted.signatures, quoted(s.Fingerprinter, issue.Quotes))
		}
	}
	q := t.quoted
	if q.plan != plan {
		q.plan, q.bugOf = plan, plan.Identity.Match(slices.Concat(q.signatures...))
	}
	for i, candidate := range q.issues {
		quotesIt := slices.ContainsFunc(q.signatures[i], func(sig fingerprint.Signature) bool { return q.bugOf[sig.ID] == bug })
		// A link that was made before and is not in force was undone by a person.
		if !quotesIt || slices.ContainsFunc(s.records.Decisions, func(d model.Decision) bool {
			return d.Type == model.Link && d.Bug == bug && d.Tracker == t.Name && d.Issue == candidate.ID
		}) {
			continue
		}
		issue, err := s.read(ctx, t, candidate.ID)
		if err != nil {
			return false, err
		}
		if issue.Closed || !issue.Gone.IsZero() || issue.Marker != nil {
			continue
		}
		link := model.Decision{Type: model.Link, Bug: bug, Tracker: t.Name, Issue: issue.ID, Author: model.BotAuthor, At: s.Clock()}
		return true, s.commit(ctx, model.Change{Bugs: plan.Identity.Pin(bug), Decisions: []model.Decision{link}})
	}
	return false, nil
}

// quoted signs the failures in an issue's code blocks.
func quoted(f *fingerprint.Fingerprinter, blocks []string) []fingerprint.Signature {
	var signatures []fingerprint.Signature
	for _, block := range blocks {
		// A block that cannot be read quotes no failure.
		log, _ := f.Read(strings.NewReader(block + "\n"))
		for _, failure := range log.Failures[:min(len(log.Failures), quotedFailures)] {
			signatures = append(signatures, f.Sign(failure))
		}
		if lines := strings.Split(strings.TrimSpace(block), "\n"); len(lines) <= shortQuote {
			for _, line := range lines {
				if s := f.Sign(fingerprint.Failure{Kind: fingerprint.KindError, Cause: f.Redact(strings.TrimSpace(line))}); !s.Vague {
					signatures = append(signatures, s)
				}
			}
		}
	}
	return signatures
}
