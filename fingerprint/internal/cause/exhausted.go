package cause

import (
	"strings"

	"github.com/dejabug/dejabug/internal/dfa"
)

// exhaustion matches the words for a resource that ran out, with those that say which one.
var exhaustion = dfa.MustCompile(`(?i)OutOfMemoryError: (?:[a-z]+ ){0,5}(?:space|memory|thread|exceeded|Metaspace)\b` +
	`|\b(?:CUDA|HIP|GPU|heap) out of memory|\bout of memory\b|no space left on device|too many open files|cannot allocate memory` +
	`|disk quota exceeded|not enough space on the disk|\b(?:OutOf)?Memory(?:Error|Exception)\b|\bstd::bad_alloc\b`)

// Exhausted returns the words with which a message says that memory, disk or
// file handles ran out. That is one cause, whichever code met it and whatever followed.
func Exhausted(message string) (words string, ok bool) {
	all := exhaustion.FindAllString(message, -1)
	if all == nil || isAssertion(message) {
		return "", false
	}
	// An exception's type says less than its message.
	for _, words = range all {
		if strings.Contains(words, " ") {
			break
		}
	}
	return words, words != ""
}
