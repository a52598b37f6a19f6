package trackers_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dejabug/dejabug/internal/testkit/trackertest"
	"github.com/dejabug/dejabug/trackers"
)

func TestDamagedMarkerIsRepaired(t *testing.T) {
	each(t, all, func(r *rig) {
		id := r.file("b1")
		body := r.Issue(id).Body
		for old, damaged := range map[string]string{"floor=": "floor=x", "sigs=": "sigs=%", " bug=b1": "", " instance=default": "", "v1 issue": "v1 oops issue"} {
			r.Edit(id, "", strings.Replace(body, old, damaged, 1))
			r.equal("bugs without "+old, r.bugs(time.Time{}), []string{"b1"})
			r.apply(update(id, "b1", 57))
			r.equal("marker", r.get(id).Marker, create("b1").Marker)
			r.equal("blocks", strings.Count(r.Issue(id).Body, "Hit "), 1)
		}
	})
}

func TestDamagedReceipt(t *testing.T) {
	each(t, all, func(r *rig) {
		id := r.file("b1")
		r.apply(comment(id, "k1", "One."))
		r.Comment(id, trackertest.Bot, strings.NewReplacer("k1", "k2", "at=", "at=x").Replace(r.Issue(id).Comments[0].Body))
		r.equal("receipts", r.receipts(id), []string{"k1", "k2"})
	})
}

func TestLostMarkerIsStillListed(t *testing.T) {
	line := regexp.MustCompile(`.*dejabug v1 issue.*`)
	each(t, all, func(r *rig) {
		id := r.file("b1")
		r.apply(comment(id, "k", "News."))
		body := r.Issue(id).Body
		for _, edited := range []string{line.ReplaceAllString(body, ""), strings.Replace(body, "dejabug v1", "dejbug v1", 1), "In my own words."} {
			r.Edit(id, "", edited)
			r.equal("bugs", r.bugs(time.Time{}), []string{"b1"})
			r.equal("marker of the issue itself", r.get(id).Marker, (*trackers.Marker)(nil))
			r.config.Instance = "other"
			r.equal("another instance's bugs", r.bugs(time.Time{}), []string(nil))
			r.config.Instance = ""
		}
	})
}

func TestMarkerBeyondRepairStopsTheTracker(t *testing.T) {
	each(t, all, func(r *rig) {
		id := r.file("b1")
		body := r.Issue(id).Body
		if s := r.Server(); s != nil {
			s.SetLabels(id, "dejabug")
		}
		for fix, edited := range map[string]string{
			"upgrade": strings.Replace(body, "dejabug v1", "dejabug v2", 1),
			"bug=ID":  strings.NewReplacer(" bug=b1", "", ".default.b1", "").Replace(body),
		} {
			r.Edit(id, "", edited)
			_, err := r.tracker().List(r.Context(), time.Time{})
			r.contains(r.failure(err, trackers.Unavailable).Error(), r.Issue(id).Key, fix)
		}
	})
}
