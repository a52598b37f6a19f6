package glob

import "strings"

var literal = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `{`, `\{`, `!`, `\!`)

// MatchWildcards is [MatchName] for one glob in which only "*" and "?" are special. An empty one matches all.
func MatchWildcards(glob, name string) bool {
	return glob == "" || MatchName([]string{literal.Replace(glob)}, name)
}
