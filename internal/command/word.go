package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
)

// word returns the comment that answers a command, from its effects and from where its bugs stand now.
func (c *Cycle) word(ctx context.Context, command *model.Command) (model.Action, error) {
	const longestEcho = 120
	v, err := c.view(ctx)
	if err != nil {
		return model.Action{}, err
	}
	a := model.Action{Key: receiptKey(command), Type: model.AddComment, At: v.Now, Note: &model.Note{}}
	if command.Excess {
		*a.Note = say(excessText())
	}
	orders := parse(command.Comment.Text)
	var verbs []string
	var last model.Note
	helped := false
	for i, o := range orders[:min(len(orders), len(command.Effects))] {
		// A note has one list, at its end. Those of the earlier lines become paragraphs.
		a.Note.Paragraphs = append(a.Note.Paragraphs, last.Items...)
		var bug string
		if last, bug, err = c.wordEffect(ctx, v, command, o, command.Effects[i]); err != nil {
			return a, err
		}
		last.Paragraphs[0] = append(line(code(cut(o.line, longestEcho)), ": "), last.Paragraphs[0]...)
		if o.verb == help {
			// The help is shown once, however many lines ask for it.
			helped, last = true, model.Note{Paragraphs: last.Paragraphs[:1]}
		}
		a.Note.Paragraphs = append(a.Note.Paragraphs, last.Paragraphs...)
		a.Bug, verbs = cmp.Or(a.Bug, bug), append(verbs, string(o.verb))
	}
	if helped {
		a.Note.Paragraphs = append(a.Note.Paragraphs, last.Items...)
		last = helpNote("")
		a.Note.Paragraphs = append(a.Note.Paragraphs, last.Paragraphs[1:]...)
	}
	a.Note.Items, a.Note.Quote = last.Items, last.Quote
	a.Note.Receipt = model.Receipt{Key: a.Key, At: v.Now.Truncate(time.Second)}
	a.Reason = fmt.Sprintf("the answer to %s from %s", cmp.Or(strings.Join(verbs, ", "), "too many commands"), command.Comment.Author)
	return a, nil
}

// wordEffect answers one line with at least a paragraph, and returns the bug that it is about, if any.
func (c *Cycle) wordEffect(ctx context.Context, v *service.View, command *model.Command, o order, e model.Effect) (n model.Note, bug string, err error) {
	switch {
	case e.Refusal != "":
		return say("Nothing was done: ", e.Refusal, "."), "", nil
	case e.Scan != nil:
		return c.wordScan(v, o, e.Scan), "", nil
	case e.Decision != nil:
		return wordDecision(v, e.Decision), e.Decision.Bug, nil
	case o.verb != why:
		return helpNote(o.problem), "", nil
	}
	n, bug, err = c.wordWhy(ctx, v, command, o)
	if mistake, ok := errors.AsType[service.MistakeError](err); ok {
		return say(sentence(mistake.Error())), "", nil
	}
	return n, bug, err
}

func helpNote(problem string) model.Note {
	n := say(cmp.Or(problem, "dejabug keeps one issue for each bug that it finds in CI."))
	n.Paragraphs = append(n.Paragraphs, line("These are the commands. BUG is a bug's id or its issue, and can be left out on that issue."))
	for _, u := range usages {
		n.Items = append(n.Items, line(code(u.String()), " ", u.effect, "."))
	}
	return n
}

func excessText() string {
	return fmt.Sprintf("One person can send %d comments with commands in %s. This one was not carried out, nor is any other until you are within the limit again.",
		mostPerAuthor, span(authorPeriod))
}

func (c *Cycle) wordScan(v *service.View, o order, scan *model.Scan) model.Note {
	var said []string
	switch window := c.Tools.Policy.Window; {
	case !scan.Targeted:
	case scan.Again == 0 && o.url != "":
		said = append(said, "No run was read again: that is not the address of a run with logs in a configured source.")
	case scan.Again == 0:
		said = append(said, "No run fits that, so none was read again.")
	case o.length > window:
		said = append(said, fmt.Sprintf("Read %s again, going back %s, which is the whole window.", count(scan.Again, "run"), span(window)))
	default:
		said = append(said, fmt.Sprintf("Read %s again.", count(scan.Again, "run")))
	}
	said = append(said, fmt.Sprintf("Found %s.", count(scan.New, "new run")))
	if len(scan.Down) > 0 {
		said = append(said, "These sources could not be read to their end: "+strings.Join(scan.Down, ", ")+".")
	}
	n := say(strings.Join(said, " "))
	done := map[model.ActionType]string{model.Create: "Filed ", model.Reopen: "Reopened ", model.Close: "Closed "}
	for _, w := range c.Session.Writes {
		if bug, err := v.Find(w.Bug); err == nil && done[w.Type] != "" && v.IssueOf(bug) != nil && v.IssueOf(bug).URL == w.Issue {
			n.Items = append(n.Items, line(done[w.Type], issueLink(v.IssueOf(bug)), " for bug ", code(bug), "."))
		}
	}
	return n
}

