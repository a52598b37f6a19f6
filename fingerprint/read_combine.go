package fingerprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// A Placed is a failure and the log that it is from.
type Placed struct {
	Failure
	// Log is an index into the logs that were combined.
	Log int
}

// Combine ranks the failures in all the files of one run, the likeliest cause
// first. A failure that several files show is given once, and a test that is in
// both a log and a report is given as the report has it. Where a report of
// ci-operator says which step failed first, the other steps' failures are left out.
func Combine(logs []Log) []Placed {
	logs = firstStepOnly(logs)
	reported := testIndex{byWord: map[string][][]string{}, signatures: map[string]bool{}}
	for _, log := range logs {
		for _, failure := range log.Failures {
			if log.Report {
				reported.add(failure)
			}
		}
	}
	type identity struct{ subject, signature string }
	type ranked struct {
		Placed
		rank int
	}
	total := 0
	for _, log := range logs {
		total += len(log.Failures)
	}
	all := make([]ranked, 0, total)
	firstIn := map[identity]int{}
	for i, log := range logs {
		worst := 0 // a file's own order stands
		for _, failure := range log.Failures {
			id := identity{failure.Subject, failure.Signature}
			if first, seen := firstIn[id]; seen && first != i || !log.Report && reported.has(failure) {
				continue
			}
			firstIn[id], worst = i, max(worst, rank(failure))
			all = append(all, ranked{Placed{failure, i}, worst})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	placed := make([]Placed, len(all))
	for i, r := range all {
		placed[i] = r.Placed
	}
	return placed
}

// rank orders failures by how likely they are to have failed a run, the likeliest lowest.
func rank(f Failure) int {
	switch {
	case f.Flaky:
		return 4
	case f.Kind == KindTest || f.Kind == KindCrash:
		return 0
	case f.Kind == KindBuild:
		return 1
	case f.Kind == KindEvent:
		return 2
	}
	return 3
}

// A testIndex finds a report's test by the name that a console gave it, which
// may lack its package or class, or put the parts in another order.
type testIndex struct {
	byWord     map[string][][]string // the sorted words of each name that has the word
	signatures map[string]bool
}

func (x *testIndex) add(f Failure) {
	x.signatures[f.Signature] = true
	name := nameWords(f.Subject)
	for _, word := range name {
		x.byWord[word] = append(x.byWord[word], name)
	}
}

func (x *testIndex) has(f Failure) bool {
	name := nameWords(f.Subject)
	if len(name) == 0 || f.Kind != KindTest && f.Kind != KindCrash {
		return x.signatures[f.Signature]
	}
	rarest := slices.MinFunc(name, func(a, b string) int { return cmp.Compare(x.rarity(a), x.rarity(b)) })
	for _, other := range x.byWord[rarest] {
		// A word that no report has may be a package's; the test's own name must be there.
		if within(name, other) || within(other, name) && slices.Contains(other, lastWord(f.Subject)) {
			return true
		}
	}
	return false
}

// rarity is how many names have the word, with none counting as most.
func (x *testIndex) rarity(word string) uint { return uint(len(x.byWord[word]) - 1) }

func splitName(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func nameWords(name string) []string {
	return slices.Compact(slices.Sorted(slices.Values(splitName(name))))
}

func lastWord(name string) string {
	words := splitName(name)
	return words[len(words)-1]
}

// within reports whether each of the sorted words of a is in b.
func within(a, b []string) bool {
	return !slices.ContainsFunc(a, func(word string) bool {
		_, found := slices.BinarySearch(b, word)
		return !found
	})
}

// An archive gathers the files within one file, which are taken as one run's.
type archive struct {
	logs    []Log
	kept    int
	noise   int
	asides  int
	dropped int
}

// maxArchiveFailures bounds the failures, and the noise, held for one archive.
const maxArchiveFailures = 5 * scan.MaxFailures

func (a *archive) add(member string, log Log) {
	if member != "" {
		room := max(maxArchiveFailures-a.kept, 0)
		a.dropped += max(len(log.Failures)-room, 0)
		if len(log.Failures) > room {
			log.Failures, log.Runs = slices.Clone(log.Failures[:room]), nil
		}
		if a.noise += len(log.Noise) + len(log.Ignored); a.noise > maxArchiveFailures {
			if len(log.Ignored) > 0 {
				log.ledger.addGap(scan.Unlisted, 0, "there are too many failures to keep")
			}
			log.Noise, log.Ignored = nil, nil
		}
		if a.asides += len(log.ledger.asides); a.asides > maxArchiveFailures && len(log.ledger.asides) > 0 {
			log.ledger.asides = nil
			log.ledger.addGap(scan.Other, 0, tooManyAsides)
		}
		a.kept += len(log.Failures)
		lists := [][]Failure{log.Failures, log.Noise, log.Ignored}
		for _, run := range log.Runs {
			lists = append(lists, run.Failures)
		}
		for _, list := range lists {
			for i := range list {
				list[i].Member = member
			}
		}
		for i, warning := range log.Warnings {
			log.Warnings[i] = member + ": " + warning
		}
	}
	log.Name = member
	a.logs = append(a.logs, log)
}

// log returns what the files say together.
func (a *archive) log() Log {
	if len(a.logs) == 0 {
		return Log{Warnings: []string{"the archive holds no log or report"}}
	}
	all := a.logs[0]
	if len(a.logs) > 1 {
		all = a.merged()
		all.members = a.logs
	}
	if a.dropped > 0 {
		all.ledger.addGap(scan.Unlisted, 0, "there are too many failures to keep")
		all.Warnings = append(all.Warnings,
			fmt.Sprintf("%d more failures were left out: the limit is %d an archive", a.dropped, maxArchiveFailures))
	}
	return all
}

func (a *archive) merged() Log {
	all := Log{Report: true}
	runnerPassed, reportsPassed := false, true
	for _, log := range a.logs {
		all.Report = all.Report && log.Report
		all.Failed, all.TimedOut = all.Failed || log.Failed, all.TimedOut || log.TimedOut
		runnerPassed = runnerPassed || log.Passed && !log.Report
		reportsPassed = reportsPassed && log.Passed
		all.Noise, all.Ignored = append(all.Noise, log.Noise...), append(all.Ignored, log.Ignored...)
		all.Runs = append(all.Runs, log.Runs...)
		all.Warnings = append(all.Warnings, log.Warnings...)
		all.Date = cmp.Or(all.Date, log.Date)
		if prefer(log.First, all.First, log.First.Time.Before(all.First.Time)) {
			all.First = log.First
		}
		if prefer(log.Last, all.Last, log.Last.Time.After(all.Last.Time)) {
			all.Last = log.Last
		}
	}
	for _, placed := range Combine(a.logs) {
		all.Failures = append(all.Failures, placed.Failure)
	}
	// GitHub's archive has each step's log, with no verdict, beside the job's. Their errors are the job's noise.
	inPassing := map[string]bool{}
	for _, log := range a.logs {
		for _, failure := range log.Noise {
			inPassing[failure.Signature] = inPassing[failure.Signature] || log.Passed
		}
	}
	unexplained := func(f Failure) bool { return !f.Flaky && !inPassing[f.Signature] }
	if (runnerPassed || reportsPassed) && !all.Failed && !slices.ContainsFunc(all.Failures, unexplained) {
		all.Passed = true
		all.Failures = slices.DeleteFunc(all.Failures, func(f Failure) bool { return !f.Flaky })
	}
	return all
}

// prefer reports whether a stamp should take the place of the one held. One with a year beats one without.
func prefer(stamp, held Stamp, further bool) bool {
	if stamp.Time.IsZero() || held.Time.IsZero() {
		return !stamp.Time.IsZero()
	}
	if stamp.NoYear != held.NoYear {
		return held.NoYear
	}
	return further
}
