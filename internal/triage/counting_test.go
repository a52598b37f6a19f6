package triage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
)

var (
	cause    = saying(fingerprint.KindError, "the ledger refused the closing balance")
	followOn = saying(fingerprint.KindError, "no report was there to upload")
	harmless = saying(fingerprint.KindError, "cannot export traces: the exporter is shutting down")
)

func TestARunCountsForOneLevel(t *testing.T) {
	for name, c := range map[string]struct {
		failures []fingerprint.Failure
		want     fingerprint.Failure
	}{
		"a test, and not the errors":      {[]fingerprint.Failure{cause, broken(1), followOn}, broken(1)},
		"the likeliest error":             {[]fingerprint.Failure{cause, followOn}, cause},
		"the likeliest that is not noise": {[]fingerprint.Failure{harmless, cause, followOn}, cause},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.policy.Storms = false
			s.passEach("unit", 0, 10, harmless)
			s.failEach("unit", 10, 4, c.failures...)
			s.cycle(14)
			s.wantWritten(model.Create, 1)
			s.wantState(14, c.want, bugstate.Filed, "#1")
			s.wantState(14, followOn, bugstate.Below, "not counted: 4 runs with a failed test, a time-out or a likelier error")
		})
	}
}

func TestErrorsWithOneOpeningAreOneBug(t *testing.T) {
	const opening = "unable to copy the image from source docker://images.example.com/tools/"
	s := newStory(t)
	for i, rest := range []string{"lint: unexpected EOF", "pack: the manifest is unknown", "sign: too many layers are being written"} {
		s.fail("unit", float64(30*i), saying(fingerprint.KindError, opening+rest))
		s.fail("e2e", float64(30*i+10), saying(fingerprint.KindError, "cannot start: "+rest))
	}
	s.cycle(72)
	s.wantWritten(model.Create, 1)
	s.fail("unit", 100, saying(fingerprint.KindError, opening+"scan: permission was denied"))
	if got := s.cycle(100); len(ofType(model.AddComment, got)) != 1 {
		t.Errorf("a new ending gave %+v, want a comment", got)
	}
}

func TestADevelopersBranchCountsOnce(t *testing.T) {
	for _, c := range []struct {
		branch        string
		role          model.BranchRole
		shared, topic []string
		once          bool
	}{
		{"topic/wip", model.TopicBranch, nil, nil, true},
		{"topic/wip", model.ScheduledRun, nil, []string{"topic/*"}, false},
		{"topic/wip", "", nil, nil, false},
		{"topic/wip", "", nil, []string{"topic/*"}, true},
		{"topic/wip", "", []string{"main"}, nil, true},
		{"next", model.SharedBranch, nil, nil, false},
		{"next", model.TopicBranch, []string{"next"}, nil, false},
		{"release-4.2", model.TopicBranch, nil, nil, false},
		{"v2.x", model.TopicBranch, nil, nil, false},
		{"1234-fix-v1.2", model.TopicBranch, nil, nil, true},
		{"maintenance-page", model.TopicBranch, nil, nil, true},
	} {
		s := newStory(t)
		s.policy.SharedBranches, s.policy.TopicBranches = c.shared, c.topic
		for h := range 4 {
			r := s.fail("unit", float64(h), broken(1))
			r.Branch, r.Role = c.branch, c.role
		}
		v := s.about(4, broken(1))
		if once := v.State == bugstate.Below; once != c.once || once != strings.Contains(v.Reason, "of one developer's branch count once") {
			t.Errorf("%+v is %s: %s", c, v.State, v.Reason)
		}
	}
}

func TestADevelopersBranchReopensNothing(t *testing.T) {
	s := newStory(t)
	onTopic := func(h float64, name string) {
		r := s.fail("unit", h, broken(1))
		r.Branch, r.Role = name, model.TopicBranch
	}
	for i := range 3 {
		onTopic(float64(i), fmt.Sprint("topic", i))
	}
	s.cycle(3)
	s.records.Issues[0].Closed, s.records.Issues[0].ClosedAt = true, hour(4)
	onTopic(5, "topic0")
	onTopic(6, "another")
	if got := s.cycle(7); len(got) != 0 {
		t.Fatalf("wrote %+v, want nothing", got)
	}
	s.fail("unit", 8, broken(1))
	s.cycle(8)
	s.wantWritten(model.Reopen, 1)
}