func wordDecision(v *service.View, d *model.Decision) model.Note {
	bug := code(d.Bug)
	switch d.Type {
	case model.Mute:
		until := "for good"
		if !d.Until.IsZero() {
			until = "until " + date(d.Until)
		}
		return say("Muted bug ", bug, " ", until, ". Its runs are still counted, and ", code(prefix+" unmute "+d.Bug), " ends the mute.")
	case model.Unmute:
		return say("Unmuted bug ", bug, ". ", standing(v, d.Bug))
	case model.Merge:
		return say("Merged bug ", bug, " into bug ", code(d.Other), ". ", closedTwin(v, d), standing(v, d.Other))
	case model.Split:
		return say("Split bug ", code(d.Other), " off bug ", bug, ". ", standing(v, d.Other))
	case model.Link:
		return say("Linked bug ", bug, " to its new issue. ", closedTwin(v, d), standing(v, d.Bug))
	case model.File:
	}
	if id, err := v.Find(d.Bug); err == nil && v.Verdict(id).State == bugstate.Filed {
		return say("Bug ", bug, " is filed as ", issueLink(v.IssueOf(id)), ".")
	}
	return say("Bug ", bug, " is approved, but not filed yet. ", standing(v, d.Bug))
}

// closedTwin names the issue that a merge or link has had closed.
func closedTwin(v *service.View, d *model.Decision) model.Line {
	for i, issue := range v.Records.Issues {
		if issue.Marker != nil && issue.Marker.Bug == d.Bug && issue.Closed && issue.Reason == model.Duplicate {
			return line(issueLink(&v.Records.Issues[i]), " is closed as a duplicate. ")
		}
	}
	return nil
}

// standing gives the plan's reason for a bug's state, with a link where it names the issue.
func standing(v *service.View, name string) model.Line {
	id, err := v.Find(name)
	if err != nil {
		return nil
	}
	reason, issue := v.Verdict(id).Reason, v.IssueOf(id)
	if issue == nil {
		return line(reason)
	}
	if before, after, ok := strings.Cut(reason, issue.Key); ok {
		return line(before, issueLink(issue), after)
	}
	return line(reason, " Its issue is ", issueLink(issue), ".")
}

var pullAddress = regexp.MustCompile(`^https?://[^/]+/([^/]+/[^/]+)/pull/(\d+)(?:[/?#]|$)`)

func (c *Cycle) wordWhy(ctx context.Context, v *service.View, command *model.Command, o order) (model.Note, string, error) {
	on := command.Comment
	if t, _ := c.trackerOf(command); o.bug == "" && on.Change != "" {
		return pullNote(v.Pull(runsOf(t.Repo), on.Change), on.Tracker, true), "", nil
	}
	if m := pullAddress.FindStringSubmatch(o.bug); m != nil {
		return pullNote(v.Pull(runsOf(m[1]), m[2]), on.Tracker, true), "", nil
	}
	bug, err := c.find(v, on, o.bug)
	if err != nil {
		return model.Note{}, "", err
	}
	d, err := v.Detail(ctx, bug)
	if err != nil {
		return model.Note{}, "", err
	}
	return bugNote(d, standing(v, bug)), bug, nil
}

func bugNote(d *service.Detail, standing model.Line) model.Note {
	const mostRuns, mostVariants = 3, 10
	r := d.Report
	figures := []string{"It hit " + rate(r.Hits, r.Runs) + " since " + date(r.From) + "."}
	if !r.Latest.IsZero() {
		figures = append(figures, "It was first seen on "+date(r.First)+", and last on "+date(r.Latest)+".")
	}
	figures = append(figures, r.Findings...)
	for _, s := range []string{r.Why, r.Owner, r.Closing} {
		if s != "" && s != d.Reason {
			figures = append(figures, s)
		}
	}
	n := say("Bug ", code(d.ID), " is ", logText(d.Title), ". ", standing)
	n.Paragraphs = append(n.Paragraphs, line(strings.Join(figures, " ")))
	for _, s := range r.Recent[:min(len(r.Recent), mostRuns)] {
		n.Items = append(n.Items, line("Seen in ", runLink(s.Run), " on ", date(s.Run.Started), "."))
	}
	for _, variant := range r.Variants[:min(len(r.Variants), mostVariants)] {
		n.Items = append(n.Items, line("Signature ", code(variant.Signature), ", in ", count(variant.Hits, "run"), ": ", logText(variant.Message)))
	}
	n.Quote = r.Sample.Failure.Message
	return n
}
