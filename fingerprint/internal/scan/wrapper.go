package scan

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/internal/dfa"
)

// maxWrapper is how many bytes of a line are looked at to tell whether it is a wrapper's or advice.
const maxWrapper = 600

// statusPhrases stand before a process's exit status.
var statusPhrases = []string{
	"exit code", "exit status", "exitcode", "exit_code", "exit value", "exited with", "exited (", "return code", "returncode",
	"returned status", "returned error code", "non-zero code", "nonzero code", "ended with status", "ended with code",
	"failed with code", "failed with status", "failed with error code", "failed (exit", "terminated with",
}

// An exitReport is a line that says that a process failed, and not why.
type exitReport struct {
	status string // "" if the line gives none
}

// killed reports whether the status is that of a process that was stopped from outside.
func (e exitReport) killed() bool { return signalExits[e.status] != "" }

// parseExit reads a bare line as an exit report.
func parseExit(text string) (exitReport, bool) {
	if len(text) > maxWrapper { // the middle of a long one is the command
		text = text[:maxWrapper/2] + " " + text[len(text)-maxWrapper/2:]
	}
	if !strings.Contains(text, "xit") && !strings.Contains(text, "ode") && !strings.Contains(text, "tatus") &&
		!strings.Contains(text, "ommand") {
		return exitReport{}, false
	}
	lower := strings.ToLower(unquoted(text))
	for _, phrase := range statusPhrases {
		before, after, ok := strings.Cut(lower, phrase)
		if !ok {
			continue
		}
		status, rest := cutStatus(after)
		// A status of three digits may be a server's answer.
		if status == "0" || status == "" && !containsAny(before+after, "bad ", "non-zero", "nonzero", "sigterm", "sigint") ||
			len(status) == 3 && status > "255" || form.Match(rest, "%s: %s") && !isAdvice(rest) || tells(before) || tells(rest) {
			return exitReport{}, false
		}
		return exitReport{status}, true
	}
	before, command, ok := strings.Cut(lower, "command failed")
	return exitReport{}, ok && !tells(before) && !tells(command) && (command == "" || strings.IndexByte(":.!", command[0]) >= 0)
}

// cutStatus returns the number that s gives within its first words, and what follows it.
func cutStatus(s string) (status, rest string) {
	const within = 22 // bytes, as in "exited with a non-zero code: 1"
	at := strings.IndexAny(s[:min(len(s), within)], "0123456789")
	if at < 0 {
		return "", s
	}
	rest = strings.TrimLeft(s[at:], "0123456789")
	return s[at : len(s)-len(rest)], rest
}

// unquoted returns text without what stands in double quotes or back quotes, such as a command.
func unquoted(text string) string {
	for _, quote := range []string{`"`, "`"} {
		if from, to := strings.Index(text, quote), strings.LastIndex(text, quote); from < to && !strings.Contains(text[:from], "msg") {
			text = text[:from] + text[to+1:]
		}
	}
	return text
}

// tells reports whether a text in lower case gives a reason, beyond that something failed.
func tells(lower string) bool {
	return containsAny(lower, "cannot ", "can't ", "could not ", "couldn't ", "unable to ", "not found", "no such ", " denied", " refused",
		"timed out", "no space", "out of memory", "segmentation", "sigsegv", "sigkill", "sigabrt", "expected", "assert", " want", "invalid ",
		"missing ", "does not ", "unknown ")
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// verdictWords are, with summaryWords, all that a verdict says beside the name of what failed.
var verdictWords = form.Words(`abort aborted aborting action at because but compilation complete could did due during earlier encountered
	ending exception execute executing execution exiting failing fatal for have is not now on previous process recoverable running
	runtimeerror script stage step stopping subprocess successfully target targets task tasks terminated to went wrong something oops
	when while emitted detected reported see above below`)

// isVerdict reports whether a bare line says only that something failed, or was given up. It may name that thing.
func isVerdict(text string) bool {
	const maxNames = 3
	if len(text) > maxWrapper || strings.HasSuffix(text, ":") {
		return false
	}
	names, others, failed := 0, 0, false
	for field := range strings.FieldsSeq(text) {
		word := strings.ToLower(strings.Trim(field, ".,:;!()[]*=-"))
		switch {
		case summaryWords[word] || verdictWords[word]:
			failed = failed || form.Match(word, "failed", "failure", "failures", "abort%s", "exiting", "errors", "wrong", "unsuccessful")
		case !strings.ContainsFunc(word, unicode.IsLetter):
		case form.Match(word, "%werror", "%wexception") || strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII }):
			return false
		case strings.ContainsAny(word, "/_'\"`#@") || field[0] == '[':
			names++
		case failed: // what follows the verdict is its reason
			return false
		default:
			others++
		}
	}
	// Under an error's label, a plain word is the reason: "fatal: authentication failed".
	labelled := form.Match(strings.ToLower(text), "error%s", "fatal%s", "[error%s")
	return failed && (others == 0 || others == 1 && !labelled) && names+others <= maxNames
}

