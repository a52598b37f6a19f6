package cause

import (
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
	"github.com/dejabug/dejabug/internal/dfa"
)

// commonWords could stand in the message of any failure at all.
var commonWords = form.Words(`
	the and but for not with was were are has have had been did does from that this these those which than then when while after before
	within out into any all none one some its should must could would can cannot unable occurred received returned
	error errors err fail fails failed failure failures fatal panic exception runtime unexpected unexpectedly unknown wrong bad
	test tests case step job build command process script task run running completed finished ended result results
	exit exited status code signal killed terminated aborted non zero nonzero called call done
	timeout timeouts timed time waiting wait condition context deadline exceeded canceled cancelled never met satisfied async callback
	second seconds minute minutes millis milliseconds
	assert asserted asserting assertion expect expected expecting expectation actual got want wanted given found left right
	true false nil null undefined empty equal equals equality differ match matches deep deeply strictly same less greater
	value values object string int bool length len list lists array contain contains message reason response http redacted
	comparison truthy falsy strict times greaterthan instead defined present exist exists raised thrown threw throw evaluated
	segmentation segfault fault core dumped crash crashed abort sigsegv sigabrt sigbus sigkill sigterm subprocess child hook
	complete finish function limit reached long took invoked specified set default interval execution detected
	number calls nothing raise class jest jasmine pytest junit`)

var qualifier = dfa.MustCompile(`^(?:\w+(?:\.|::|\\))+(\w*(?:Error|Exception|Failure))\b`)

// SpecificWords counts, up to limit, the different words of masked text that could not stand in just any failure's message.
func SpecificWords(masked string, limit int) int {
	seen := map[string]bool{}
	for i := 0; i < len(masked) && len(seen) < limit; {
		if n := mask.PlaceholderLen(masked[i:]); n > 0 {
			i += n
			continue
		}
		n := strings.IndexFunc(masked[i:], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
		if n < 0 {
			n = len(masked) - i
		}
		// The package of an exception's type says no more than the type.
		if n > 0 && i+n < len(masked) && strings.IndexByte(`.:\`, masked[i+n]) >= 0 {
			if m := qualifier.FindStringSubmatchIndex(masked[i:min(len(masked), i+200)]); m != nil {
				i, n = i+m[2], m[3]-m[2]
			}
		}
		word := strings.ToLower(masked[i : i+n])
		if n > 2 && !commonWords[word] && !unicode.IsDigit(rune(word[0])) && !isCommonName(masked[i:i+n]) {
			seen[word] = true
			// Scripts without spaces put a sentence where others have a word.
			if word[0] >= 0xe0 && n >= 15 {
				seen[word[:9]], seen[word[9:]] = true, true
			}
		}
		i += max(n, 1)
	}
	return min(len(seen), limit)
}

// isCommonName reports whether a name such as "AssertionFailedError" or "toHaveBeenCalled" is made of common words alone.
func isCommonName(name string) bool {
	start := 0
	for i := 1; i <= len(name); i++ {
		if i < len(name) && name[i] != '_' && (name[i] < 'A' || name[i] > 'Z' || name[i-1] < 'a') {
			continue
		}
		if part := strings.TrimPrefix(name[start:i], "_"); len(part) == len(name) || len(part) > 2 && !commonWords[strings.ToLower(part)] {
			return false
		}
		start = i
	}
	return true
}

func isAssertion(message string) bool {
	return assertionWord.MatchString(strings.ReplaceAll(message, "nexpected", ""))
}

var assertionWord = dfa.MustCompile(`(?i)assert|expect|want|comparison`)

// Vague reports whether a masked cause says too little to tell a bug by: an
// exit status, a bare timeout, "expected true".
func Vague(masked string) bool {
	message, _, located := strings.Cut(masked, "\n"+FramePrefix)
	// What follows an assertion only spells its values out.
	if first, _, more := strings.Cut(message, "\n"); more && isAssertion(first) && !introduces(first) {
		message = first
	}
	const enough = 3 // two of them may be the values compared
	specific := SpecificWords(message, enough)
	if specific == enough {
		return false
	}
	switch _, exhausted := Exhausted(message); {
	case exhausted:
		return false
	case isAssertion(message):
		return true
	case located && strings.HasPrefix(message, "panic: "):
		return false
	case located:
		return specific == 0
	}
	return specific < 2
}

// VagueUnmasked is [Vague] for a text that is not masked yet.
func VagueUnmasked(text string) bool { return Vague(mask.String(text)) }
