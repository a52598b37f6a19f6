package humanize

import (
	"testing"
	"time"
)

func TestFormats(t *testing.T) {
	now := time.Date(2026, 3, 4, 12, 0, 0, 0, time.FixedZone("", 3600))
	for _, c := range []struct{ got, want string }{
		{Count(1, "run"), "1 run"},
		{Count(0, "run"), "0 runs"},
		{Count(1002003, "run"), "1,002,003 runs"},
		{Percent(0), "0%"},
		{Percent(0.0001), "under 0.1%"},
		{Percent(0.075), "7.5%"},
		{Percent(0.9999), "over 99.9%"},
		{Percent(1), "100%"},
		{PercentOf(0, 0), "0%"},
		{Rate(3, 40), "3 of 40 runs (7.5%)"},
		{Rate(3, 0), "3 runs"},
		{Date(now), "2026-03-04 11:00 UTC"},
		{Minute(now), "2026-03-04 11:00"},
		{Day(now), "4 Mar"},
		{Size(64 << 10), "64 KiB"},
		{Size(16 << 20), "16 MiB"},
		{Duration(0), "0 minutes"},
		{Duration(90 * time.Minute), "90 minutes"},
		{Duration(60 * time.Hour), "60 hours"},
		{Duration(7*day + time.Second), "7 days"},
		{Ago(now, time.Time{}), "never"},
		{Ago(now, now.Add(-47*time.Hour)), "47 hours ago"},
		{Ago(now, now.Add(day)), "2026-03-05"},
		{Sentence(""), ""},
		{Sentence("it is filed"), "It is filed."},
		{Sentence("state.db is locked."), "state.db is locked."},
		{Truncate("äöü", 3), "äöü"},
		{Truncate("äöüß", 3), "äö…"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
