package cause

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
)

// commonWords could stand in the message of any failure at all.
var commonWords = form.Words(`
	the and but for not with was were are has have had been did does from that this than then when while after before
	within out into any all none one some its should must could would can cannot unable occurred received returned
	error errors err fail fails failed failure failures fatal panic exception runtime unexpected unexpectedly unknown wrong bad
	test tests case step job build command process script task run running completed finished ended result results
	exit exited status code signal killed terminated aborted non zero nonzero called call done
	timeout timeouts timed time waiting wait condition context deadline exceeded canceled cancelled never met satisfied async callback
	second seconds minute minutes millis milliseconds
	assert asserted asserting assertion expect expected expecting expectation actual got want wanted given found left right
	true false nil null undefined empty equal equals equality differ match matches deep deeply strictly same less greater
	value values object string int bool length len list lists array contain contains message reason response http redacted
	assertionerror assertionfailederror comparisonfailure timeouterror timeoutexception runtimeexception runtimeerror
	testtimedoutexception tobe toequal tobetruthy tobefalsy err_assertion assertequal asserttrue`)

var qualifier = regexp.MustCompile(`^(?:\w+(?:\.|::|\\))+(\w*(?:Error|Exception|Failure))\b`)

// containsAny reports whether s holds one of the lower-case words, in any case.
// A regular expression takes some twenty times as long.
func containsAny(s string, words ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(s, w) })
}

// hasSpecificWords reports whether masked text has at least so many different words that are not commonWords.
func hasSpecificWords(masked string, words int) bool {
	seen := map[string]bool{}
	for i := 0; i < len(masked) && len(seen) < words; {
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
		if n > 2 && !commonWords[word] && !unicode.IsDigit(rune(word[0])) {
			seen[word] = true
			// Scripts without spaces put a sentence where others have a word.
			if word[0] >= 0xe0 && n >= 18 {
				seen[word[:9]], seen[word[9:]] = true, true
			}
		}
		i += max(n, 1)
	}
	return len(seen) >= words
}

// Vague reports whether a masked cause says too little to tell a bug by: an
// exit status, a bare timeout, "expected true".
func Vague(masked string) bool {
	message, _, located := strings.Cut(masked, "\n"+FramePrefix)
	const enough = 3 // two of them may be the values compared
	need := 2
	switch {
	case hasSpecificWords(message, enough):
		return false
	case containsAny(strings.ReplaceAll(message, "nexpected", ""), "assert", "expect", "want", "comparison"):
		return true
	case located && strings.HasPrefix(message, "panic: "):
		need = 0
	case located:
		need = 1
	}
	return !hasSpecificWords(message, need)
}
