package content

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
)

func (p page) summary() string {
	r := p.r
	lead := "Hit " + humanize.Rate(r.Hits, r.Runs) + p.window()
	if r.Changes > 0 {
		lead += ", on " + humanize.Count(r.Changes, "pull request")
	}
	sentences := append([]string{p.Bold(p.text(lead + "."))}, formatEach(first(r.Findings, p.entries), p.text)...)
	var facts []string
	if !r.First.IsZero() && !r.Latest.IsZero() {
		facts = append(facts, fmt.Sprintf("First seen %s, latest %s UTC.", r.First.UTC().Format(stamp), r.Latest.UTC().Format(stamp)))
	}
	if len(r.Jobs) == 1 {
		facts = append(facts, p.onlyJob(r.Jobs[0]))
	}
	facts = append(facts, p.text(present.Cost(r.Cost)))
	if r.InPassing > 0 {
		facts = append(facts, fmt.Sprintf("Seen in %d of %s.", r.InPassing, humanize.Count(r.Sampled, "sampled passing run")))
	}
	if r.Follows != nil {
		facts = append(facts, "This follows "+p.relation(*r.Follows)+".")
	}
	return paragraphs(join(" ", sentences...), join(" ", facts...))
}

// window words the report's time span.
func (p page) window() string {
	from, to := p.r.From, p.r.To
	// A run dated after the policy's clock extends the report, but not the window.
	if p.now.After(from) && p.now.Before(to) {
		to = p.now
	}
	return present.InWindow(to.Sub(from))
}

// onlyJob says in a sentence what would be a table of one row.
func (p page) onlyJob(j model.JobFigures) string {
	var job, branch string
	// Runs that name no job are counted under their source's name.
	if j.Latest.Job != "" {
		job = "in job " + p.code(j.Job)
	}
	if j.Branch != "" {
		branch = "on branch " + p.code(j.Branch)
	}
	if job == "" && branch == "" {
		return ""
	}
	return join(" ", "All", job, branch) + "."
}

// evidence shows the sample: what failed, why, the log's own words, and where they are.
func (p page) evidence() string {
	failure := p.r.Sample.Failure
	source := p.place(p.r.Sample)
	if p.LinksOnly {
		return p.labelled(present.Kind(failure.Kind), source)
	}
	text := strings.TrimSpace(failure.Excerpt)
	lines := strings.Split(text, "\n")
	wide := slices.ContainsFunc(lines, func(line string) bool { return len(line) > openWidth })
	what := present.Kind(failure.Kind)
	if text == "" && failure.Subject == p.r.Sample.Run.Job {
		what = "Job"
	}
	facts := []string{p.labelled(what, p.code(failure.Subject))}
	// The message is in sight once. A code block does not wrap, and a long one hides the cause, so those are folded under it.
	folded := wide || len(lines) > openLines
	if folded || !strings.Contains(strings.Join(strings.Fields(text), " "), failure.Message) {
		facts = append(facts, p.labelled("Cause", p.code(failure.Message)))
	}
	if !strings.Contains(text, failure.Path) {
		facts = append(facts, p.labelled("Code", p.code(failure.Path)))
	}
	if failure.Flaky {
		facts = append(facts, "It passed when the same run tried it again.")
	}
	var excerpt string
	if text != "" {
		if excerpt = p.logBlock(failure.Excerpt, p.excerpt); folded {
			excerpt = p.Fold("Log excerpt", excerpt)
		}
	}
	if source != "" {
		if p.Link("", p.r.Sample.Run.URL) != "" {
			source = "run " + source
		}
		source = "From " + source + "."
	}
	return paragraphs(append(facts, excerpt, source)...)
}

func (p page) run(r model.Run) string {
	name := r.Name
	if name == "" && r.URL != "" {
		name = "log"
	}
	if p.Link("", r.URL) == "" {
		return p.code(name)
	}
	return p.Link(p.text(name), r.URL)
}

var runInFile = regexp.MustCompile(`:\d+$`)

// place says where a sighting is: the run, and the file and line within it.
func (p page) place(s model.Sighting) string {
	run, file := p.run(s.Run), filepath.ToSlash(s.File)
	// A run without an address is named for its path; one of several in a file, with a line too.
	name := runInFile.ReplaceAllString(s.Run.Name, "")
	foreign := filepath.IsAbs(s.File) && !p.WholePaths
	switch at := strings.LastIndex("/"+file+"/", "/"+name+"/"); {
	case p.Link("", s.Run.URL) == "" && name != "" && at >= 0:
		if run = ""; foreign {
			file = file[at:]
		}
	case foreign:
		file = filepath.Base(file)
	}
	var line string
	if s.Failure.Line > 0 {
		line = "line " + strconv.Itoa(s.Failure.Line)
	}
	return join(", ", run, p.code(file), p.code(s.Failure.Member), line)
}

func (p page) subjects() string {
	if p.LinksOnly || len(p.r.Subjects)+p.r.MoreSubjects < 2 {
		return ""
	}
	items := formatEach(p.r.Subjects, p.code)
	for i, n := range first(p.r.SubjectHits, len(items)) {
		items[i] += " in " + humanize.Count(n, "run")
	}
	return p.list("Affected:", items, p.r.MoreSubjects)
}

