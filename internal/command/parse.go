package command

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dejabug/dejabug/internal/config"
)

const prefix = "/dejabug"

// tooLong is stored in place of the words of a line that is over the limit.
const tooLong = "…"

type verb string

const (
	rescan verb = "rescan"
	why    verb = "why"
	file   verb = "file"
	mute   verb = "mute"
	unmute verb = "unmute"
	dup    verb = "dup"
	split  verb = "split"
	link   verb = "link"
	help   verb = "help"
)

// A usage is one line of the help.
type usage struct {
	verb          verb
	takes, effect string
}

var usages = []usage{
	{rescan, "[JOB | RUN-URL | since 3d]", "looks for new runs now, or reads those runs again"},
	{why, "[BUG]", "says where the bug stands and why; on a pull request, which of its failures are known"},
	{file, "[BUG]", "files the bug now, whatever the thresholds and caps"},
	{mute, "[BUG] [14d]", "keeps quiet about the bug, for that long or for good"},
	{unmute, "[BUG]", "ends a mute"},
	{dup, "[BUG] ISSUE", "makes the bug a duplicate of the one in that issue"},
	{split, "[BUG] SIGNATURE", "makes one signature a bug of its own"},
	{link, "[BUG] ISSUE", "takes that issue as the bug's"},
	{help, "", "shows this list"},
}

func (u usage) String() string {
	return strings.TrimSpace(prefix + " " + string(u.verb) + " " + u.takes)
}

// An order is one line of a command, as it was understood.
type order struct {
	// line is what the author wrote.
	line string
	verb verb
	// problem says why the line cannot be carried out. Its verb is then help.
	problem string
	// bug is empty for the bug of the issue commented on. target is an issue or a signature.
	bug, target string
	// length is that of a mute, or how far back a rescan goes.
	length   time.Duration
	job, url string
}

// addressed returns the lines of a text that address the bot: one more than can be carried out, if there are more.
func addressed(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		rest, ok := strings.CutPrefix(line, prefix)
		if !ok || rest != "" && strings.IndexFunc(rest, unicode.IsSpace) != 0 {
			continue
		}
		if len(rest) > mostLineBytes {
			rest = tooLong
		}
		if lines = append(lines, strings.Join(append([]string{prefix}, strings.Fields(rest)...), " ")); len(lines) > mostLines {
			break
		}
	}
	return lines
}

// parse returns the orders in a comment's prose.
func parse(text string) []order {
	var orders []order
	for i, line := range addressed(text) {
		o := order{line: line}
		if i == mostLines {
			o.problem = fmt.Sprintf("A comment can give %d commands, so this one and any after it were left out.", mostLines)
		} else {
			o.problem = o.read(strings.Fields(unlink(strings.TrimPrefix(line, prefix))))
		}
		if o.problem != "" {
			o = order{line: line, verb: help, problem: o.problem}
		}
		orders = append(orders, o)
	}
	return orders
}

// read fills in the order from its words, or returns what is wrong with them.
func (o *order) read(words []string) (problem string) {
	if len(words) == 0 {
		o.verb = help
		return ""
	}
	if words[0] == tooLong {
		return fmt.Sprintf("A command can be %d bytes long.", mostLineBytes)
	}
	o.verb, words = verb(strings.ToLower(bare(words[0]))), words[1:]
	at := slices.IndexFunc(usages, func(u usage) bool { return u.verb == o.verb })
	switch {
	case at < 0:
		return "That is not a command, so nothing was done."
	case o.verb == help:
		return ""
	case o.verb == rescan && o.readRescan(words), o.verb != rescan && o.readNames(words):
		return ""
	}
	return fmt.Sprintf("Nothing was done: %s takes %s.", o.verb, usages[at].takes)
}

func (o *order) readRescan(words []string) (ok bool) {
	if at := slices.IndexFunc(words, func(w string) bool { return strings.EqualFold(w, "since") }); at >= 0 {
		if o.length, ok = length(bare(strings.Join(words[at+1:], ""))); !ok {
			return false
		}
		words = words[:at]
	}
	// A job's name may hold spaces and brackets, so only the quotes round it go.
	name := unquote(strings.Join(words, " "))
	if !strings.Contains(name, "://") {
		o.job = name
		return name != "" || len(words) == 0
	}
	o.url = bare(name)
	return len(words) == 1 && o.length == 0
}

// readNames reads the words of a command that is about a bug.
func (o *order) readNames(words []string) (ok bool) {
	var names []string
	for _, word := range words {
		switch word = bare(word); strings.ToLower(word) {
		case "", "of", "to", "for": // "dup of #12" is what people write.
		default:
			names = append(names, word)
		}
	}
	last := len(names) - 1
	if o.verb == mute && last > 0 && daysOrWeeks.MatchString(names[last-1]+names[last]) { // "3 days"
		names, last = append(names[:last-1], names[last-1]+names[last]), last-1
	}
	switch {
	case o.verb == dup || o.verb == split || o.verb == link:
		if last < 0 {
			return false
		}
		o.target, names = names[last], names[:last]
	case o.verb == mute && last >= 0 && (last > 0 || looksLikeLength.MatchString(names[last])):
		if o.length, ok = length(names[last]); !ok {
			return false
		}
		names = names[:last]
	}
	if len(names) > 0 {
		o.bug = names[0]
	}
	return len(names) <= 1
}

// looksLikeLength takes "365d" for a length of time, and "1234d" for the start
// of a bug's id. A number alone is a length that lacks its unit.
var looksLikeLength = regexp.MustCompile(`(?i)^(?:-.*|[\d.]{1,3}d?|\d[\w.]*[g-z][\w.]*)$`)

var daysOrWeeks = regexp.MustCompile(`^(\d{1,4})(w|weeks?|days?)$`)

func length(word string) (time.Duration, bool) {
	word = strings.ToLower(word)
	if m := daysOrWeeks.FindStringSubmatch(word); m != nil {
		days, _ := strconv.Atoi(m[1]) // four digits at most
		if m[2][0] == 'w' {
			days *= 7
		}
		word = strconv.Itoa(days) + "d"
	}
	d, err := config.ParseDuration(word)
	return d, err == nil && d > 0
}

// links matches what the editors of GitHub, Jira and Slack make of a pasted address.
var links = regexp.MustCompile(`\[[^\]]*\]\((https?://[^\s)]+)\)` +
	`|\[(?:[^\]|]*\|)?(https?://[^\s\]|]+)(?:\|[^\]]*)?\]` +
	`|<(https?://[^\s>|]+)(?:\|[^>]*)?>`)

var escapes = regexp.MustCompile(`\\([[:punct:]])`)

func unlink(text string) string {
	return escapes.ReplaceAllString(links.ReplaceAllString(text, "$1$2$3"), "$1")
}

// unquote takes off quotation marks, and the marks of code in Markdown and Jira.
func unquote(text string) string {
	if inner, ok := strings.CutPrefix(text, "{{"); ok {
		text = strings.TrimSuffix(inner, "}}")
	}
	return strings.Trim(text, "`\"'“”‘’\u200b ")
}

// bare also takes off brackets, and the punctuation of a sentence.
func bare(word string) string { return strings.Trim(unquote(strings.TrimRight(word, ".,;:!?")), "[]") }
