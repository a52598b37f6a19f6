package server

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
)

// How many of each thing a bug's page lists.
const (
	runsAPage       = 20
	shownSignatures = 100
	shownEvents     = 50
)

type bugPage struct {
	*service.Detail
	Excerpt []piece
	Heat    service.Heat
	Seen    []model.Sighting
	Pager   pager
	// Variants holds its signatures, the anchor first.
	Variants []model.Variant
	Anchor   string
	History  []event
	// Head is the title of the bug that it is folded under.
	Head string
	// Others are offered to merge it into.
	Others   []model.Relation
	Trackers []string
}

// findBug returns the id of the bug that the address names.
func (v *visit) findBug() (string, error) {
	id, err := v.shown.Find(v.r.PathValue("id"))
	if err != nil {
		return "", refuse(http.StatusNotFound, "%v", err)
	}
	return id, nil
}

func (v *visit) bug() error {
	id, err := v.findBug()
	if err != nil {
		return err
	}
	if id != v.r.PathValue("id") {
		return v.redirect("/bugs/" + id)
	}
	tools, err := v.app.Tools()
	if err != nil {
		return err
	}
	s := v.shown
	p := bugPage{Heat: s.Heat(id), Variants: window(s.AllVariants(id), 0, shownSignatures), Anchor: s.Anchor(id), Trackers: tools.Policy.Trackers}
	if p.Detail, err = s.Detail(v.r.Context(), id); err != nil {
		return err
	}
	_, total := s.SomeSightings(id, 0, 0)
	if p.Pager, err = v.paginate(total, runsAPage); err != nil {
		return err
	}
	p.Seen, _ = s.SomeSightings(id, p.Pager.skip, runsAPage)
	p.Excerpt = marked(tools.Fingerprinter, p.Report.Sample.Failure)
	p.History, p.Others = history(p.Decisions, p.Writes), s.mergeTargets(p.Detail)
	if p.FoldedUnder != "" {
		p.Head = s.title(p.FoldedUnder)
	}
	return v.render(http.StatusOK, "bug", p.Title, p)
}

// mergeTargets suggests the bugs that resemble this one, and then those with the highest impact.
func (s *snapshot) mergeTargets(d *service.Detail) []model.Relation {
	targets := slices.Concat(d.Report.Related, d.Report.Folded)
	for _, r := range window(s.rows, 0, pageSize) {
		if r.ID != d.ID && !slices.ContainsFunc(targets, func(t model.Relation) bool { return t.Bug == r.ID }) {
			targets = append(targets, model.Relation{Bug: r.ID, Title: r.Title})
		}
	}
	return targets
}

// A piece is a part of an excerpt. As is set where it is volatile, to what stands for it in the signature.
type piece struct{ Text, As string }

func marked(f *fingerprint.Fingerprinter, failure fingerprint.Failure) []piece {
	// Old excerpts are dropped, and a rule may be newer than this one.
	text := f.Redact(cmp.Or(failure.Excerpt, failure.Cause, failure.Message))
	var pieces []piece
	done := 0
	for _, span := range f.Volatile(text) {
		pieces = append(pieces, piece{Text: text[done:span.Start]}, piece{text[span.Start:span.End], span.As})
		done = span.End
	}
	if done < len(text) {
		pieces = append(pieces, piece{Text: text[done:]})
	}
	return pieces
}
