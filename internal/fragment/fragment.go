// Package fragment removes fragments of a secret from a title. A title is cut
// and loses its numbers, so a pattern for the whole secret no longer matches there.
package fragment

import "strings"

// A word that shares this many bytes with a secret gives some of it away.
const minLength = 4

// Remove redacts each word of a title that has a fragment which redaction took out of the title's source.
func Remove(title, source, redacted string) string {
	words := strings.Split(title, " ")
	for i, word := range words {
		for at := 0; at+minLength <= len(word); at++ {
			if p := word[at : at+minLength]; strings.Contains(source, p) && !strings.Contains(redacted, p) {
				words[i] = "[redacted]"
				break
			}
		}
	}
	return strings.Join(words, " ")
}
