package triage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
)

const day = 24 * time.Hour

// title names a bug by its example's cause and the subjects that it hits, most often first.
func title(word func(fingerprint.Failure) string, example fingerprint.Failure, subjects []string) string {
	// Among this many subjects, naming one would send the issue to the wrong people.
	const many = 4
	switch {
	case len(subjects) >= many:
		example.Subject = ""
	case len(subjects) > 0:
		example.Subject = subjects[0]
	}
	return word(example)
}

// wordTitle remembers titles, which are dear to word and which each view of the bugs needs again.
func (p *Planner) wordTitle(example fingerprint.Failure) string {
	return p.titles.get(example, func() string { return p.f.Title(example) })
}

// byCount returns the keys that are not empty, the highest count first.
func byCount(counts map[string]int) []string {
	delete(counts, "")
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}

// count writes "1 run" or "3 runs".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// span writes a duration in its largest whole unit.
func span(d time.Duration) string {
	switch {
	case d >= 2*day || d == day:
		return count(int(d/day), "day")
	case d >= time.Hour:
		return count(int(d/time.Hour), "hour")
	}
	return count(int(d/time.Minute), "minute")
}

// inWindow returns " in 7 days", or nothing for a window so long that it stands for all time.
func (p *Plan) inWindow() string {
	if p.policy.Window > 366*day {
		return ""
	}
	return " in " + span(p.policy.Window)
}

func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func percent(share float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

// sentence turns a reason, which is a clause, into a sentence.
func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	return strings.ToUpper(clause[:1]) + clause[1:] + "."
}
