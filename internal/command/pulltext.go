package command

import (
	"slices"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/service"
)

// pullNote lists a pull request's new, known and unexplained failures.
// Without quote, its only titles are those that the tracker shows already.
func pullNote(pull service.Pull, tracker string, quote bool) model.Note {
	const maxEach = 12
	switch {
	case pull.Jobs == 0:
		return present.Note("No finished run of this pull request is on record.")
	case len(pull.Failed) == 0:
		return present.Note("The latest run of each job on this pull request passed.")
	}
	n := present.Note(humanize.Count(len(pull.Failed), "job"), " failed on this pull request, with ",
		humanize.Count(len(pull.Known), "known bug"), " and ", humanize.Count(len(pull.New), "new failure"), ".")
	onlyHere := func(f service.PullFailure) bool { return f.Elsewhere == 0 }
	if len(pull.New)+len(pull.Unexplained) == 0 && !slices.ContainsFunc(pull.Known, onlyHere) {
		n.Paragraphs[0] = present.Line(n.Paragraphs[0], " All of it also fails without this pull request.")
	}
	list := func(size int, what string, item func(int) model.Line) {
		for i := range min(size, maxEach) {
			n.Items = append(n.Items, item(i))
		}
		if size > maxEach {
			n.Items = append(n.Items, present.Line(what, ": ", size-maxEach, " more."))
		}
	}
	list(len(pull.New), "New", func(i int) model.Line {
		return present.Line("New: ", failureText(pull.New[i], tracker, quote), " It has been seen nowhere else.")
	})
	list(len(pull.Known), "Known", func(i int) model.Line {
		return present.Line("Known: ", failureText(pull.Known[i], tracker, quote), " ", knownText(pull.Known[i]))
	})
	list(len(pull.Unexplained), "Unexplained", func(i int) model.Line {
		return present.Line("Unexplained: no cause was found in ", present.RunLink(pull.Unexplained[i]), ".")
	})
	return n
}

func failureText(f service.PullFailure, tracker string, quote bool) model.Line {
	l := present.Line("bug ", present.Code(f.Bug))
	switch {
	case quote:
		l = present.Line(present.LogText(f.Title), " (", l, ")")
	case f.Issue != nil && f.Issue.Tracker == tracker:
		l = present.Line(present.LogText(f.Issue.Title), " (", l, ")")
	}
	l = present.Line(l, ", in ", present.RunLink(f.In[0]))
	if len(f.In) > 1 {
		l = present.Line(l, " and ", humanize.Count(len(f.In)-1, "other job"))
	}
	return present.Line(l, ".")
}

func knownText(f service.PullFailure) model.Line {
	figures := "It hit " + humanize.Rate(f.Hits, f.Runs) + " lately."
	if f.Elsewhere == 0 {
		figures = "All of its runs on record are this pull request's."
	}
	switch {
	case f.Issue == nil:
		return present.Line("It has no issue, but was seen in ", humanize.Count(f.Elsewhere, "run"), " elsewhere. ", figures)
	case f.Issue.Closed && f.Issue.Reason == model.Completed:
		return present.Line("Its issue ", present.IssueLink(f.Issue), " is closed as fixed, so a rebase may help. ", figures)
	}
	return present.Line("Its issue is ", present.IssueLink(f.Issue), ". ", figures)
}