func TestFailuresWithNoErrorText(t *testing.T) {
	lastLine := func(s *story, h int, text string) {
		s.fail("e2e", float64(h), saying(fingerprint.KindError, text))
		s.facts.Runs[len(s.facts.Runs)-1].Hits[0].Guess = true
	}
	for name, c := range map[string]struct {
		fail  func(s *story, h int)
		title string
	}{
		"time-outs":             {func(s *story, h int) { s.fail("e2e", float64(h), cause).TimedOut = true }, "e2e: the job timed out"},
		"a test that hangs":     {func(s *story, h int) { s.fail("e2e", float64(h), broken(1)).TimedOut = true }, broken(1).Subject},
		"nothing at all":        {func(s *story, h int) { s.fail("e2e", float64(h)) }, "e2e: the job fails unexplained"},
		"only noise":            {func(s *story, h int) { s.fail("e2e", float64(h), harmless) }, "e2e: the job fails unexplained"},
		"other last lines":      {func(s *story, h int) { lastLine(s, h, "copying "+broken(h).Subject) }, "e2e: the job fails unexplained"},
		"the same last line":    {func(s *story, h int) { lastLine(s, h, "seeding the catalogue") }, "seeding the catalogue"},
		"logs that were lost":   {func(s *story, h int) { s.fail("e2e", float64(h)).LogsRead = false }, ""},
		"runs that name no job": {func(s *story, h int) { s.fail("", float64(h)) }, ""},
		"few among many runs":   {func(s *story, h int) { s.passEach("e2e", -40, 20); s.fail("e2e", float64(h)) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.passEach("e2e", 0, 10, harmless)
			for h := 10; h < 14; h++ {
				c.fail(s, h)
				s.cycle(float64(h))
			}
			if c.title == "" {
				s.wantWritten(model.Create, 0)
			} else if got := s.wantWritten(model.Create, 1)[0].Title; !strings.Contains(got, c.title) {
				t.Errorf("filed %q, want %q in it", got, c.title)
			}
		})
	}
}

func TestEveryHitIsAccountedFor(t *testing.T) {
	s := newStory(t)
	s.fail("unit", 0, cause)
	s.failEach("unit", 200, 2, cause)
	s.fail("unit", 203, cause, broken(1))
	for h := range 3 {
		s.fail("unit", float64(204+h), cause).Change = "7"
	}
	want := []string{
		"Counted: 5 runs, as 3 independent; the 3 runs of 1 pull request count once for each.",
		"Not counted: 1 run with a failed test, a time-out or a likelier error.",
		"Not counted: 1 run from more than 7 days ago.",
	}
	if diff := cmp.Diff(want, s.plan(210).Report(s.about(210, cause).ID).Accounting); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnIssueKeepsItsReasonAndTitle(t *testing.T) {
	s, failure := newStory(t), saying(fingerprint.KindTest, "the ledger refused the closing balance")
	failure.Subject = "TestClose"
	s.failEach("unit", 0, 3, failure)
	s.cycle(3)
	failure.Subject = "TestAudit"
	s.failEach("unit", 100, 9, failure)
	s.cycle(110)
	filed := s.wantWritten(model.Create, 1)[0]
	r := s.plan(110).Report(filed.Bug)
	if !strings.HasPrefix(r.Why, "It hit 3 independent runs") || r.Title != filed.Title {
		t.Errorf("filed as %q; now %q, because: %s", filed.Title, r.Title, r.Why)
	}
	if !slices.Equal(r.Subjects, []string{"TestAudit", "TestClose"}) || !slices.Equal(r.SubjectHits, []int{9, 3}) {
		t.Errorf("hit %q in %v runs", r.Subjects, r.SubjectHits)
	}
}

func TestNoTwoOpenIssuesHaveOneTitle(t *testing.T) {
	s := newStory(t)
	for i, function := range []string{"Load", "Save", "Prune"} {
		crash := saying(fingerprint.KindCrash, "panic: assignment to entry in nil map")
		crash.Cause += "\nat shop/" + function + "r." + function
		s.failEach(fmt.Sprint("job", i), float64(10*(i/2)), 3, crash)
	}
	s.cycles(0, 13)
	titles := map[string]bool{}
	for _, a := range s.wantWritten(model.Create, 3) {
		if titles[a.Title] {
			t.Errorf("filed %q twice", a.Title)
		}
		titles[a.Title] = true
	}
}

func TestATestWhoseOutputIsLostJoinsItsKnownCause(t *testing.T) {
	in := func(test, message string) fingerprint.Failure {
		f := saying(fingerprint.KindTest, message)
		f.Subject = test
		return f
	}
	lost, known := in("TestSeal", "test failed"), in("TestSeal", "the vault was left open by the night shift")
	for name, c := range map[string]struct {
		inTurn []fingerprint.Failure
		want   int
	}{
		"the cause first":  {[]fingerprint.Failure{known, lost}, 1},
		"the cause second": {[]fingerprint.Failure{lost, known}, 1},
		"a second cause":   {[]fingerprint.Failure{lost, known, in("TestSeal", "no key was found under the doormat")}, 2},
		"another test":     {[]fingerprint.Failure{known, in("TestOpen", "test failed")}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			for i, f := range c.inTurn {
				s.failEach("unit", float64(10*i), 4, f)
			}
			s.cycles(0, 30)
			s.wantWritten(model.Create, c.want)
		})
	}
}
