package backtest

import (
	"slices"
	"time"
)

// A Difference sets one result against that of another config.
type Difference struct {
	// OnlyHere and OnlyThere hold the issues that only one of the two files.
	OnlyHere  []Issue `json:"only_here"`
	OnlyThere []Issue `json:"only_there"`
	// Moved holds those that both file, but at another time or in another tracker, and Same counts the rest.
	Moved []Move `json:"moved"`
	Same  int    `json:"same"`
}

// A Move is an issue with when and where the other config files it.
type Move struct {
	Issue
	FiledThere   time.Time `json:"filed_there"`
	TrackerThere string    `json:"tracker_there"`
}

// Compare pairs issues by a common signature, since a bug's id depends on when it was filed.
func Compare(here, there *Result) Difference {
	d := Difference{OnlyHere: []Issue{}, OnlyThere: slices.Clone(there.Issues), Moved: []Move{}}
	for _, issue := range here.Issues {
		at := slices.IndexFunc(d.OnlyThere, func(other Issue) bool {
			return slices.ContainsFunc(other.Signatures, func(s string) bool { return slices.Contains(issue.Signatures, s) })
		})
		if at < 0 {
			d.OnlyHere = append(d.OnlyHere, issue)
			continue
		}
		if other := d.OnlyThere[at]; other.Filed.Equal(issue.Filed) && other.Tracker == issue.Tracker {
			d.Same++
		} else {
			d.Moved = append(d.Moved, Move{issue, other.Filed, other.Tracker})
		}
		d.OnlyThere = slices.Delete(d.OnlyThere, at, at+1)
	}
	return d
}