// tally matches a count of failures.
var tally = dfa.MustCompile(`(?:^|[ ('])\d+ (?:\w+ )?(?:errors?|failures?|failed|failing|problems?)` +
	`(?:$|[,.;:)']| [^a-z]| (?:in|from|and) )|^failed \d+/\d+ `)

// outcomes matches a count of tests by their outcome, as in "2 fail, 70 pass, 3 skip".
var outcomes = dfa.MustCompile(`(?:^|: )(?:\d+ (?:\w+ )?(?:pass|fail|skip|flak)\w*(?:, | \(|$)){3}`)

// isTally reports whether a bare line counts the failures, and says little else.
func isTally(text string) bool {
	const maxLen = 90
	if len(text) <= maxWrapper && strings.Contains(text, " pass") && outcomes.MatchString(text) {
		return true
	}
	if len(text) > maxLen || !strings.ContainsAny(text, "123456789") {
		return false
	}
	lower := strings.ToLower(text)
	at := tally.FindStringIndex(lower)
	return at != nil && !tells(lower) && !form.Match(lower[at[1]-1:], ": %s") &&
		!form.Match(lower[:at[0]], "%sstep", "%stest", "%sattempt", "%sjob", "%snode", "%sworker", "%s#")
}

// aborts are a shell's words for a program that gave up, after it said why.
var aborts = []string{"%s: line %d: %d Aborted%s", "%s: line %d:  %d Aborted%s", "Aborted (core dumped)"}

// isWrapper reports whether a bare line only passes on that something else failed.
func isWrapper(text string) bool {
	exit, ok := parseExit(text)
	return ok && !exit.killed() || !ok && (isVerdict(text) || isTally(text) || form.Match(text, aborts...))
}

// passesOn reports whether f says only that something else failed.
func passesOn(f Finding) bool {
	head, _, several := strings.Cut(f.Focus, "\n")
	switch {
	case f.Message != "" || !several:
		return len(f.Detail) == 0 && isWrapper(form.Trim(cmp.Or(f.Message, f.Focus)))
	case strings.HasSuffix(head, "Command failed:"): // the command follows
		return true
	case strings.HasPrefix(head, "Traceback") && strings.Count(f.Focus, "Traceback") == 1 &&
		isWrapper(f.Focus[strings.LastIndexByte(f.Focus, '\n')+1:]):
		return true
	}
	message := f.Cause(func(text string) string { return text }).Message // only looked at, so it need not be redacted
	_, thrown, _ := strings.Cut(message, ": ")
	return isWrapper(message) && !strings.Contains(f.Focus, "\nstderr") || f.Weight >= StackTrace && isVerdict(thrown) ||
		strings.HasPrefix(message, "Traceback (") // other output cut it off from its exception
}

// adviceStarts and adviceParts mark the lines that tell the reader what to do or where to look, in lower case.
var (
	adviceStarts = form.NewSet([]string{
		"hint:%s", "help:%s", "tip:%s", "note:%s", "= help:%s", "= note:%s", "see %s", "please %s", "try %s", "visit %s", "for more %s",
		"for help%s", "for details%s", "for further %s", "to see %s", "to learn %s", "to fix %s", "to disable%s", "to debug%s", "to rerun %s",
		"to re-run %s", "to reproduce%s", "rerun %s", "re-run %s", "run `%s", "run '%s", "run with %s", "you can %s", "you may %s", "if you %s",
		"if this %s", "learn more%s", "read more%s", "more info%s", "docs: http%s", "did you mean%s", "use --%s", "usage: %s", "http://%w",
		"https://%w", "try:", "get more help%s", "thanks for %s", "thank you%s",
	})
	adviceParts = []string{
		"output above", "log above", "logs above", "see above", "errors above", "error above", "above for ", "the above ", "complete log",
		"full log", "log can be found", "logs can be found", "report can be found", "fixable with",
	}
)

// isAdvice reports whether a bare line is such advice.
func isAdvice(text string) bool {
	lower := strings.ToLower(strings.TrimLeft(text[:min(len(text), maxWrapper)], "-=>*[]ℹ💡 "))
	if adviceStarts.Match(lower) {
		return true
	}
	// A message may close with a sentence of advice.
	first, _, _ := strings.Cut(lower, ". ")
	return containsAny(lower, adviceParts...) && !tells(lower) && (containsAny(first, adviceParts...) || isWrapper(first))
}

// isCount reports whether a bare line is a row of statistics: a few words, and a number or a time.
func isCount(text string) bool {
	const maxLen = 70
	if len(text) > maxLen {
		return false
	}
	if row, ok := form.Parse(text, "%s  %s", "%s\t%s"); ok {
		value := form.Trim(row[1])
		return value != "" && form.IsDigit(value[0]) && !strings.ContainsAny(row[0], "0123456789.") &&
			(strings.Count(value, " ") <= 1 || isSummary(value))
	}
	return false
}

// isFiller reports whether a bare line can be no cause, however late it stands.
func isFiller(text string) bool {
	return text == "" || form.IsRule(text) || IsBoilerplate(text) || isCount(text) || isWrapper(text) || isAdvice(text) ||
		footers.Match(text) || form.Match(text, "%d: 0x%s")
}