func (p page) jobs() string {
	if len(p.r.Jobs) < 2 {
		return ""
	}
	rows := [][]string{{"Job", "Branch", "Hits", "Latest"}}
	named := false
	for _, j := range first(p.r.Jobs, p.entries) {
		hits := strconv.Itoa(j.Hits)
		if j.Runs > 0 {
			hits = fmt.Sprintf("%d of %d (%s)", j.Hits, j.Runs, humanize.Percent(float64(j.Hits)/float64(j.Runs)))
		}
		named = named || j.Job != "" || j.Branch != ""
		rows = append(rows, []string{p.code(j.Job), p.code(j.Branch), hits, p.run(j.Latest)})
	}
	if !named {
		return ""
	}
	var rest string
	if left := len(p.r.Jobs) - p.entries; left > 0 {
		rest = "And " + humanize.Count(left, "more job") + "."
	}
	return paragraphs(p.table(rows), rest)
}

func (p page) history() string {
	const maxDays = 14
	var days, onset string
	if counts := p.r.Days[max(0, len(p.r.Days)-maxDays):]; len(counts) > 1 && slices.Max(counts) > 0 {
		rows := [][]string{{"Day (UTC)"}, {"Hits"}}
		for i, n := range counts {
			rows[0] = append(rows[0], p.r.To.UTC().AddDate(0, 0, i+1-len(counts)).Format("Jan 2"))
			rows[1] = append(rows[1], strconv.Itoa(n))
		}
		days = p.Table(rows)
	}
	if o := p.r.Onset; o != nil {
		onset = "between " + p.code(short(o.LastGood)) + " and " + p.code(short(o.FirstBad))
		if p.Link("", o.CompareURL) != "" {
			onset += ", " + p.Link("compare", o.CompareURL)
		}
		onset = p.labelled("Began", onset+" (a hint, not a bisection).")
	}
	return paragraphs(days, onset)
}

func short(commit string) string {
	if len(commit) >= 40 {
		return commit[:12]
	}
	return commit
}

func (p page) relation(r model.Relation) string {
	var name, title, why string
	if r.Key != "" {
		name = p.Link(p.text(r.Key), r.URL)
	} else if r.Bug != "" {
		name = "bug " + p.code(r.Bug)
	}
	if !p.LinksOnly {
		title = p.code(r.Title)
	}
	if r.Why != "" {
		why = p.text("(" + r.Why + ")")
	}
	return join(" ", name, title, why)
}

func (p page) relations() string {
	folded, related := formatEach(p.r.Folded, p.relation), formatEach(p.r.Related, p.relation)
	return paragraphs(p.list("Folded into this issue:", folded, 0), p.list("Possibly related:", related, 0))
}

func (p page) verdict() string {
	owner := p.r.Owner
	if p.LinksOnly {
		owner = "" // it may name the test or path that a route matched
	}
	return paragraphs(p.labelled("Owner", p.text(owner)), p.labelled("Why it was filed", p.text(p.r.Why)),
		p.labelled("What next", p.text(p.r.Closing)))
}

func (p page) recent() string {
	if len(p.r.Recent) == 0 {
		return ""
	}
	rows := [][]string{{"Started (UTC)", "Job", "Branch", "Pull request", "Where"}}
	for _, s := range first(p.r.Recent, p.entries) {
		if len(p.r.Jobs) == 1 {
			s.Run.Job, s.Run.Branch = "", "" // the summary names them
		}
		started := s.Run.Started.UTC().Format(stamp)
		rows = append(rows, []string{started, p.code(s.Run.Job), p.code(s.Run.Branch), p.code(s.Run.Change), p.place(s)})
	}
	return p.Fold("Latest hits", p.table(rows))
}

func (p page) variants() string {
	if len(p.r.Variants) < 2 {
		return ""
	}
	rows := [][]string{{"Signature", "Hits", "Message"}}
	for _, v := range first(p.r.Variants, p.entries) {
		if p.LinksOnly {
			v.Message = ""
		}
		rows = append(rows, []string{p.code(v.Signature), strconv.Itoa(v.Hits), p.code(v.Message)})
	}
	return p.Fold(humanize.Count(len(p.r.Variants), "variant"), p.table(rows))
}

// identity quotes the anchor, which is for the bot to read.
func (p page) identity() string {
	failure := *cmp.Or(p.r.Anchor, &p.r.Sample.Failure)
	if p.LinksOnly || failure.Kind == "" || len(failure.Subject)+len(failure.Cause) > maxAnchor {
		return ""
	}
	text := formatAnchor(failure)
	if len(text) > maxAnchor {
		return ""
	}
	return p.Fold("What dejabug recognises this bug by", p.Block(text))
}

func (p page) footer() string {
	var commands string
	if p.Commands {
		commands = "Comment " + p.Code("/dejabug help") + " for commands: rescan, why, mute, dup, split and more."
	}
	const notice = "Counts are as of the latest hit. The bot rewrites this block, and keeps what you write above or below it."
	return p.Small(join(" ", "Bug "+p.code(p.bug)+".", notice, commands))
}
